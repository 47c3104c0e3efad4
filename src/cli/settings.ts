import { z } from "zod";
import { type Redact, redactor } from "../agent/secrets.ts";
import { conversationEnvSchema } from "../conversation/options.ts";
import { discordEnvSchema } from "../discord/settings.ts";
import { type RawEnv, readEnv } from "../env.ts";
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

export interface Settings {
  env: z.output<typeof envSchema>;
  raw: RawEnv;
  mcp: McpConfig;
  redact: Redact;
}

/** Reads `.env` and `mcp.json` from the working directory. Throws an error that names what is wrong. */
export async function readSettings(): Promise<Settings> {
  const { values, raw, secrets } = readEnv(envSchema);
  // The owner's own tools look there for their keys.
  Object.assign(process.env, raw);
  const mcp = await readMcpConfig("mcp.json", raw);
  return { env: values, raw, mcp, redact: redactor([...secrets, ...mcp.secrets]) };
}
