import type { Decimal } from "decimal.js";
import type Fraction from "fraction.js";
import { add, approximate, Approximate, bounded, compare, divide, exactly, isExact, multiply } from "./real.ts";
import { power, type Real, TRUSTED_DIGITS, whole } from "./real.ts";

const LARGEST_FACTORIAL = 2000;
const LARGEST_ANGLE = 1e12;
const MOST_PLACES = 30;

const ONE = whole(1);
export const PI = Approximate.acos(-1);

const subtract = (a: Real, b: Real): Real => add(a, b.neg());
const sqrt = (x: Real): Real => power(x, divide(ONE, whole(2)));
const exp = (x: Real): Decimal => approximate(x).exp();
const ln = (x: Real): Decimal => approximate(x).ln();
const log = (x: Real, base?: Real): Real => (base ? divide(bounded(ln(x)), bounded(ln(base))) : ln(x));
const sum = (...xs: Real[]): Real => xs.reduce((a, b) => bounded(add(a, b)));
const mean = (...xs: Real[]): Real => divide(sum(...xs), whole(xs.length));
const sin = (x: Real): Decimal => circular(x, "sin");
const cos = (x: Real): Decimal => circular(x, "cos");

function circular(x: Real, name: "sin" | "cos"): Decimal {
  const angle = approximate(x);
  if (angle.abs().gt(LARGEST_ANGLE)) throw new Error("That angle is too large.");
  if (angle.e < -TRUSTED_DIGITS) return name === "sin" ? angle : new Approximate(1);
  const value = angle[name]();
  // Makes sin(pi) zero, and not the error in pi.
  return value.e < angle.e - TRUSTED_DIGITS ? new Approximate(0) : value;
}

/** The series behind these take very long for arguments of an extreme size. */
function moderate(name: "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh", largest: number): (x: Real) => Real {
  return (x) => {
    const value = approximate(x);
    if (value.abs().gt(largest)) throw new Error(`That is outside the range of ${name}.`);
    if (value.e >= -100) return value[name]();
    // So near zero, these two are flat and the others equal their argument.
    return name === "acos" || name === "cosh" ? new Approximate(0)[name]() : value;
  };
}

/** Rounding makes an approximation exact, when the digits that it keeps are known. */
function rounding(mode: "floor" | "ceil" | "round" | "trunc"): (x: Real, places?: Real) => Real {
  return (x, places = whole(0)) => {
    const scale = power(whole(10), whole(count(places, "The number of places", MOST_PLACES, -MOST_PLACES)));
    const scaled = multiply(x, scale);
    if (!isExact(scaled) && scaled.e >= TRUSTED_DIGITS - 1) return x;
    const known = isExact(scaled) ? scaled : exactly(scaled.toSD(TRUSTED_DIGITS));
    if (!isExact(known)) return divide(exactly(known[mode]()), scale);
    // Halves round away from zero, as at school.
    const rounded = mode === "floor" || mode === "ceil" ? known[mode]() : awayFromZero(known, mode);
    return divide(rounded, scale);
  };
}

function awayFromZero(x: Fraction, mode: "round" | "trunc"): Fraction {
  return whole(x.s * (mode === "round" ? (2n * x.n + x.d) / (2n * x.d) : x.n / x.d));
}

function mod(a: Real, b: Real): Real {
  const times = rounding("floor")(divide(a, b));
  if (!isExact(times)) throw new Error("That number is too large to find its remainder.");
  return subtract(a, multiply(times, b));
}

function integer(x: Real, what: string): Fraction {
  if (!isExact(x) || x.d !== 1n) throw new Error(`${what} must be an exact whole number.`);
  return x;
}

function count(x: Real, what: string, most: number, least = 0): number {
  const n = integer(x, what).valueOf();
  if (!(n >= least && n <= most)) throw new Error(`${what} must be from ${least} to ${most}.`);
  return n;
}

/** n × (n − 1) × …, with `factors` factors. */
function falling(n: number, factors: number): bigint {
  let product = 1n;
  for (let i = 0; i < factors; i++) product *= BigInt(n - i);
  return product;
}

