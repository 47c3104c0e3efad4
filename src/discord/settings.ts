import { z } from "zod";
import type { Identity } from "../conversation/options.ts";

export interface DiscordSettings {
  token: string;
  /** Without a version or a trailing slash. */
  apiUrl: string;
  /** Absent for all shards. In rising order. */
  shardIds?: number[];
  /** Absent for the count that Discord recommends. */
  shardCount?: number;
}

const MAX_SHARDS = 4096;
const SHARD_IDS_FORM = "must list shards from 0, such as 0,1 or 0-3";
const SHARD_COUNT_FORM = `must be a whole number from 1 to ${MAX_SHARDS}`;

export const discordEnvSchema = z.object({
  DISCORD_TOKEN: z
    .string()
    .trim()
    .overwrite((token) => token.replace(/^Bot\s+/i, ""))
    .regex(/^[!-~]+$/, "must be the token alone, as copied from the Bot page of the Developer Portal")
    .optional()
    .describe("The bot's token, from the Bot page of the Developer Portal. Without it, only the playground runs."),
  DISCORD_API_URL: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL, such as https://discord.com/api" })
    .overwrite((url) => url.replace(/(\/v\d+)?\/*$/, ""))
    .default("https://discord.com/api")
    .describe("Where Discord's API is, for a REST proxy."),
  SHARD_IDS: z
    .string()
    .trim()
    .regex(/^\d{1,4}(-\d{1,4})?([\s,]+\d{1,4}(-\d{1,4})?)*$/, SHARD_IDS_FORM)
    .transform(expandRanges)
    .optional()
    .describe("The shards that this process runs, such as 0,1 or 0-3. Needs SHARD_COUNT. All of them by default."),
  SHARD_COUNT: z
    .string()
    .trim()
    .regex(/^\d+$/, SHARD_COUNT_FORM)
    .transform(Number)
    .pipe(z.number().min(1, SHARD_COUNT_FORM).max(MAX_SHARDS, SHARD_COUNT_FORM))
    .optional()
    .describe("The number of shards over all processes. Discord's recommendation by default."),
});

/** Undefined without a token. Throws when the shard settings do not fit each other. */
export function discordSettings(env: z.output<typeof discordEnvSchema>): DiscordSettings | undefined {
  const { DISCORD_TOKEN: token, DISCORD_API_URL: apiUrl, SHARD_IDS: shardIds, SHARD_COUNT: shardCount } = env;
  if (token === undefined) return undefined;
  if (shardIds && shardCount === undefined)
    throw new Error("SHARD_IDS needs SHARD_COUNT: set it to the number of shards over all processes.");
  if (shardIds?.some((id) => id >= (shardCount ?? 0)))
    throw new Error(`SHARD_IDS must be below SHARD_COUNT (${shardCount}), since shards count from 0.`);
  return { token, apiUrl, shardIds, shardCount };
}

export function identityOf({ shardIds, shardCount = 1 }: DiscordSettings): Identity {
  if (!shardIds) return { name: "all", owns: () => true };
  return {
    name: `${shardIds.join(",")}/${shardCount}`,
    owns: (server) => shardIds.includes(shardOf(server, shardCount)),
  };
}

/** Discord's own rule. What has no server goes to shard 0. */
export function shardOf(server: string | undefined, shardCount: number): number {
  return server === undefined ? 0 : Number((BigInt(server) >> 22n) % BigInt(shardCount));
}

function expandRanges(text: string): number[] {
  const ids = text.split(/[\s,]+/).flatMap((range) => {
    const ends = range.split("-").map(Number);
    const first = Math.min(...ends);
    return Array.from({ length: Math.max(...ends) - first + 1 }, (_, offset) => first + offset);
  });
  return [...new Set(ids)].sort((a, b) => a - b);
}
