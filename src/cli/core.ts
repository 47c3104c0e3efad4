import type { Log } from "../agent/log.ts";
import { Conversation } from "../conversation/conversation.ts";
import { type Identity, policyOf } from "../conversation/options.ts";
import { Schedules, scheduleTools } from "../conversation/schedules/index.ts";
import { createModels, type Models, modelSettings } from "../model/index.ts";
import { openStore, type Store, storeSettings } from "../store/index.ts";
import { createTelemetry } from "../telemetry/index.ts";
import { connectMcp, type Mcp } from "../tools/mcp/index.ts";
import { resolveZone } from "../tools/time.ts";
import { createWeather, findSpells, type Weather } from "../tools/weather/index.ts";
import { weatherSettings } from "../tools/weather/settings.ts";
import { assembleAgents, checkToolRoles } from "./agents.ts";
import { loadConfig } from "./config-file.ts";
import type { Settings } from "./settings.ts";

/** All of Errand but its surfaces. */
export interface Core {
  conversation: Conversation;
  schedules: Schedules;
  models: Models;
  weather: Weather;
  mcp: Mcp;
  store: Store;
  /** Call it after `conversation.close()`, once the surfaces are closed. */
  close(): Promise<void>;
}

export async function openCore(
  { env, raw, mcp: mcpConfig, redact }: Settings,
  identity: Identity,
  log: Log,
): Promise<Core> {
  const config = await loadConfig();
  const models = createModels(modelSettings(env), log);
  const weather = createWeather(weatherSettings(env));
  const store = await openStore(storeSettings(env));
  const telemetry = createTelemetry(raw, log);
  const mcp = connectMcp(mcpConfig, log);
  const close = async (): Promise<void> => {
    await Promise.allSettled([mcp.close(), telemetry?.close(), store.close()]);
  };

  try {
    const schedules = new Schedules({
      store,
      log,
      weather: {
        locate: (where, signal) => resolveZone(where, weather.locate.bind(weather), signal),
        findSpells: findSpells.bind(undefined, weather),
      },
    });
    const conversation = await Conversation.open({
      store,
      identity,
      log,
      redact,
      policy: policyOf(env, config),
      model: (name) => models.get(name),
      exportTrace: telemetry && ((trace) => telemetry.export(trace)),
      agents: (memoryTools) =>
        assembleAgents(config, {
          weather,
          conversationTools: [...memoryTools, ...scheduleTools(schedules)],
          mcpTools: () => mcp.tools(),
        }),
    });
    checkToolRoles(
      config,
      conversation.services.agents,
      mcpConfig.servers.map(({ name }) => name),
    );
    conversation.services.privacy.include(schedules);
    return { conversation, schedules, models, weather, mcp, store, close };
  } catch (error) {
    await close();
    throw error;
  }
}
