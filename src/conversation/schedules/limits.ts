import { DAY, HOUR, MINUTE } from "../../agent/durations.ts";
import type { Schedule } from "./schedule.ts";
import type { When } from "./when/index.ts";
import { invalid } from "./when/phrase.ts";
import { shortestGap } from "./when/rule.ts";

/** For one member in one server, or in their DMs. Together they fill one Discord select menu. */
export const MOST = { reminder: 15, prompt: 5, watch: 5 };
export const MAX_TEXT_CHARS = 1000;
export const MAX_WHEN_CHARS = 120;

const SHORTEST_MS = { reminder: 15 * MINUTE, prompt: HOUR };
const FURTHEST_YEARS = 5;
const PLURALS = { reminder: "reminders", prompt: "scheduled prompts", watch: "weather watches" };

export function checkWords(when: string, text: string): void {
  if (!text) throw invalid("Say what it is about.");
  if (text.length > MAX_TEXT_CHARS) throw invalid(`The text can have at most ${MAX_TEXT_CHARS} characters.`);
  if (when.length > MAX_WHEN_CHARS) throw invalid(`The time can have at most ${MAX_WHEN_CHARS} characters.`);
}

export function checkTiming(kind: keyof typeof SHORTEST_MS, { at, rule }: When, now: number): void {
  if (at - now > FURTHEST_YEARS * 366 * DAY) throw invalid(`That is more than ${FURTHEST_YEARS} years away.`);
  if (rule && shortestGap(rule) < SHORTEST_MS[kind])
    throw invalid(`The shortest interval for ${PLURALS[kind]} is ${SHORTEST_MS[kind] / MINUTE} minutes.`);
}

export function checkRoom(schedules: readonly Schedule[], kind: Schedule["kind"]): void {
  if (schedules.filter((schedule) => schedule.kind === kind).length >= MOST[kind])
    throw invalid(`You have reached the limit of ${MOST[kind]} ${PLURALS[kind]} here. Cancel one with /reminders.`);
}
