import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { parse } from "dotenv";
import type { z } from "zod";

export type RawEnv = Record<string, string>;

export interface Env<Values> {
  values: Values;
  /** The environment over `.env`, without empty values. */
  raw: RawEnv;
  /** What no log, trace, prompt or reply may show. */
  secrets: string[];
}

/** The owner's set-up is wrong. The message names the setting and the mend, and never quotes a value. */
export class SettingsError extends Error {
  override readonly name = "SettingsError";
}

const SECRET_NAME = /(^|_)(TOKEN|KEY|APIKEY|SECRET|PASSWORD|PASS|CREDENTIALS?|WEBHOOK)(_|$)/i;
const PASSWORD_IN_URL = /^[a-z][\w+]*:\/\/[^/:@]*:([^/]+)@/i;

/** Reads settings from the environment, and from `.env` in the working directory for those that it lacks. */
export function readEnv<Schema extends z.ZodObject>(schema: Schema): Env<z.output<Schema>> {
  const raw = { ...withoutBlanks(parse(readEnvFile())), ...withoutBlanks(process.env) };
  const parsed = schema.safeParse(raw);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${String(path[0] ?? "")} ${message}`.trim());
    throw new SettingsError([...new Set(problems)].join("\n"));
  }
  // Parsing cleans a value, such as a token pasted with "Bot " before it, and the clean form is secret too.
  return { values: parsed.data, raw, secrets: [...secretsIn(raw), ...secretsIn(parsed.data)] };
}

function readEnvFile(): string {
  try {
    return legacyHookDecode(readFileSync(".env"));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return "";
    throw new SettingsError(`.env cannot be read (${code}). It must be a file that this user may read.`);
  }
}

function withoutBlanks(variables: Record<string, string | undefined>): RawEnv {
  const trimmed = Object.entries(variables).map(([name, value = ""]) => [name, value.trim()] as const);
  return Object.fromEntries(trimmed.filter(([, value]) => value !== ""));
}

function secretsIn(variables: Record<string, unknown>): string[] {
  return Object.entries(variables).flatMap(([name, value]) => {
    if (typeof value !== "string") return [];
    return SECRET_NAME.test(name) ? [value] : (PASSWORD_IN_URL.exec(value)?.slice(1) ?? []);
  });
}
