import { statSync } from "node:fs";
import { SILENT } from "../../agent/log.ts";
import { messageOf } from "../../agent/text.ts";
import { discordSettings } from "../../discord/settings.ts";
import { ENV_FILE } from "../../env/file.ts";
import { fallbackSettings, modelSettings } from "../../model/index.ts";
import { IN_MEMORY } from "../../store/location.ts";
import { storeSettings } from "../../store/settings.ts";
import { telemetrySettings } from "../../telemetry/settings.ts";
import { createWeather } from "../../tools/weather/index.ts";
import { weatherSettings } from "../../tools/weather/settings.ts";
import { OpenWeatherMap } from "../../tools/weather/sources/open-weather-map.ts";
import { type Core, openCore } from "../core.ts";
import type { EnvValues, Settings } from "../settings.ts";
import { checkDiscord } from "./discord.ts";
import { failed, type Finding, passed } from "./finding.ts";
import { checkModel } from "./model.ts";
import { checkStore } from "./store.ts";

const PLACE = "Jakarta";

/** By subject, in the order in which they are shown. They run side by side. */
export const CHECKS: Record<string, (settings: Settings) => Finding[] | Promise<Finding[]>> = {
  Settings: checkSettings,
  Discord: ({ env }) => checkDiscord(discordSettings(env)),
  Store: async ({ env }) => [await checkStore(storeSettings(env))],
  Weather: ({ env }) => checkWeather(env),
  Agents: checkAgents,
  Model: ({ env }) => checkModels(env),
};

/** The owner's real agents and MCP servers, with no way to the real store, the collector or the fallback model. */
export function openRehearsal(settings: Settings): Promise<Core> {
  const noFallback = { FALLBACK_MODEL: undefined, FALLBACK_BASE_URL: undefined, FALLBACK_API_KEY: undefined };
  const env = { ...settings.env, ...noFallback, STORE_URL: `sqlite:${IN_MEMORY}` };
  return openCore({ ...settings, env, raw: {} }, { name: "doctor", owns: () => false }, SILENT);
}

function checkSettings({ raw, overridden }: Settings): Finding[] {
  telemetrySettings(raw);
  const file = statSync(ENV_FILE, { throwIfNoEntry: false });
  const findings = [
    passed(file ? "Read from .env and the environment." : "Read from the environment. There is no .env."),
  ];
  if (file && file.mode & 0o007 && process.platform !== "win32")
    findings.push({ level: "warn", text: "Other users of this machine can read .env.", mend: "Run: chmod 600 .env" });
  if (overridden.length > 0)
    findings.push({
      level: "warn",
      text: `The environment overrides what .env says for ${overridden.join(", ")}.`,
      mend: "Unset it in your shell or service, if .env is the one that is right.",
    });
  return findings;
}

function checkWeather(env: EnvValues): Promise<Finding[]> {
  const { openWeatherMapKey, ...settings } = weatherSettings(env);
  const check = (name: string, lookUp: Promise<unknown>, names: string): Promise<Finding> =>
    lookUp.then(
      () => passed(`${name} gave the weather in ${PLACE}.`),
      (error: unknown) => failed(messageOf(error), `Check this machine's network, and ${names}.`),
    );
  const checks = [check("Open-Meteo", createWeather(settings).current(PLACE), "the OPEN_METEO_ settings")];
  if (openWeatherMapKey) {
    const second = new OpenWeatherMap(openWeatherMapKey, settings);
    checks.push(check("OpenWeatherMap", second.current(PLACE), "OPENWEATHERMAP_API_KEY"));
  }
  return Promise.all(checks);
}

async function checkAgents(settings: Settings): Promise<Finding[]> {
  const core = await openRehearsal(settings);
  try {
    await core.mcp.ready();
    const servers = core.mcp.status().map(({ name, ok, tools, problem, detail }): Finding => {
      if (ok) return passed(`The MCP server "${name}" offers ${tools} ${tools === 1 ? "tool" : "tools"}.`);
      const text = [`The MCP server "${name}" does not work.`, problem, detail].filter(Boolean).join(" ");
      return failed(text, 'Correct its entry in mcp.json, or add "disabled": true.');
    });
    return [passed(`${core.conversation.services.agents.map(({ name }) => name).join(", ")}.`), ...servers];
  } finally {
    await core.conversation.close();
    await core.close();
  }
}

/** One at a time, since a local server may have to swap them. */
async function checkModels(env: EnvValues): Promise<Finding[]> {
  const first = modelSettings(env);
  const findings = [await checkModel(first, env.MAX_OUTPUT_TOKENS)];
  for (const model of env.MODEL_CHOICES.filter((name) => name !== first.model)) {
    const finding = await checkModel({ ...first, model }, env.MAX_OUTPUT_TOKENS);
    findings.push(finding.mend ? failed(finding.text, `Mend "${model}" in MODEL_CHOICES, or remove it.`) : finding);
  }
  const second = fallbackSettings(first);
  if (second) {
    const finding = await checkModel(second, env.MAX_OUTPUT_TOKENS, "FALLBACK");
    findings.push({ ...finding, text: `As the fallback: ${finding.text}` });
  }
  return findings;
}
