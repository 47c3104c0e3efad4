import { randomBytes } from "node:crypto";
import { z } from "zod";
import { tool } from "../agent/tool.ts";
import { onlyArguments } from "./arguments.ts";

const MOST_DICE = 100;
const MOST_SIDES = 1_000_000_000;
const LONGEST_ROLL = 100;
const TERM = /(^|[+-])(?:(\d*)d(\d+|%)(?:k([hl]?)(\d+))?|(\d{1,9}))/g;

/** Both bounds included. `crypto.randomInt` would do, but stops at a span of 2^48. */
function between(min: number, max: number): number {
  const span = BigInt(max) - BigInt(min) + 1n;
  // Draws from the last, incomplete run of the span would favour low numbers.
  const fair = 2n ** 64n - (2n ** 64n % span);
  for (;;) {
    const draw = randomBytes(8).readBigUInt64BE();
    if (draw < fair) return Number(BigInt(min) + (draw % span));
  }
}

export const randomNumber = tool({
  name: "random_number",
  description: "Random integer from min (default 1) to max, inclusive.",
  parameters: onlyArguments({ min: z.int().optional(), max: z.int() }),
  execute: ({ max, min = Math.min(1, Math.max(max, 0)) }) => {
    if (min > max) throw new Error(`min (${min}) is above max (${max}).`);
    return String(between(min, max));
  },
});

/** Rolls "2d6+3", "4d6kh3", "100" (one die with that many sides) or "5-10". Gives, say, "2d6+3: [4, 2] + 3 = 9". */
export function roll(dice = ""): string {
  const typed = dice.toLowerCase().trim() || "d6";
  if (typed.length > LONGEST_ROLL) throw new Error(`A roll may have at most ${LONGEST_ROLL} characters.`);
  const text = typed
    .replace(" to ", "-")
    .replace(/\s*([+d-])\s*/g, "$1")
    .replace(/^\d+$/, "d$&");

  const range = /^(\d{1,15})-(\d{1,15})$/.exec(text)?.slice(1).map(Number);
  if (range) return `${text}: ${between(Math.min(...range), Math.max(...range))}`;
  if (!text.includes("d") || text.replace(TERM, ""))
    throw new Error('Write a roll like "d20", "2d6+3", "4d6kh3", "100" or "5-10".');

  let total = 0;
  let thrown = 0;
  const steps = [...text.matchAll(TERM)].map(([, sign, count, sides, side, keep, constant]) => {
    const times = Number(count || 1);
    const top = sides === "%" ? 100 : Number(sides);
    if (!constant && (times < 1 || (thrown += times) > MOST_DICE)) throw new Error(`Roll 1 to ${MOST_DICE} dice.`);
    if (top < 1 || top > MOST_SIDES) throw new Error(`A die has 1 to ${MOST_SIDES} sides.`);
    const values = constant ? [Number(constant)] : Array.from({ length: times }, () => between(1, top));
    const kept = Number(keep ?? times);
    if (kept < 1 || kept > times) throw new Error(`A roll of ${times} can keep 1 to ${times} dice.`);
    const counted = values.toSorted((a, b) => (side === "l" ? a - b : b - a)).slice(0, kept);
    total += (sign === "-" ? -1 : 1) * counted.reduce((a, b) => a + b);
    return `${sign} ${constant ?? `[${values.join(", ")}]`}`.trim();
  });
  return steps.length === 1 && thrown === 1 ? `${text}: ${total}` : `${text}: ${steps.join(" ")} = ${total}`;
}
