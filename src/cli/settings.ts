import { existsSync } from "node:fs";
import { z } from "zod";
import { type Redact, redactor } from "../agent/secrets.ts";
import { conversationEnvSchema } from "../conversation/options.ts";
import { discordEnvSchema } from "../discord/settings.ts";
import { type Env, type RawEnv, readEnv, SettingsError } from "../env.ts";
import { ENV_FILE } from "../env/file.ts";
import { modelEnvSchema } from "../model/settings.ts";
import { storeEnvSchema } from "../store/settings.ts";
import { type McpConfig, readMcpConfig } from "../tools/mcp/config.ts";
import { weatherEnvSchema } from "../tools/weather/settings.ts";
import { webEnvSchema } from "../web/settings.ts";
import { logEnvSchema } from "./log.ts";

/** Every variable that Errand reads. Each layer describes its own. */
export const envSchema = z.object({
  ...discordEnvSchema.shape,
  ...modelEnvSchema.shape,
  ...conversationEnvSchema.shape,
  ...storeEnvSchema.shape,
  ...weatherEnvSchema.shape,
  ...webEnvSchema.shape,
  ...logEnvSchema.shape,
});

export type EnvValues = z.output<typeof envSchema>;

export interface Settings {
  env: EnvValues;
  raw: RawEnv;
  /** The settings whose value in `.env` the environment overrides. */
  overridden: string[];
  mcp: McpConfig;
  redact: Redact;
}

/** Reads `.env` and `mcp.json` from the working directory. Throws an error that names what is wrong. */
export async function readSettings(): Promise<Settings> {
  const { values, raw, secrets, overridden } = readVariables();
  // The owner's own tools look there for their keys.
  Object.assign(process.env, raw);
  const mcp = await readMcpConfig("mcp.json", raw);
  return { env: values, raw, overridden, mcp, redact: redactor([...secrets, ...mcp.secrets]) };
}

/** The variables alone, with `process.env` left as it is. `without` names lines of `.env` to pass over. */
export function readVariables(without: readonly string[] = []): Env<EnvValues> {
  if (!existsSync(ENV_FILE) && existsSync(`${ENV_FILE}.txt`))
    throw new SettingsError("There is a .env.txt and no .env: an editor added the ending. Rename it to .env.");
  return readEnv(envSchema, { wholeFile: true, without });
}
