const LONGEST_EXPRESSION = 1000;

export interface Token {
  kind: "number" | "name" | "symbol";
  text: string;
}

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

/** Other ways in which people and models write the same thing. */
const SPELLINGS: [RegExp, string][] = [
  [/[$€£¥`]|^\s*=|\bmath\./gi, ""],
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
  [/(?<=[\d)]\s*)(?<!(?<![\d.])0)x(?=\s*[\d(.-])/gi, "*"],
  [/(?<=\d)[_'](?=\d{3})/g, ""],
  [/ % (?=-[\d(])/g, " mod "],
  [/[\s=?]+$/, ""],
];

const TOKEN =
  /(?<number>0x[\da-f]+|0b[01]+|0o[0-7]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(?<name>[a-z]+\d*)|(?<symbol>[-+*/^%!(),√])|\S/gi;
const GROUPED = /(?<![\d.]|\d,)[1-9]\d{0,2}(,\d{3})+(?!,?\d)/g;
/** The arguments of a function that takes several, with one level of brackets inside them. */
const ARGUMENT_LIST =
  /\b(?:min|max|sum|mean|avg|average|median|gcd|lcm|hypot|pow|mod|log|round|root|combinations|permutations|ncr|npr)\(((?:[^()]|\([^()]*\))*)\)/gi;

export function tokenize(expression: string): Token[] {
  if (expression.length > LONGEST_EXPRESSION)
    throw new Error(`An expression may have at most ${LONGEST_EXPRESSION} characters.`);
  const plain = expression
    .replace(
      /[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+/g,
      (run) => `^(${run.replace(/./g, (sign) => "0123456789-"[SUPERSCRIPTS.indexOf(sign)]!)})`,
    )
    .replace(/(\d*)([¼-¾⅐-⅞])/g, (_, whole: string, part: string) => `(${whole || 0}+${part})`)
    .normalize("NFKC");
  const text = dropThousands(SPELLINGS.reduce((sum, [from, to]) => sum.replace(from, to), plain));
  return [...text.matchAll(TOKEN)].map(({ 0: found, groups }) => {
    const kind = (["number", "name", "symbol"] as const).find((name) => groups?.[name]);
    if (!kind) throw new Error(`"${found}" has no meaning in a sum.`);
    return { kind, text: found };
  });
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
