import { lazy } from "../agent/lazy.ts";
import type { Tool } from "../agent/tool.ts";
import { readEnv } from "../env.ts";
import { standardTools } from "../tools/index.ts";
import { createWeather } from "../tools/weather/index.ts";
import { weatherEnvSchema, weatherSettings } from "../tools/weather/settings.ts";

export type BuiltInTools = Readonly<
  Record<
    | "get_current_weather"
    | "get_forecast"
    | "get_air_quality"
    | "get_weather_history"
    | "suggest_activity"
    | "get_current_time"
    | "calculator"
    | "random_number"
    | "read_page",
    Tool
  >
>;

/**
 * The bot's tools that need no store, under the names that the model sees. Weather takes the environment's settings.
 *
 * ```ts
 * const { get_forecast, calculator } = builtInTools();
 * const agent = new Agent({ name: "planner", tools: [get_forecast, calculator] });
 * ```
 */
export const builtInTools: () => BuiltInTools = lazy(() => {
  const weather = createWeather(weatherSettings(readEnv(weatherEnvSchema).values));
  const tools = Object.values(standardTools(weather)).flat();
  return Object.fromEntries(tools.map((tool) => [tool.name, tool])) as BuiltInTools;
});
