import { type Block, findBlocks } from "./blocks.ts";
import { convertInline } from "./inline.ts";
import { convertTable } from "./table.ts";

/** Far more than is ever sent as messages; a longer answer goes as a file, where Markdown is at home. */
const MAX_LENGTH = 20_000;
const MAY_NEED_WORK = /####|!\[|\[[ xX]\]|\\[([]|\$[^$]+\$|\| ?:?-|-:? ?\||([-*_])[ \t]*\1[ \t]*\1/;
const RULE = "─".repeat(16);

/**
 * Rewrites what Discord would show raw: tables, headings below `###`, simple LaTeX, rules, images and task lists.
 * Code and everything else are kept byte for byte, as is text over 20,000 characters, 800 lines or 12 levels.
 */
export function toDiscordMarkdown(text: string): string {
  if (text.length > MAX_LENGTH || !MAY_NEED_WORK.test(text)) return text;
  const lines = text.split(/\r?\n/);
  const blocks = findBlocks(lines);
  if (!blocks) return text;

  const endings = text.match(/\r?\n/g) ?? [];
  const source = (from: number, to: number): string =>
    lines
      .slice(from, to)
      .map((line, index) => line + (endings[from + index] ?? ""))
      .join("");

  // Prose is converted in whole stretches, because a formula's lines can look like lists or headings.
  let result = "";
  let done = 0;
  for (const block of blocks) {
    const { token, first, last } = block;
    if (token.type !== "code" && token.type !== "table") {
      convertLine(lines, block);
      continue;
    }
    result += convertInline(source(done, first));
    done = last + 1;
    if (token.type === "code") result += source(first, done);
    else result += convertTable(lines.slice(first, done), token.raw).join(endings[first]) + (endings[last] ?? "");
  }
  return result + convertInline(source(done, lines.length));
}

/** Rewrites a block's one special line in place, after whatever list or quote markers lead it. */
function convertLine(lines: string[], { token, first, last }: Block): void {
  const line = lines[first]!;
  if (token.type === "hr") {
    lines[first] = line.slice(0, Math.max(0, line.lastIndexOf(token.raw.trim()))) + RULE;
  } else if (token.type === "heading" && token.depth > 3) {
    const title = String(token.text);
    const plain = title.includes("`") ? title : title.replaceAll("**", "");
    lines[first] = line.slice(0, line.indexOf("#")) + (plain && `**${plain}**`);
  } else {
    lines[first] = line.replace(
      /^([\s>]*(?:[-*+]|\d+[.)])\s+)\[([ xX])\](?= )/,
      (_, marker: string, state: string) => marker + (state === " " ? "☐" : "☑"),
    );
    // Dashes straight under text make a heading in Markdown, but are written as a rule.
    if (token.type === "heading" && last > first) lines[last] = lines[last]!.replace(/-{3,}/, RULE);
  }
}
