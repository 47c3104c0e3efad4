import { type Child, el, link } from "./dom.ts";
import { lexer, type MarkedToken, type Token, type Tokens } from "./marked.js";

/** Builds nodes from marked's tokens. HTML stays text, and a picture becomes a link, so nothing loads unasked. */
export function markdown(text: string, className = ""): HTMLElement {
  const properties = { className: `prose ${className}`.trim() };
  try {
    return el("div", properties, ...nodes(lexer(text, { gfm: true, breaks: true })));
  } catch {
    // Nesting deep enough to overflow the stack.
    return el("div", properties, el("p", { className: "plain" }, text));
  }
}

function nodes(tokens: readonly Token[]): Child[] {
  return tokens.flatMap((token) => node(token as MarkedToken));
}

function node(token: MarkedToken): Child | Child[] {
  switch (token.type) {
    case "paragraph":
      return el("p", {}, ...nodes(token.tokens));
    case "heading":
      return el(token.depth <= 2 ? "h3" : "h4", {}, ...nodes(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return el(token.type, {}, ...nodes(token.tokens));
    case "list": {
      const items = token.items.map((item) => el("li", {}, ...nodes(item.tokens)));
      return token.ordered ? el("ol", { start: Number(token.start) }, ...items) : el("ul", {}, ...items);
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return el("pre", {}, el("code", {}, token.text));
    case "codespan":
      return el("code", {}, token.text);
    case "table":
      return table(token);
    case "link":
      return link(token.href, ...nodes(token.tokens));
    case "image":
      return link(token.href, token.text || token.href);
    case "br":
    case "hr":
      return el(token.type);
    case "text":
      return token.tokens ? nodes(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "html":
      return token.block ? el("p", { className: "plain" }, token.raw) : token.raw;
    case "space":
    case "def":
      return [];
    default:
      return token.raw;
  }
}

function table({ header, rows }: Tokens.Table): HTMLElement {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]): HTMLElement =>
    el("tr", {}, ...cells.map(({ align, tokens }) => el(tag, { className: align ?? "" }, ...nodes(tokens))));
  const body = el("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return el("div", { className: "table" }, el("table", {}, el("thead", {}, row("th", header)), body));
}
