import { clip } from "../../agent/text.ts";
import type { Refusal } from "../gate.ts";
import { MINUTE } from "../../agent/durations.ts";
import type { Schedule, Timed } from "./schedule.ts";

const LATE_MS = MINUTE;

/** Discord shows it in each reader's own zone: `F` in full, `f` shorter, and `R` as "in 20 minutes". */
export function timestamp(at: number, style: "F" | "f" | "R"): string {
  return `<t:${Math.floor(at / 1000)}:${style}>`;
}

/** What a schedule is about, on one line of plain text. */
export function subjectOf(schedule: Schedule, limit = 100): string {
  if (schedule.kind !== "watch") return clip(schedule.text.replaceAll(/\s+/g, " "), limit);
  const { condition, threshold, unit, place } = schedule.watch;
  const bound = threshold === undefined || !unit ? "" : ` (threshold ${threshold} ${unit})`;
  return clip(`${condition}${bound} in ${place.label}`, limit);
}

export function confirmation({ kind, dueAt, repeat }: Timed, zone: string | undefined): string {
  const first = `${timestamp(dueAt, "F")} (${timestamp(dueAt, "R")})`;
  const what = kind === "prompt" ? "Prompt scheduled" : "Reminder set";
  return repeat
    ? `${what}: ${repeat.words}. First on ${first}.`
    : `${what} for ${first}${zone ? `, by the clock in ${zone}` : ""}.`;
}

export function reminderText({ text, dueAt }: Timed, now: number): string {
  return `Reminder ${occasion(dueAt, now)}: ${text}`;
}

export function leadLine(prompt: Timed, now: number): string {
  return `Scheduled prompt ${occasion(prompt.dueAt, now)}: ${excerpt(prompt)}`;
}

export function refusalText(prompt: Timed, { message, liftsAt }: Refusal): string {
  const lifts = liftsAt === undefined ? "" : ` The limit lifts ${timestamp(liftsAt, "R")}.`;
  const next = prompt.repeat ? " It stays scheduled." : "";
  return `Your prompt for ${timestamp(prompt.dueAt, "f")} did not run: ${excerpt(prompt)}\n${message}${lifts}${next}`;
}

export function alertText(label: string, spells: readonly { description: string }[]): string {
  return [`Weather watch for ${label}:`, ...spells.map(({ description }) => `- ${description}`)].join("\n");
}

/** As inline code, so that markup which the cut left open cannot run on into what follows. */
function excerpt(prompt: Timed): string {
  return `\`${subjectOf(prompt).replaceAll("`", "'")}\``;
}

/** A message that may have been sent is looked for by its text, so the time tells one firing from another. */
function occasion(dueAt: number, now: number): string {
  return `for ${timestamp(dueAt, "f")}${now - dueAt > LATE_MS ? " (late)" : ""}`;
}
