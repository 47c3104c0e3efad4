import { LRUCache } from "lru-cache";
import { DAY } from "../../agent/durations.ts";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** A formatter takes far longer to make than to use. */
const formatters = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  // Swedish writes dates and times as ISO 8601 does.
  memoMethod: (timeZone) => new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }),
});

export interface WallClock {
  /** YYYY-MM-DD */
  date: string;
  /** HH:MM */
  time: string;
  hour: number;
}

export function wallClock(at: number, timeZone: string): WallClock {
  const text = formatters.memo(timeZone).format(at);
  return { date: text.slice(0, 10), time: text.slice(-5), hour: Number(text.slice(-5, -3)) };
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(formatters.memo(name));
  } catch {
    return false;
  }
}

export const weekday = (date: string): string => WEEKDAYS[new Date(date).getUTCDay()]!;
export const monthName = (date: string): string => MONTHS[Number(date.slice(5, 7)) - 1]!;
export const dayOfMonth = (date: string): number => Number(date.slice(8));
export const addDays = (date: string, days: number): string =>
  new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);
export const daysBetween = (from: string, to: string): number => (Date.parse(to) - Date.parse(from)) / DAY;

/** "Sat 2 Jan" */
export const shortDate = (date: string): string => `${weekday(date)} ${dayOfMonth(date)} ${monthName(date)}`;

/** "Sat 14:00" */
export function dayAndTime(at: number, timeZone: string): string {
  const { date, time } = wallClock(at, timeZone);
  return `${weekday(date)} ${time}`;
}

/** "Sat 14:00–16:00", or "Sat 22:00–Sun 06:00" */
export function timeSpan(from: number, to: number, timeZone: string): string {
  const end = wallClock(to, timeZone);
  const length = daysBetween(wallClock(from, timeZone).date, end.date);
  // A week on, a weekday alone would name the wrong day.
  const endDay = length === 0 ? "" : `${length < 7 ? weekday(end.date) : shortDate(end.date)} `;
  return `${dayAndTime(from, timeZone)}–${endDay}${end.time}`;
}
