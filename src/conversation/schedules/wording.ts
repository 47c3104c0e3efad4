import { clip } from "../../agent/text.ts";
import type { Refusal } from "../gate.ts";
import { MINUTE } from "../time.ts";
import type { Schedule, Timed } from "./schedule.ts";

const LATE_MS = MINUTE;

/** Discord shows it in each reader's own zone: `F` in full, `f` shorter, and `R` as "in 20 minutes". */
export function timestamp(at: number, style: "F" | "f" | "R"): string {
  return `<t:${Math.floor(at / 1000)}:${style}>`;
}

/** What a schedule is about, on one line of plain text. */
export function subjectOf(schedule: Schedule, limit = 100): string {
  if (schedule.kind !== "watch") return clip(schedule.text.replaceAll(/\s+/g, " "), limit);
  const { condition, threshold, place } = schedule.watch;
  return clip(`${condition}${threshold === undefined ? "" : ` (threshold ${threshold})`} in ${place.label}`, limit);
}

export function confirmation({ kind, dueAt, repeat }: Timed, zone: string | undefined): string {
  const first = `${timestamp(dueAt, "F")} (${timestamp(dueAt, "R")})`;
  const what = kind === "prompt" ? "Prompt scheduled" : "Reminder set";
  return repeat
    ? `${what}: ${repeat.words}. First on ${first}.`
    : `${what} for ${first}${zone ? `, by the clock in ${zone}` : ""}.`;
}

export function reminderText({ text, dueAt }: Timed, now: number): string {
  return `Reminder${lateness(dueAt, now)}: ${text}`;
}

export function leadLine(prompt: Timed, now: number): string {
  return `Scheduled prompt${lateness(prompt.dueAt, now)}: ${subjectOf(prompt)}`;
}

export function refusalText(prompt: Timed, { message, liftsAt }: Refusal): string {
  const lifts = liftsAt === undefined ? "" : ` The limit lifts ${timestamp(liftsAt, "R")}.`;
  const next = prompt.repeat ? " It stays scheduled." : "";
  return `Your scheduled prompt did not run: ${subjectOf(prompt)}\n${message}${lifts}${next}`;
}

export function alertText(label: string, spells: readonly { description: string }[]): string {
  return [`Weather watch for ${label}:`, ...spells.map(({ description }) => `- ${description}`)].join("\n");
}

function lateness(dueAt: number, now: number): string {
  return now - dueAt > LATE_MS ? ` (late: it was due ${timestamp(dueAt, "f")})` : "";
}
