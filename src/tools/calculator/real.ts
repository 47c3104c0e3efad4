import { Decimal } from "decimal.js";
import Fraction from "fraction.js";

/** A fraction is exact. A decimal is an approximation, as is whatever is made from one. */
export type Real = Fraction | Decimal;

const EXACT_DIGITS = 1000;
const EXACT_LIMIT = 10n ** BigInt(EXACT_DIGITS);
export const SHOWN_DIGITS = 15;
/** Of an approximation's 50 digits, the rest may hold rounding noise. */
export const TRUSTED_DIGITS = 35;

export const Approximate = Decimal.clone({ precision: 50, maxE: 1e6, minE: -1e6, modulo: Decimal.ROUND_FLOOR });

export const isExact = (x: Real): x is Fraction => x instanceof Fraction;
export const whole = (n: bigint | number): Fraction => new Fraction(BigInt(n));

export function approximate(x: Real): Decimal {
  return isExact(x) ? new Approximate(String(x.s * x.n)).div(String(x.d)) : x;
}

/** Takes a decimal at its word, unless that needs too many digits. */
export function exactly(x: Decimal): Real {
  if (!x.isFinite() || Math.abs(x.e) >= EXACT_DIGITS) return x;
  const [units, decimals = ""] = x.toFixed().split(".");
  return new Fraction(BigInt(`${units}${decimals}`), 10n ** BigInt(decimals.length));
}

/** Keeps every value small enough for the next step to be quick. */
export function bounded(x: Real): Real {
  if (isExact(x)) return x.n < EXACT_LIMIT && x.d < EXACT_LIMIT ? x : approximate(x);
  if (x.isNaN()) throw new Error("That has no answer among the real numbers.");
  if (!x.isFinite()) throw new Error("The result is infinite, or too large: over a million digits.");
  return x;
}

export function add(a: Real, b: Real): Real {
  if (isExact(a) && isExact(b)) return a.add(b);
  const left = approximate(a);
  const sum = left.plus(approximate(b));
  if (left.isZero() || (!sum.isZero() && sum.e > left.e - TRUSTED_DIGITS)) return sum;
  // The digits that were known have cancelled out, which leaves only noise.
  if (left.e >= SHOWN_DIGITS) throw new Error("That needs more digits than are kept of numbers this large.");
  return new Approximate(0);
}

export function multiply(a: Real, b: Real): Real {
  return isExact(a) && isExact(b) ? a.mul(b) : approximate(a).times(approximate(b));
}

export function divide(a: Real, b: Real): Real {
  if (isExact(b) ? b.n === 0n : b.isZero()) throw new Error("Division by zero has no answer.");
  return isExact(a) && isExact(b) ? a.div(b) : approximate(a).div(approximate(b));
}

export function compare(a: Real, b: Real): number {
  return isExact(a) && isExact(b) ? a.compare(b) : approximate(a).cmp(approximate(b));
}

export function power(base: Real, exponent: Real): Real {
  if (isExact(exponent) && exponent.s < 0n) return divide(whole(1), bounded(power(base, exponent.neg())));
  if (isExact(base) && isExact(exponent) && exponent.d === 1n && fits(base, exponent.n))
    return new Fraction((base.s * base.n) ** exponent.n, base.d ** exponent.n);

  const rough = approximate(base);
  // An odd root of a negative number is real.
  if (rough.lt(0) && isExact(exponent) && exponent.d % 2n === 1n) {
    const size = power(base.neg(), exponent);
    return exponent.n % 2n === 1n ? size.neg() : size;
  }
  if (isExact(base) && base.equals(1)) return base;
  // A power multiplies the base's rounding error by the exponent.
  if (approximate(exponent).e >= TRUSTED_DIGITS) throw new Error("That exponent is too large.");
  const result = rough.pow(approximate(exponent));
  if (!isExact(base) || !isExact(exponent) || exponent.d === 1n) return result;
  const root = exactly(rough.pow(new Approximate(1).div(String(exponent.d))).toSD(TRUSTED_DIGITS));
  const isRoot = isExact(root) && fits(root, exponent.d) && compare(power(root, whole(exponent.d)), base) === 0;
  return isRoot ? power(root, whole(exponent.n)) : result;
}

/** Whether the exact power is worth working out. `bounded` makes the precise cut. */
function fits({ n, d }: Fraction, exponent: bigint): boolean {
  const bits = (n > d ? n : d).toString(2).length - 1;
  return exponent < 10_000n && bits * Number(exponent) <= EXACT_DIGITS * Math.log2(10);
}

export function show(x: Real): string {
  // Only a denominator made of twos and fives gives a decimal that ends.
  const places = isExact(x) ? x.d.toString(2).length - 1 : 0;
  if (isExact(x) && 10n ** BigInt(places) % x.d === 0n) {
    const value = new Approximate(`${(x.s * x.n * 10n ** BigInt(places)) / x.d}e-${places}`);
    if (x.d === 1n || value.sd() <= 60) return value.e < -20 ? value.toExponential() : value.toFixed();
  }
  return `≈ ${showRounded(approximate(x))}`;
}

/** Never pads with zeros, which would pass for known digits. */
export function showRounded(x: Decimal): string {
  const rounded = x.toSD(SHOWN_DIGITS);
  return rounded.e >= SHOWN_DIGITS || rounded.e < -9 ? rounded.toExponential() : rounded.toFixed();
}
