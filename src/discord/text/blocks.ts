import type { Token, Tokens } from "marked";
import { lexBlocks } from "./lexer.ts";

/** A block that holds no other, with the lines of the source that it covers, `first` to `last`. */
export interface Block {
  token: Token;
  first: number;
  last: number;
}

/** marked takes quadratic time over the lines of one list item. */
const MAX_LINES = 800;

/** Finds the blocks in these lines, or gives `undefined` when they are too many or nest too deeply to read quickly. */
export function findBlocks(lines: string[]): Block[] | undefined {
  const tokens = lines.length > MAX_LINES ? undefined : lexBlocks(lines.join("\n"));
  if (!tokens) return undefined;

  // Tokens carry no positions, and nested ones have lost their indentation and markers: match their lines' ends.
  const squashed = lines.map(squash);
  const blocks: Block[] = [];
  let line = 0;
  for (const token of leaves(tokens)) {
    let first: number | undefined;
    for (const wanted of token.raw.split("\n").map(squash).filter(Boolean)) {
      while (line < lines.length && !squashed[line]!.endsWith(wanted)) line++;
      if (line === lines.length) return undefined;
      first ??= line;
      line++;
    }
    if (first !== undefined) blocks.push({ token, first, last: line - 1 });
  }
  return blocks;
}

function squash(line: string): string {
  return line.replace(/\s+/g, "");
}

function leaves(tokens: Token[]): Token[] {
  return tokens.flatMap((token) => {
    if (token.type === "list") return leaves((token as Tokens.List).items);
    if (token.type === "list_item" || token.type === "blockquote") return leaves(token.tokens ?? []);
    return token.type === "checkbox" ? [] : token;
  });
}
