import type { Settings, SettingsScope } from "../../src/conversation/channel-settings.ts";
import { findAgent, type Services } from "../../src/conversation/services.ts";
import { literal } from "./text.ts";

/** Each setting as members type it. */
export const SETTING_NAMES: Record<keyof Settings, string> = {
  agent: "agent",
  instructions: "instructions",
  model: "model",
  units: "units",
  opensThreads: "opens_threads",
  followsThreads: "follows_threads",
};

const NO_INTENT =
  "⚠️ `follows_threads` does nothing yet: it needs the Message Content intent, which the bot's owner can turn on in Discord's developer portal.";

export function nameOf({ channel }: SettingsScope): string {
  return channel === undefined ? "the whole server" : `<#${channel}>`;
}

/** A line for each setting in force in a scope, with where it was set, and a warning for each that has no effect. */
export async function describeSettings(
  services: Services,
  scope: SettingsScope,
  readsContent: boolean,
): Promise<string[]> {
  const { server, channel, parent } = scope;
  const nearestFirst = [...[channel, parent].flatMap((id) => (id ? { server, channel: id } : [])), { server }];
  const layers = await Promise.all(nearestFirst.map(async (at) => ({ at, set: await services.settings.own(at) })));
  const defaults: Record<keyof Settings, string> = {
    agent: services.agents[0].name,
    instructions: "none",
    model: "the owner's choice",
    units: "by the place asked about",
    opensThreads: "no",
    followsThreads: "no",
  };
  const lines = (Object.keys(SETTING_NAMES) as (keyof Settings)[]).map((key) => {
    const layer = layers.find(({ set }) => set[key] !== undefined);
    const value = layer?.set[key] ?? defaults[key];
    const shown = typeof value === "string" ? literal(value) : value ? "yes" : "no";
    return `\`${SETTING_NAMES[key]}\`: ${shown} (${layer ? `set for ${nameOf(layer.at)}` : "default"})`;
  });

  const { agent, model, followsThreads } = layers.reduce<Settings>((near, { set }) => ({ ...set, ...near }), {});
  if (agent && !findAgent(services, agent)) lines.push("⚠️ That agent is gone, so the default one answers.");
  if (model && !services.policy.modelChoices.includes(model))
    lines.push("⚠️ The owner no longer lists that model, so the default one answers.");
  if (followsThreads && !readsContent) lines.push(NO_INTENT);
  return lines;
}
