import { distance } from "fastest-levenshtein";
import { type Statement, valuesOf } from "./file.ts";

/** Something in `.env` that would be lost or misread without a word. The message quotes no value. */
export interface Fault {
  /** The variable on that line, if it has one. */
  name?: string;
  message: string;
}

const PLACEHOLDER = /^<.*>$|^(sk-)?your[-_ ]|[-_ ]here$|^(change|replace)[-_ ]?me$|^todo$|^(sk-)?x{3,}$|(\.{3}|…)$/i;

/** What other programs call the same things. */
const SYNONYMS: [RegExp, string][] = [
  [/^(DISCORD_)?BOT_TOKEN$/, "DISCORD_TOKEN"],
  [/^OPENAI_(API_BASE(_URL)?|API_URL|URL)$/, "OPENAI_BASE_URL"],
  [/^OPENAI_(KEY|TOKEN)$/, "OPENAI_API_KEY"],
  [/^OPENAI_MODEL_NAME$/, "OPENAI_MODEL"],
  [/^(ALLOWED|BLOCKED)_(USER|MEMBER)(S|_IDS)$/, "$1_MEMBERS"],
  [/^(ALLOWED|BLOCKED)_(GUILD|SERVER)(S|_IDS)$/, "$1_SERVERS"],
  [/^(ALLOWED|BLOCKED)_(CHANNEL|ROLE)_IDS$/, "$1_$2S"],
];

/** `settings` are the names that Errand reads. The file may also hold variables for the owner's own tools. */
export function faultsIn(statements: readonly Statement[], settings: readonly string[]): Fault[] {
  const garbled = statements.find(({ text }) => text.includes("\0"));
  if (garbled) {
    const cause = "is UTF-16 with no byte-order mark, as PowerShell's >> writes. Type it again, and save as UTF-8.";
    return [{ message: `.env, line ${garbled.line}: this ${cause}` }];
  }

  const values = valuesOf(statements);
  const unset = settings.filter((name) => !Object.hasOwn(values, name));
  const firsts = new Map<string, Statement>();
  return statements.flatMap((statement) => {
    const { line, name, value, text } = statement;
    const fault = (cause: string | undefined): Fault[] =>
      cause ? [{ name, message: `.env, line ${line}: ${cause}` }] : [];
    if (name === undefined)
      return fault(
        /^[\s\p{Cf}]*(#|$)/u.test(text) ? undefined : "this is no setting. Write NAME=value, or start it with #.",
      );

    if (value && !firsts.has(name)) firsts.set(name, statement);
    const first = firsts.get(name);
    if (value && first && first.value !== value)
      return fault(`${name} has another value on line ${first.line}. Keep one of the two.`);
    if (settings.includes(name)) return fault(quotingFault(statement, settings) ?? valueFault(statement));
    const meant = value && meantBy(name, settings, unset);
    return fault(meant ? `${name} is not a setting. Did you mean ${meant}?` : quotingFault(statement, settings));
  });
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

function quotingFault({ name, value, written, text }: Statement, settings: readonly string[]): string | undefined {
  const swallowed = text.split("\n").some((line, at) => at > 0 && settings.includes(line.split("=")[0]!.trim()));
  const isQuoted = /^\s*(["'`])[^]*\1\s*(#.*)?$/.test(written);
  if (swallowed || (!isQuoted && /^["'`“”„‘’]|^[^"“]*["”]$/.test(value)))
    return `the quotes of ${name} do not enclose its value. Put one at each end, or none.`;
  if (!isQuoted && /^([^#]*[^\s#])?#/.test(written))
    return `${name} would be cut off at its #. Put the value in quotes, or a space before a comment.`;
  return undefined;
}

function valueFault({ name, value, text }: Statement): string | undefined {
  if (isPlaceholder(value)) return `${name} still holds a placeholder. Put the real value there, or remove the line.`;
  if (/\$\{\w+.*\}|^\$[A-Z_]+$/.test(value))
    return `${name} refers to another variable, and those are not filled in. Write the value itself.`;
  if (/[\r\n]/.test(value) && !text.includes("\n"))
    return `${name} has \\n or \\r in double quotes, where it means a line break. Use single quotes.`;
  if (value.startsWith(`${name}=`)) return `${name} has its name twice. Remove one.`;
  return undefined;
}

/** A name that merely resembles a setting which is also there, as OPENAI_API_KEY_2 may, is the owner's own. */
function meantBy(name: string, settings: readonly string[], unset: readonly string[]): string | undefined {
  const bare = (text: string): string => text.toUpperCase().replaceAll(/[_.-]/g, "");
  const upper = name.toUpperCase();
  const synonym = SYNONYMS.find(([pattern]) => pattern.test(upper));
  const near = (most: number): string | undefined =>
    unset.find((setting) => distance(bare(setting), bare(name)) <= most);
  return (
    settings.find((setting) => bare(setting) === bare(name)) ??
    unset.find((setting) => synonym && setting === upper.replace(...synonym)) ??
    near(1) ??
    // Two letters apart, short names are other words: WEB_ROOT is no slip for WEB_PORT.
    (bare(name).length > 9 ? near(2) : undefined)
  );
}
