import { latexToUnicode } from "./latex.ts";

const IMAGE = String.raw`!\[(?<alt>[^[\]\n]{0,500})\]\((?<url>(?:[^\s()]|\([^\s()]*\)){1,2000})(?: "[^"\n]{0,500}")?\)`;

/** Whichever starts first wins, so nothing is converted inside code, an address or an escape. */
const SPAN = new RegExp(
  [
    /(?<!`)(?<fence>`{3,})(?!`)[^]*?\k<fence>/.source,
    /(?<!`)(?<ticks>`{1,2})(?!`)(?:(?!\n\r?\n)[^])*?(?<!`)\k<ticks>(?!`)/.source,
    /https?:\/\/[^\s`]+/.source,
    String.raw`(?<linked>\[)?${IMAGE}`,
    /(?<!\$)\$\$(?<display>[^$`]{1,1000})\$\$(?!\$)/.source,
    /\\\[(?<bracketed>[^`]{1,1000}?)\\\]/.source,
    /\\\((?<inline>[^`\n]{1,500}?)\\\)/.source,
    // Prices fail this: a closing dollar sign follows no space, and no digit follows it.
    /(?<![\w$])\$(?<dollars>[^\s$`](?:[^$`\n]{0,500}[^\s$`\\])?)\$(?![\w${(])/.source,
    /\\[^]/.source,
  ].join("|"),
  "g",
);

/** Turns images into links and simple formulas into Unicode. */
export function convertInline(text: string): string {
  return text.replace(SPAN, (span, ...rest: unknown[]) => {
    const groups = rest.at(-1) as Record<string, string | undefined>;
    const { linked, alt, url, display, bracketed, inline, dollars } = groups;
    if (url !== undefined) {
      if (linked) return `[${alt || "image"}`;
      if (!/^https?:/.test(url)) return alt || span;
      return alt ? `[${alt}](${url})` : url;
    }
    const formula = display ?? bracketed ?? inline ?? dollars;
    if (formula === undefined) return span;
    // `\[1\]` is also how brackets are escaped, and `$` has many other uses.
    const isMaths = inline !== undefined || hasNotation(formula) || (bracketed === undefined && isAlgebra(formula));
    return (isMaths && latexToUnicode(formula)) || span;
  });
}

function hasNotation(formula: string): boolean {
  return /\\[a-zA-Z]|\^|(?<![a-zA-Z]{2})_/.test(formula) || (formula.includes("=") && !/[a-z]{3}/.test(formula));
}

/** Such as `x`, `2n + 1` or `f(x)`, but not the words and numbers between two prices. */
function isAlgebra(formula: string): boolean {
  const isTerms = /^[a-zA-Z\d\s+\-*/<>(),.'|!]*[a-zA-Z\d)'|!]$/.test(formula.trim());
  return isTerms && /[a-zA-Z]|\d ?[+*] ?\d/.test(formula) && !/[a-zA-Z]{2}/.test(formula);
}
