import type { Credit } from "../../agent/tool.ts";

/** Makes untrusted text show as it is, on one line: no formatting, link, mention or timestamp can form in it. */
export function literal(text: string): string {
  // An underscore within a word formats nothing, and tools' names are full of them.
  return text.replaceAll(/\s+/g, " ").replaceAll(/[\\*~`|[\]<]|:(?=\/\/)|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&");
}

export function smallPrint(text: string): string {
  return `-# ${text}`;
}

export function creditLink({ text, url }: Credit): string {
  return `[${literal(text)}](<${url.replaceAll(/[\s<>]/g, encodeURIComponent)}>)`;
}

/** Adds when a limit lifts, which Discord shows in each reader's own time. */
export function withLift(text: string, liftsAt: number | undefined): string {
  return liftsAt === undefined ? text : `${text} It lifts <t:${Math.ceil(liftsAt / 1000)}:R>.`;
}
