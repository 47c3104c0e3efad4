import sniffEncoding from "html-encoding-sniffer";
import { compile } from "html-to-text";
import { Parser } from "htmlparser2";
import type { Source } from "./source.ts";
import { decode } from "./text.ts";

const SKIPPED = "head title script style template svg img nav footer button select dialog [hidden] [role=navigation]";
const HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"];
const DEEPEST_NESTING = 1000;

const body = compile({
  wordwrap: false,
  baseElements: { selectors: ["main", "[role=main]"], returnDomByDefault: true },
  formatters: {
    // Cells padded into columns would cost many tokens and tell the model nothing more.
    cell: (element, walk, builder) => {
      walk(element.children, builder);
      builder.addInline(" | ");
    },
  },
  selectors: [
    ...SKIPPED.split(" ").map((selector) => ({ selector, format: "skip" })),
    ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false, leadingLineBreaks: 2 } })),
    ...["tr", "dt", "dd", "figcaption"].map((selector) => ({
      selector,
      format: "block",
      options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
    })),
    { selector: "td", format: "cell" },
    { selector: "th", format: "cell" },
    // Unmarked, 10<sup>6</sup> would read as 106, and an old price as part of the new one.
    { selector: "sup", format: "inlineSurround", options: { prefix: "^", suffix: "" } },
    ...["del", "s"].map((selector) => ({
      selector,
      format: "inlineSurround",
      options: { prefix: "~~", suffix: "~~" },
    })),
    { selector: "a", options: { ignoreHref: true } },
  ],
});

/** The page's title and main text, without menus, scripts or link addresses. */
export function htmlText({ bytes, charset, maxChars }: Source): string {
  const html = decode(bytes, sniffEncoding(bytes, { transportLayerEncodingLabel: charset, defaultEncoding: "utf-8" }));
  const heading = survey(html);
  const text = body(html)
    .replace(/ \|$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
  if (!text) throw new Error("It has no text. It may need JavaScript to show any.");
  return (text.startsWith(heading) ? text : `${heading}\n\n${text}`).slice(0, maxChars + 1);
}

/** Finds the title, and refuses nesting so deep that the parser's cost would grow with its square. */
function survey(html: string): string {
  const open: string[] = [];
  let title = "";
  new Parser({
    onopentagname(name): void {
      if (open.push(name) > DEEPEST_NESTING) throw new Error(`Its elements nest over ${DEEPEST_NESTING} deep.`);
    },
    onclosetag: () => void open.pop(),
    ontext(text): void {
      if (open.at(-1) === "title" && !open.includes("svg")) title += text;
    },
  }).end(html);
  return title.replace(/\s+/g, " ").trim();
}
