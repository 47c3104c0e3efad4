import type { Tool } from "../agent/tool.ts";
import { readEnv } from "../env.ts";
import { calculator } from "../tools/calculator/index.ts";
import { randomNumber } from "../tools/random.ts";
import { readPage } from "../tools/read-page.ts";
import { timeTool } from "../tools/time.ts";
import { createWeather, weatherTools } from "../tools/weather/index.ts";
import { weatherEnvSchema, weatherSettings } from "../tools/weather/settings.ts";
import { lazy } from "./environment.ts";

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
  const time = timeTool((place, signal) => weather.locate(place, signal));
  const tools = [...weatherTools(weather), time, calculator, randomNumber, readPage];
  return Object.fromEntries(tools.map((tool) => [tool.name, tool])) as BuiltInTools;
});
