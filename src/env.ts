import type { z } from "zod";
import { faultsIn } from "./env/faults.ts";
import { readEnvFile, SettingsError, statementsIn, valuesOf } from "./env/file.ts";
import { secretsIn } from "./env/secrets.ts";

export { SettingsError };

export type RawEnv = Record<string, string>;

export interface Env<Values> {
  values: Values;
  /** The environment over `.env`, without empty values. */
  raw: RawEnv;
  /** What no log, trace, prompt or reply may show. */
  secrets: string[];
  /** The settings whose value in `.env` the environment overrides. */
  overridden: string[];
}

interface Reading {
  /** A program that uses the library has a `.env` of its own, so by default only the schema's lines are judged. */
  wholeFile?: boolean;
  /** The names of lines to pass over. */
  without?: readonly string[];
}

/** Reads settings from the environment, and from `.env` in the working directory for those that it lacks. */
export function readEnv<Schema extends z.ZodObject>(
  schema: Schema,
  { wholeFile, without = [] }: Reading = {},
): Env<z.output<Schema>> {
  const names = Object.keys(schema.shape);
  const statements = statementsIn(readEnvFile()).filter(({ name = "" }) => !without.includes(name));
  const faults = faultsIn(statements, names).filter(({ name = "" }) => wholeFile || names.includes(name));
  if (faults.length > 0) throw new SettingsError(faults.map(({ message }) => message).join("\n"));

  const saved = valuesOf(statements);
  const given = environment(names);
  const raw = { ...saved, ...given };
  const parsed = schema.safeParse(raw);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path: [name = ""], message }) => {
      const line = statements.find((statement) => statement.name === name && statement.value)?.line;
      const place = name in given ? " (set in the environment)" : line ? ` (.env, line ${line})` : "";
      return `${String(name)} ${message}${place}`.trim();
    });
    throw new SettingsError([...new Set(problems)].join("\n"));
  }
  return {
    values: parsed.data,
    raw,
    // An overridden value is still secret, and so is a cleaned one, such as a token without its "Bot ".
    secrets: [...new Set([saved, given, parsed.data].flatMap(secretsIn))],
    overridden: names.filter((name) => name in saved && saved[name] !== raw[name]),
  };
}

/** The process's variables, without empty ones. Docker's `--env-file` leaves quotes on, so `settings` lose theirs. */
export function environment(settings: readonly string[]): RawEnv {
  const cleaned = Object.entries(process.env).map(([name, text = ""]) => {
    const value = settings.includes(name) ? text.trim().replace(/^(["'])(.*)\1$/, "$2") : text;
    return [name, value.trim()] as const;
  });
  return Object.fromEntries(cleaned.filter(([, value]) => value !== ""));
}
