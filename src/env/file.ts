import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parse } from "dotenv";

type Encodings = typeof import("@exodus/bytes/encoding.js");

export const ENV_FILE = ".env";

/** The owner's set-up is wrong. The message names the setting and the mend, and never quotes a value. */
export class SettingsError extends Error {
  override readonly name = "SettingsError";
}

/** One line of `.env`, or the several that a quoted value spans. */
export interface Statement {
  line: number;
  /** As it is in the file, without the last line end. */
  text: string;
  /** Absent on a blank line, a comment, and a line that is no setting. */
  name?: string;
  value: string;
  /** All that follows the equals sign, quotes and comment included. */
  written: string;
}

const NAME = /^[^\S\n]*(?:export[ \t]+)?[\w.-]+(?:[^\S\n]*=|:[ \t])/;
const QUOTED = /[ \t]*(?:"(?:\\"|[^"])*"|'[^']*'|`[^`]*`)[ \t]*(?:#[^\n]*)?/;
const STATEMENT = new RegExp(`(${NAME.source.slice(1)}${QUOTED.source}|[^\\n]*)\\n`, "gy");
/** What comes along when a value is copied from a web page or a chat. Joiners stay, since emoji and scripts need them. */
const INVISIBLE = /[\u200B\u2060\uFEFF]/g;
const SMART_QUOTED = /^\s*[“”„‘’](.*?)[“”‘’](\s*(?:#.*)?)$/;

/** The working directory's `.env`, which is empty when there is none. */
export function readEnvFile(): string {
  try {
    const bytes = readFileSync(ENV_FILE);
    // Loaded only now, since a container or a service is given its settings and has no file.
    const encodings = createRequire(import.meta.url)("@exodus/bytes/encoding.js") as Encodings;
    return encodings.legacyHookDecode(bytes);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return "";
    throw new SettingsError(`.env cannot be read (${code}). It must be a file that this user may read.`);
  }
}

/** dotenv reads each value. It is given one statement at a time, since it tells neither lines nor what it skipped. */
export function statementsIn(file: string): Statement[] {
  const ended = file.replaceAll(/\r\n?/g, "\n").replace(/[^\n]$/, "$&\n");
  let next = 1;
  return [...ended.matchAll(STATEMENT)].map(([, text = ""]) => {
    const line = next;
    next += text.split("\n").length;
    const visible = text.replaceAll(INVISIBLE, "");
    const start = NAME.exec(visible)?.[0];
    if (start === undefined) return { line, text, value: "", written: "" };
    const written = visible.slice(start.length).replace(SMART_QUOTED, "'$1'$2");
    const [name, value = ""] = Object.entries(parse(start + written))[0] ?? [];
    return { line, text, name, value: value.trim(), written };
  });
}

/** An empty value is no value, so that a blank left from `.env.example` hides nothing. */
export function valuesOf(statements: readonly Statement[]): Record<string, string> {
  return Object.fromEntries(statements.flatMap(({ name, value }) => (name && value ? [[name, value]] : [])));
}
