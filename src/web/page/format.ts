import type { Usage } from "../protocol.ts";

export function duration(ms: number): string {
  if (ms < 9.95) return `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** The time of day, with the date unless it is today's. */
export function clock(at: number): string {
  const date = new Date(at);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

export function tokens({ input, cached, output }: Usage): string {
  return `${input.toLocaleString()} in (${cached.toLocaleString()} cached), ${output.toLocaleString()} out`;
}

/** Lays JSON out over lines, unless that would alter it, as it would a number with many digits. */
export function pretty(text: string): string {
  try {
    const value: unknown = JSON.parse(text);
    return JSON.stringify(value) === text ? JSON.stringify(value, undefined, 2) : text;
  } catch {
    return text;
  }
}

/** Spells out the characters that hide or reorder text, so that a person approves what they see. */
export function unmasked(json: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replaceAll(/\p{Default_Ignorable_Code_Point}/gu, (hidden) => hidden.split("").map(escape).join(""));
}
