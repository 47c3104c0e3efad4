import type { Tool } from "../agent/tool.ts";
import { calculator } from "./calculator/index.ts";
import { randomNumber } from "./random.ts";
import { readPage } from "./read-page.ts";
import { timeTool } from "./time.ts";
import { type Weather, weatherTools } from "./weather/index.ts";

/** The built-in tools that need no store: those that a forecaster needs, and the rest. */
export function standardTools(weather: Weather): { forecasting: Tool[]; general: Tool[] } {
  return {
    forecasting: [...weatherTools(weather), timeTool(weather.locate.bind(weather))],
    general: [calculator, randomNumber, readPage],
  };
}
