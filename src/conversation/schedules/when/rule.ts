import { z } from "zod";
import { DAY, MINUTE } from "../../../agent/durations.ts";
import type { Calendar } from "./calendar.ts";

const patternSchema = z.object({
  unit: z.enum(["day", "week", "month"]),
  every: z.number().int().positive(),
  /** A day of the first period that counts. */
  anchor: z.number(),
  /** Sunday is 0. */
  weekdays: z.array(z.number()).optional(),
  /** Which of a month's such weekdays, from 1. The last is -1. */
  nth: z.number().optional(),
  /** A month that is too short has it on its last day. */
  monthDay: z.number().optional(),
});

export const ruleSchema = z.union([
  /** Elapsed time, which no clock change moves. */
  z.object({ everyMs: z.number().positive() }),
  /** Times on a zone's wall clock, in minutes from the start of each day that fits. */
  patternSchema.extend({ timeZone: z.string(), times: z.array(z.number()).min(1) }),
]);

export type Pattern = z.infer<typeof patternSchema>;
export type Rule = z.infer<typeof ruleSchema>;

/** The first day that fits, and its first time after `after`. */
export function nextOn(
  calendar: Calendar,
  pattern: Pattern,
  times: readonly number[],
  after: number,
): { day: number; at: number } {
  // Yesterday's "1 at night" may be yet to come.
  for (let day = calendar.dayOf(after) - 1; ; day++) {
    if (!fits(pattern, day)) continue;
    const coming = times.map((minutes) => calendar.instant(day, minutes)).filter((at) => at > after);
    if (coming.length > 0) return { day, at: Math.min(...coming) };
  }
}

export function shortestGap(rule: Rule): number {
  if ("everyMs" in rule) return rule.everyMs;
  const times = rule.times.map((minutes) => (minutes * MINUTE) % DAY).sort((a, b) => a - b);
  return Math.min(...times.map((time, index) => (times[index + 1] ?? times[0]! + DAY) - time));
}

function fits({ unit, every, anchor, weekdays, nth, monthDay }: Pattern, day: number): boolean {
  if ((periodOf(unit, day) - periodOf(unit, anchor)) % every !== 0) return false;
  const date = new Date(day * DAY);
  const ordinal = date.getUTCDate();
  const length = new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate();
  if (weekdays && !weekdays.includes(date.getUTCDay())) return false;
  if (nth !== undefined) return nth < 0 ? ordinal + 7 > length : Math.ceil(ordinal / 7) === nth;
  return monthDay === undefined || ordinal === Math.min(monthDay, length);
}

function periodOf(unit: Pattern["unit"], day: number): number {
  if (unit === "day") return day;
  // Day 0 was a Thursday, and weeks start on Monday.
  if (unit === "week") return Math.floor((day + 3) / 7);
  const date = new Date(day * DAY);
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
}
