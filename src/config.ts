import type { Agent } from "./agent/agent.ts";
import type { Tool } from "./agent/tool.ts";
import type { ShippedAgents } from "./agents/index.ts";

/** What `errand.config.ts` exports as its default. Every part is optional. */
export interface Config {
  /** Added to the assistant's tools. One named like a built-in tool takes its place. */
  tools?: readonly Tool[];
  /**
   * Added to the agents that members can pick. One named like a shipped agent takes its place.
   * A function gets the shipped agents, and the built-in tools by name.
   */
  agents?:
    | readonly Agent<unknown>[]
    | ((shipped: ShippedAgents, builtIn: Readonly<Record<string, Tool>>) => readonly Agent<unknown>[]);
  /** The agent that answers unless a channel's settings or the asker name another. `assistant` unless given. */
  defaultAgent?: string;
  /** By the name of a tool or an MCP server: the ids of the roles that may use it. */
  toolRoles?: Record<string, string[]>;
  /** By role id. A member with several such roles gets the most generous limits. 0 lifts a limit. */
  roleBudgets?: Record<string, { runsPerHour?: number; tokensPerDay?: number }>;
  /** By model name: dollars for a million tokens. With these, `/usage` shows costs. */
  prices?: Record<string, { input: number; cached?: number; output: number }>;
}

/** Gives `errand.config.ts` its types. */
export function defineConfig(config: Config): Config {
  return config;
}
