import { getDefaults, Lexer, type Token, Tokenizer, type Tokens } from "marked";

/** A block that holds no other, with the lines of the source that it covers, `first` to `last`. */
export interface Block {
  token: Token;
  first: number;
  last: number;
}

/** marked takes quadratic time over the lines of one list item. */
const MAX_LINES = 800;
const MAX_DEPTH = 12;
const MAX_COLUMNS = 40;
/** marked reads nested and lazily continued blocks over again; this bounds the characters that it reads in all. */
const MAX_WORK = 200_000;

class TooComplex extends Error {}

/** To Discord, HTML and link definitions are plain text. */
class DiscordTokenizer extends Tokenizer {
  override html(): undefined {}

  override def(): undefined {}

  /** marked pads each row to the header's width, so a very wide table costs the square of its size. */
  override table(source: string): Tokens.Table | undefined {
    const header = source.slice(0, source.indexOf("\n") + 1);
    return header.includes("|") && header.split("|").length <= MAX_COLUMNS ? super.table(source) : undefined;
  }
}

class BoundedLexer extends Lexer {
  #depth = 0;
  #work = 0;

  override blockTokens<T extends Token[]>(source: string, tokens?: T, lastParagraphClipped?: boolean): T {
    this.#work += source.length + 20;
    if (++this.#depth > MAX_DEPTH || this.#work > MAX_WORK) throw new TooComplex();
    const result = super.blockTokens(source, tokens, lastParagraphClipped);
    this.#depth--;
    return result as T;
  }
}

/** Finds the blocks in these lines, or gives `undefined` when they are too many or nest too deeply to read quickly. */
export function findBlocks(lines: string[]): Block[] | undefined {
  if (lines.length > MAX_LINES) return undefined;
  let tokens: Token[];
  try {
    tokens = new BoundedLexer({ ...getDefaults(), tokenizer: new DiscordTokenizer() }).blockTokens(lines.join("\n"));
  } catch (error) {
    if (error instanceof TooComplex) return undefined;
    throw error;
  }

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
