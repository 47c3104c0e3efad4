import { z } from "zod";
import type { Agent } from "../agent/agent.ts";
import type { Log } from "../agent/log.ts";
import type { Model } from "../agent/model.ts";
import type { Redact } from "../agent/secrets.ts";
import type { Tool } from "../agent/tool.ts";
import type { Trace } from "../agent/trace.ts";
import type { Store } from "../store/table.ts";
import { DAY, MINUTE } from "../agent/durations.ts";

function whole(least: number, fallback: number): z.ZodType<number> {
  const error = `must be a whole number of ${least} or more, written without separators`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(least, error)).default(fallback);
}

function decimal(fallback: number): z.ZodType<number> {
  return z
    .string()
    .regex(/^\d+(\.\d+)?$/, "must be a number such as 30 or 0.5")
    .transform(Number)
    .default(fallback);
}

const list = z.string().transform((text) => text.split(/[\s,;]+/).filter(Boolean));
const discordId = z.string().regex(/^\d{17,20}$/, "must be Discord ids: turn on Developer Mode, then use Copy ID");
const ids = list.pipe(z.array(discordId)).default([]);

export const ANY_SERVER = "*";

export const conversationEnvSchema = z.object({
  CONTEXT_TOKENS: whole(500, 12_000).describe(
    "Tokens of history that make a summary due; half as many from 20 exchanges on.",
  ),
  MAX_OUTPUT_TOKENS: whole(64, 4096).describe("The longest reply of the model, reasoning included."),
  MODEL_CHOICES: list.default([]).describe("Models that a server's managers may pick in /settings."),
  MODEL_CONCURRENCY: whole(1, 64).describe("Model calls in flight at once. One member gets at most a quarter."),
  USER_RUNS_PER_HOUR: whole(0, 30).describe("Questions a member may ask in an hour. 0 lifts the limit."),
  USER_TOKENS_PER_DAY: whole(0, 500_000).describe("Tokens a member may use in a UTC day. 0 lifts the limit."),
  SERVER_TOKENS_PER_DAY: whole(0, 0).describe("Tokens a server may use in a UTC day. 0 leaves only the total."),
  TOTAL_TOKENS_PER_DAY: whole(0, 20_000_000).describe("Tokens the bot may use in a UTC day. 0 lifts the limit."),
  ALLOWED_SERVERS: list
    .pipe(z.array(discordId.or(z.literal(ANY_SERVER))))
    .default([])
    .describe("Servers to serve besides those that the owner is in, or * for all."),
  BLOCKED_SERVERS: ids.describe("Servers never to serve."),
  ALLOWED_CHANNELS: ids.describe("When set, the only channels or categories to answer in, threads included."),
  BLOCKED_CHANNELS: ids.describe("Channels or categories never to answer in, threads included."),
  ALLOWED_ROLES: ids.describe("When set, a member needs one of these roles."),
  BLOCKED_ROLES: ids.describe("Roles whose members are never served."),
  ALLOWED_MEMBERS: ids.describe("Members who need no role, and may use DMs and an install to their own account."),
  BLOCKED_MEMBERS: ids.describe("Members never to serve."),
  HISTORY_DAYS: decimal(30).describe("Days until an idle channel's history is deleted. 0 keeps it."),
  APPROVAL_MINUTES: decimal(60)
    .refine((minutes) => minutes > 0 && minutes <= 4320, "must be above 0 and at most 4320 (three days)")
    .describe("Minutes until an approval request expires."),
});

const amount = z.number().nonnegative();

/** The parts of `errand.config.ts` that are plain data. */
export const rulesSchema = z.object({
  /** By the name of a tool or an MCP server: the ids of the roles that may use it. */
  toolRoles: z.record(z.string(), z.array(discordId)).default({}),
  /** By role id. A member with several such roles gets the most generous limits. 0 lifts a limit. */
  roleBudgets: z
    .record(discordId, z.strictObject({ runsPerHour: amount.optional(), tokensPerDay: amount.optional() }))
    .default({}),
  /** By model name: dollars for a million tokens. */
  prices: z
    .record(z.string(), z.strictObject({ input: amount, cached: amount.optional(), output: amount }))
    .default({}),
});

type Rules = z.infer<typeof rulesSchema>;
type Lists = Record<"servers" | "channels" | "roles" | "members", readonly string[]>;

/** The owner's choices. */
export interface Policy extends Rules {
  allowed: Lists;
  blocked: Lists;
  limits: { runsPerHour: number; tokensPerDay: number; serverTokensPerDay: number; totalTokensPerDay: number };
  contextTokens: number;
  maxOutputTokens: number;
  modelChoices: readonly string[];
  modelConcurrency: number;
  /** Absent when history never expires. */
  historyMs: number | undefined;
  approvalMs: number;
}

export function policyOf(env: z.infer<typeof conversationEnvSchema>, rules: Rules): Policy {
  const lists = (kind: "ALLOWED" | "BLOCKED"): Lists => ({
    servers: env[`${kind}_SERVERS`],
    channels: env[`${kind}_CHANNELS`],
    roles: env[`${kind}_ROLES`],
    members: env[`${kind}_MEMBERS`],
  });
  return {
    toolRoles: rules.toolRoles,
    roleBudgets: rules.roleBudgets,
    prices: rules.prices,
    allowed: lists("ALLOWED"),
    blocked: lists("BLOCKED"),
    limits: {
      runsPerHour: env.USER_RUNS_PER_HOUR,
      tokensPerDay: env.USER_TOKENS_PER_DAY,
      serverTokensPerDay: env.SERVER_TOKENS_PER_DAY,
      totalTokensPerDay: env.TOTAL_TOKENS_PER_DAY,
    },
    contextTokens: env.CONTEXT_TOKENS,
    maxOutputTokens: env.MAX_OUTPUT_TOKENS,
    modelChoices: env.MODEL_CHOICES,
    modelConcurrency: env.MODEL_CONCURRENCY,
    historyMs: Math.ceil(env.HISTORY_DAYS * DAY) || undefined,
    approvalMs: env.APPROVAL_MINUTES * MINUTE,
  };
}

/** This process among those that share a store. */
export interface Identity {
  /** The same after a restart, and no two running processes have the same: "all", "0,1/4", "terminal". */
  name: string;
  /** Whether a server's records are this process's to write. No server stands for DMs and personal installs. */
  owns(server: string | undefined): boolean;
}

export interface ConversationOptions {
  store: Store;
  policy: Policy;
  identity: Identity;
  /** The first is the default. Called once, with the tools that need the conversation's own records. */
  agents: (memoryTools: readonly Tool[]) => readonly [Agent<unknown>, ...Agent<unknown>[]];
  /** The named model, or the default one. */
  model: (name?: string) => Model;
  log: Log;
  redact: Redact;
  /** Gets the trace of each run that has ended. */
  exportTrace?: (trace: Trace) => void;
}
