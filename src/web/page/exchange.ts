import { el } from "./dom.ts";
import { pretty } from "./format.ts";

/** What went into a step or a run, and what came out. */
export function exchange(input: string | undefined, output: string | undefined): HTMLElement {
  const blocks = Object.entries({ Input: input, Output: output }).map(([label, text]) =>
    text ? el("div", {}, el("dt", {}, label), el("dd", {}, el("pre", {}, pretty(text)))) : undefined,
  );
  return el("dl", { className: "exchange" }, ...blocks);
}
