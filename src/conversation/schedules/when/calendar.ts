import { DAY, MINUTE } from "../../../agent/durations.ts";

/** One zone's wall clock. Days are counted from 1 January 1970, and a time is minutes from its day's start. */
export interface Calendar {
  dayOf(at: number): number;
  minutesOf(at: number): number;
  /** A time that a clock change skips comes that much later. Of one that it repeats, this is the first. */
  instant(day: number, minutes: number): number;
}

/** Needs no rules, so "in 20 minutes" does not load them. */
const UTC: Calendar = {
  dayOf: (at) => Math.floor(at / DAY),
  minutesOf: (at) => (at % DAY) / MINUTE,
  instant: (day, minutes) => day * DAY + Math.round(minutes * MINUTE),
};

export async function calendarOf(timeZone: string): Promise<Calendar> {
  if (timeZone === "UTC") return UTC;
  const { Temporal } = await import("temporal-polyfill");
  const wall = (at: number): number =>
    at + Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(timeZone).offsetNanoseconds / 1e6;
  return {
    dayOf: (at) => UTC.dayOf(wall(at)),
    minutesOf: (at) => UTC.minutesOf(wall(at)),
    instant: (day, minutes) =>
      Temporal.Instant.fromEpochMilliseconds(UTC.instant(day, minutes))
        .toZonedDateTimeISO("UTC")
        .toPlainDateTime()
        .toZonedDateTime(timeZone).epochMilliseconds,
  };
}