function factorial(x: Real): Real {
  const n = count(x, "A factorial's number", LARGEST_FACTORIAL);
  return whole(falling(n, n));
}

function choices(ordered: boolean): (n: Real, k: Real) => Real {
  return (n, k) => {
    const all = count(n, "The number to choose from", 1e9);
    const chosen = count(k, "The number chosen", Math.min(all, LARGEST_FACTORIAL));
    return whole(falling(all, chosen) / (ordered ? 1n : falling(chosen, chosen)));
  };
}

function overIntegers(name: "gcd" | "lcm"): (...xs: Real[]) => Real {
  return (...xs) => xs.reduce((a, b) => bounded(integer(a, "Each number")[name](integer(b, "Each number"))));
}

function median(...xs: Real[]): Real {
  return mean(...xs.toSorted(compare).slice((xs.length - 1) >> 1, (xs.length >> 1) + 1));
}

type Entry = [names: string, least: number, most: number, run: (...args: Real[]) => Real];

const TABLE: Entry[] = [
  ["+", 2, 2, add],
  ["-", 2, 2, subtract],
  ["*", 2, 2, multiply],
  ["/", 2, 2, divide],
  ["^ pow", 2, 2, power],
  ["%", 1, 1, (x) => divide(x, whole(100))],
  ["negate", 1, 1, (x) => x.neg()],
  ["mod", 2, 2, mod],
  ["abs", 1, 1, (x) => x.abs()],
  ["sqrt", 1, 1, sqrt],
  ["cbrt", 1, 1, (x) => power(x, divide(ONE, whole(3)))],
  ["root", 2, 2, (x, n) => power(x, divide(ONE, n))],
  ["exp", 1, 1, exp],
  ["ln", 1, 1, ln],
  ["log", 1, 2, log],
  ["log10", 1, 1, (x) => log(x, whole(10))],
  ["log2", 1, 1, (x) => log(x, whole(2))],
  ["sin", 1, 1, sin],
  ["cos", 1, 1, cos],
  ["tan", 1, 1, (x) => divide(sin(x), cos(x))],
  ["asin arcsin", 1, 1, moderate("asin", 1)],
  ["acos arccos", 1, 1, moderate("acos", 1)],
  ["atan arctan", 1, 1, moderate("atan", 1e100)],
  ["sinh", 1, 1, moderate("sinh", 1000)],
  ["cosh", 1, 1, moderate("cosh", 1000)],
  ["tanh", 1, 1, moderate("tanh", 1000)],
  ["round", 1, 2, rounding("round")],
  ["floor", 1, 1, rounding("floor")],
  ["ceil", 1, 1, rounding("ceil")],
  ["trunc", 1, 1, rounding("trunc")],
  ["factorial", 1, 1, factorial],
  ["combinations ncr", 2, 2, choices(false)],
  ["permutations npr", 2, 2, choices(true)],
  ["gcd", 2, Infinity, overIntegers("gcd")],
  ["lcm", 2, Infinity, overIntegers("lcm")],
  ["min", 1, Infinity, (...xs) => xs.reduce((a, b) => (compare(a, b) <= 0 ? a : b))],
  ["max", 1, Infinity, (...xs) => xs.reduce((a, b) => (compare(a, b) >= 0 ? a : b))],
  ["sum", 1, Infinity, sum],
  ["mean avg average", 1, Infinity, mean],
  ["median", 1, Infinity, median],
  ["hypot", 2, Infinity, (...xs) => sqrt(sum(...xs.map((x) => multiply(x, x))))],
];

const FUNCTIONS = new Map(TABLE.flatMap((entry) => entry[0].split(" ").map((name) => [name, entry] as const)));

/** The allow-list: a name that is not in the table is refused. */
export function functionNamed(name: string, argumentCount: number): (...args: Real[]) => Real {
  const entry = FUNCTIONS.get(name);
  if (!entry) throw new Error(`There is no function "${name}".`);
  const [, least, most, run] = entry;
  if (argumentCount < least) throw new Error(`${name} needs ${least} arguments.`);
  if (argumentCount > most) throw new Error(`${name} takes at most ${most} argument${most > 1 ? "s" : ""}.`);
  return run;
}
