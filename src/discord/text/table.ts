import { convertInline } from "./inline.ts";

/** About what a code block shows on a phone before it wraps. */
const PHONE_COLUMNS = 34;
/** Text that needs no Markdown, and whose characters are all one column wide. */
const PLAIN = /^(?:(?![*_`~[\\<]|:\/\/)[ -~\u00a1-\u024f–—−€])*$/;
const CELL = /((?:\\.|`[^`]*`|[^|])*)(?:\||$)/g;
/** A list repeats the headers for each row, which must not multiply the text without bound. */
const MAX_HEADER_LENGTH = 400;

/**
 * Turns a table's lines into an aligned code block if it is narrow and plain, and otherwise into a short list for each
 * row. `raw` is the table without the list or quote markers that lead its lines.
 */
export function convertTable(lines: string[], raw: string): string[] {
  const bare = raw.trim().split("\n");
  // Markdown takes a sentence straight under a table for one more row.
  const sentence = bare.findIndex((line, index) => index > 1 && !line.includes("|"));
  const count = sentence < 0 ? bare.length : sentence;
  const [header = [], dashes = [], ...rows] = bare.slice(0, count).map(cells);
  if (header.join("").length > MAX_HEADER_LENGTH) return lines;

  const indent = /^[\s>]*/.exec(lines[1]!)![0];
  const marker = /^(?:[\s>]|(?:[-*+]|\d+[.)])\s)*/.exec(lines[0]!)![0];
  const shown = asGrid(header, dashes, rows) ?? asLists(header, rows);
  return [
    ...shown.map((line, index) => (index === 0 ? marker : indent) + line),
    ...lines.slice(count).map(convertInline),
  ];
}

/** Unlike marked's cells, these keep a `|` inside code and any cells beyond the header's. */
function cells(line: string): string[] {
  const found = Array.from(line.trim().replace(/^\|/, "").matchAll(CELL), (match) => match[1]!.trim());
  while (found.at(-1) === "") found.pop();
  return found.map((cell) => convertInline(cell.replaceAll("\\|", "|").replace(/<br ?\/?>(?![^`]*`)/g, "; ")));
}

function asGrid(header: string[], dashes: string[], rows: string[][]): string[] | undefined {
  const all = [header, ...rows];
  if (!all.every((row) => row.length <= dashes.length && row.every((cell) => PLAIN.test(cell)))) return undefined;
  const widths = dashes.map((_, column) => Math.max(...all.map((row) => row[column]?.length ?? 0)));
  if (widths.reduce((sum, width) => sum + width + 2, -2) > PHONE_COLUMNS) return undefined;
  const align = (row: string[]): string =>
    widths
      .map((width, column) => (row[column] ?? "")[/^-+:$/.test(dashes[column]!) ? "padStart" : "padEnd"](width))
      .join("  ")
      .trimEnd();
  return ["```", ...[header, widths.map((width) => "-".repeat(width)), ...rows].map(align), "```"];
}

function asLists(header: string[], rows: string[][]): string[] {
  const bold = (text: string): string => (text.includes("`") ? text : `**${text.replaceAll("**", "")}**`);
  if (rows.length === 0) return [bold(header.join(" · "))];
  if (header.length === 2 && rows.every((row) => row.length === 2 && row[0])) {
    return [bold(header.filter(Boolean).join(" · ")), ...rows.map(([key, value]) => `- ${bold(key!)}: ${value}`)];
  }
  return rows.flatMap((row) =>
    row.flatMap((cell, column) => {
      if (!cell) return [];
      const labelled = header[column] ? `${header[column]}: ${cell}` : cell;
      return column === 0 ? bold(labelled) : `- ${labelled}`;
    }),
  );
}
