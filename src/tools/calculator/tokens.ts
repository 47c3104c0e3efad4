import { z } from "zod";
import { daysBetween } from "../weather/clock.ts";

const LONGEST_EXPRESSION = 1000;

export interface Token {
  kind: "number" | "name" | "symbol";
  text: string;
}

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

/** Other ways in which people and models write the same thing. */
const SPELLINGS: [RegExp, string][] = [
  [/\bmath\.log\(/gi, "ln("],
  [/[$€£¥`]|^\s*(=|what(?: is|'s)( the)?)|\bmath\./gi, ""],
  [/\bsquare root of\b|\bsqrt (?=\d)/gi, "√"],
  [/\bto the power of\b/gi, "^"],
  [/\bsquared\b/gi, "^2"],
  [/\bcubed\b/gi, "^3"],
  [/\b(?:sq\.?|square) ([a-z]+)/gi, "$1^2"],
  [/\bfl\.? oz\b/gi, "floz"],
  [/(?<=\d)k\b/g, " thousand"],
  [/(?<=\d)M\b(?! +(?:to|in)\b)/g, " million"],
  [/(?<=\d) ?bn\b/g, " billion"],
  [/(\d)['’] ?(\d\d?(?:\.\d+)?)["”]/g, "$1 ft $2 inch"],
  [/(?<![\d.,/^])(\d+) (\d+\/\d+)(?![\d.])/g, "($1+$2)"],
  [/[×·⋅∗]|\\\*|\b(times|multiplied by)\b/gi, "*"],
  [/[÷⁄∕]|\b(divided by|per)\b/gi, "/"],
  [/[−–]|\bminus\b/gi, "-"],
  [/\bplus\b/gi, "+"],
  [/\bpercent\b/gi, "%"],
  [/\*\*/g, "^"],
  [/[[{]/g, "("],
  [/[\]}]/g, ")"],
  [/π/g, " pi "],
  [/[°º] ?([CF])\b/g, " deg$1"],
  [/°/g, " deg "],
  [/μ/g, "u"],
  [/(?<=[\d)%]\s*)(?<!(?<![\d.])0)x(?=\s*[\d(.-])/gi, "*"],
  [/(?<=\d)[_'](?=\d{3})/g, ""],
  [/(?<=\d)% +(?=[\d(])/g, "% of "],
  [/ % (?=-[\d(])/g, " mod "],
  [/[\s=?]+$/, ""],
];

/** Numbers, brackets and single operators between them, which is what a model mostly writes. */
const PLAIN = /^[\d.()]+(?: ?[-+*/^] ?[\d.()]+)*$/;
const TOKEN =
  /(?<number>0x[\da-f]+|0b[01]+|0o[0-7]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(?<name>[a-z]+\d*)|(?<symbol>[-+*/^%!(),√])|\S/gi;
const DATE = /(?<![\d.])(\d{4}-[01]\d-[0-3]\d|[0-3]?\d\/[0-3]?\d\/(19|20)\d\d)(?![\d.])/;
const DATE_DIFFERENCE = /(?<![\d.])(\d{4}-\d\d-\d\d) *[−–-] *(\d{4}-\d\d-\d\d)(?![\d.])/g;
const dateSchema = z.iso.date();
const GROUPED = /(?<![\d.]|\d,)[1-9]\d{0,2}(,\d{3})+(?!,?\d)/g;
/** The arguments of a function that takes several, with one level of brackets inside them. */
const ARGUMENT_LIST =
  /\b(?:min|max|sum|mean|avg|average|median|gcd|lcm|hypot|pow|mod|log|round|root|combinations|permutations|ncr|npr)\s*\(((?:[^()]|\([^()]*\))*)\)/gi;

export function tokenize(expression: string): Token[] {
  if (expression.length > LONGEST_EXPRESSION)
    throw new Error(`An expression may have at most ${LONGEST_EXPRESSION} characters.`);
  const counted = countDays(expression);
  const text = PLAIN.test(counted) ? counted : respell(counted);
  return [...text.matchAll(TOKEN)].map(({ 0: found, groups }) => {
    const kind = (["number", "name", "symbol"] as const).find((name) => groups?.[name]);
    if (!kind) throw new Error(`"${found}" has no meaning in a sum.`);
    return { kind, text: found };
  });
}

function respell(expression: string): string {
  if (new Set(expression.match(/[$€£¥]/g)).size > 1)
    throw new Error("That mixes currencies, and no exchange rates are known here.");
  const plain = expression
    .replace(
      /[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+/g,
      (run) => `^(${run.replace(/./g, (sign) => "0123456789-"[SUPERSCRIPTS.indexOf(sign)]!)})`,
    )
    .replace(/(\d*)([¼-¾⅐-⅞])/g, (_, whole: string, part: string) => `(${whole || 0}+${part})`)
    .normalize("NFKC");
  return readCommas(SPELLINGS.reduce((sum, [from, to]) => sum.replace(from, to), plain));
}

/** Read as arithmetic, a date would give a number that looks like an answer. */
function countDays(text: string): string {
  const counted = text.replace(DATE_DIFFERENCE, (whole, to: string, from: string) =>
    [to, from].every((date) => dateSchema.safeParse(date).success) ? `(${daysBetween(from, to)} days)` : whole,
  );
  if (!DATE.test(counted)) return counted;
  throw new Error('A date can only be taken from another, as in "2027-03-01 - 2026-12-25". In a sum, use spaces.');
}

/** Commas are decimal marks when some cannot be anything else, and nothing in the sum says otherwise. */
function readCommas(text: string): string {
  const isDecimal = !/\.|[a-z]\d*\s*\(|,\d+,/i.test(text) && text.search(GROUPED) < 0;
  return isDecimal ? text.replace(/(?<=\d),(?=\d)/g, ".") : dropThousands(text);
}

/** In `max(100,200)` the comma parts two arguments. In `max(1,200, 900)` the space shows which commas do. */
function dropThousands(text: string): string {
  const parted = text.replace(ARGUMENT_LIST, (call, list: string) => {
    if (/,\s/.test(list)) return call;
    if (/\d,0\d/.test(list)) throw new Error(`The commas in ${call} are ambiguous. Leave out thousands separators.`);
    return call.replaceAll(",", ", ");
  });
  return parted.replace(GROUPED, (number) => number.replaceAll(",", ""));
}
