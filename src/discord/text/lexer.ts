import { createRequire } from "node:module";
import type { Token, Tokens } from "marked";
import { lazy } from "../../agent/lazy.ts";

const MAX_DEPTH = 12;
const MAX_COLUMNS = 40;
/** marked reads nested and lazily continued blocks over again; this bounds the characters that it reads in all. */
const MAX_WORK = 200_000;

class TooComplex extends Error {}

/** Most answers need no lexer, so marked is loaded for the first that does. */
const loadLexer = lazy(() => {
  const { getDefaults, Lexer, Tokenizer } = createRequire(import.meta.url)("marked") as typeof import("marked");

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

  return (text: string): Token[] =>
    new BoundedLexer({ ...getDefaults(), tokenizer: new DiscordTokenizer() }).blockTokens(text);
});

/** The blocks of a text, or `undefined` when they nest too deeply to read quickly. */
export function lexBlocks(text: string): Token[] | undefined {
  try {
    return loadLexer()(text);
  } catch (error) {
    if (error instanceof TooComplex) return undefined;
    throw error;
  }
}
