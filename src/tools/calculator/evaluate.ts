import { functionNamed, PI } from "./functions.ts";
import type { Expression } from "./parse.ts";
import { Approximate, bounded, exactly, isExact, type Real, show, whole } from "./real.ts";

const CONSTANTS = new Map<string, Real>([
  ["pi", PI],
  ["tau", PI.times(2)],
  ["e", Approximate.exp(1)],
  ["thousand", whole(1e3)],
  ["million", whole(1e6)],
  ["billion", whole(1e9)],
  ["trillion", whole(1e12)],
]);

/** Inside sin, cos and tan an angle's unit is only a factor, so no unit library is needed. */
const TAKES_ANGLE = /^(sin|cos|tan)$/;
const DEGREES = /^deg(rees?)?$/;

const isLong = (x: Real): boolean => isExact(x) && x.n * x.d > 10n ** 30n;

export class OutOfTime extends Error {}

/** Any name that is not a constant is taken for a unit. Also refuses unknown functions, before any work is done. */
export function hasUnits(node: Expression, inAngle = false): boolean {
  if ("number" in node) return false;
  if ("name" in node) return !CONSTANTS.has(node.name.toLowerCase()) && !(inAngle && DEGREES.test(node.name));
  if (node.call === "to") return true;
  functionNamed(node.call, node.args.length);
  return node.args.some((arg) => hasUnits(arg, inAngle || TAKES_ANGLE.test(node.call)));
}

/** The value of an expression without units. Throws `OutOfTime` once `performance.now()` passes the deadline. */
export function evaluate(node: Expression, deadline = Infinity): Real {
  if ("number" in node) return literal(node.number);
  if ("name" in node) return CONSTANTS.get(node.name.toLowerCase()) ?? PI.div(180);
  const args = node.args.map((arg) => evaluate(arg, deadline));
  // A long list is many steps in one call, with no look at the clock between them.
  if (performance.now() > deadline || (deadline < Infinity && args.length > 3 && args.some(isLong)))
    throw new OutOfTime();
  return bounded(functionNamed(node.call, args.length)(...args));
}

function literal(text: string): Real {
  if (/^\d{1,15}$/.test(text)) return whole(Number(text));
  const value = new Approximate(text);
  if (value.isZero() && /^[0.]*[1-9]/.test(text)) throw new Error(`${text} is too small to work with.`);
  return bounded(exactly(value));
}

export function workOut(expression: Expression, deadline?: number): string {
  return show(evaluate(expression, deadline));
}
