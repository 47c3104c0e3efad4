import { type Agent, isAgentTool, isHandoff, type ToolSource } from "../agent/agent.ts";
import type { Tool } from "../agent/tool.ts";
import { shippedAgents } from "../agents/index.ts";
import { SettingsError } from "../env.ts";
import { standardTools } from "../tools/index.ts";
import type { Weather } from "../tools/weather/index.ts";
import type { LoadedConfig } from "./config-file.ts";

/** The shipped agents with the owner's tools and agents worked in. The default comes first. */
export function assembleAgents(
  config: LoadedConfig,
  parts: { weather: Weather; conversationTools: readonly Tool[]; mcpTools: ToolSource },
): [Agent<unknown>, ...Agent<unknown>[]] {
  const { forecasting, general } = standardTools(parts.weather);
  const builtIn = [...forecasting, ...general, ...parts.conversationTools];
  const everyday = byName([...builtIn, ...config.tools]);
  const shipped = shippedAgents({
    everyday: [...everyday.values(), parts.mcpTools],
    weather: forecasting.map((tool) => everyday.get(tool.name) ?? tool),
  });

  const own =
    typeof config.agents === "function" ? config.agents(shipped, Object.fromEntries(byName(builtIn))) : config.agents;
  const agents = byName<Agent<unknown>>([shipped.assistant, shipped.weather, shipped.spanish, ...own]);
  // A handoff must reach the agent that took a shipped one's place.
  if (agents.get("assistant") === shipped.assistant) {
    const handoffs = [shipped.weather, shipped.spanish].map((agent) => agents.get(agent.name) ?? agent);
    agents.set("assistant", shipped.assistant.clone({ handoffs }));
  }

  const first = agents.get(config.defaultAgent.toLowerCase());
  if (!first)
    throw new SettingsError(`defaultAgent in errand.config must be one of: ${[...agents.keys()].join(", ")}.`);
  return [first, ...agents.values().filter((agent) => agent !== first)];
}

/** Of two with one name, the later stands in the earlier's place. */
function byName<Named extends { name: string }>(all: readonly Named[]): Map<string, Named> {
  return new Map(all.map((one) => [one.name.toLowerCase(), one]));
}

/** A misspelt name in `toolRoles` would leave the tool that was meant open to everyone. */
export function checkToolRoles(
  config: LoadedConfig,
  agents: readonly Agent<unknown>[],
  mcpServers: readonly string[],
): void {
  const known = new Set(mcpServers);
  const seen = new Set(agents);
  for (const agent of seen)
    for (const tool of agent.tools()) {
      known.add(tool.name).add(tool.group ?? tool.name);
      if (isHandoff(tool)) seen.add(tool.target);
      if (isAgentTool(tool)) seen.add(tool.delegate);
    }
  // An MCP server's tools are not known until it connects, and are closed by default anyway.
  const unknown = Object.keys(config.toolRoles).find((name) => !known.has(name) && !name.includes("__"));
  if (unknown) throw new SettingsError(`toolRoles names "${unknown}", which is none of: ${[...known].join(", ")}.`);
}
