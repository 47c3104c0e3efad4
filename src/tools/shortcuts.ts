import type { Report, Shortcut } from "../agent/shortcut.ts";
import { calculate } from "./calculator/index.ts";
import { roll } from "./random.ts";
import { currentTime } from "./time.ts";
import { currentReport, forecastReport, type Weather } from "./weather/index.ts";

export type Shortcuts = Record<"weather" | "forecast" | "time" | "calc" | "roll", Shortcut & { tool: string }>;

function line(text: string): Report {
  return { title: "", text, fields: [], credits: [], summary: text };
}

/** A last, small number is the days, unless it is a longitude: one that follows a latitude alone. */
function placeAndDays(text: string): { place: string; days?: number } {
  const words = text.trim().split(/\s+/);
  const place = words.slice(0, -1).join(" ");
  const isDays = /^\d{1,2}$/.test(words.at(-1) ?? "") && !/^[+-]?\d{1,2}(\.\d+)?,?$/.test(place);
  return isDays ? { place, days: Number(words.at(-1)) } : { place: text };
}

/** The commands that need no model, for Discord and the playground. `tool` names the tool whose role limits apply. */
export function createShortcuts(weather: Weather): Shortcuts {
  return {
    weather: {
      name: "weather",
      tool: "get_current_weather",
      usage: "place",
      description: "The weather now",
      run: (place, context, signal) => currentReport(weather, { place: place || undefined }, context, signal),
    },
    forecast: {
      name: "forecast",
      tool: "get_forecast",
      usage: "place [days]",
      description: "The forecast, with a chart",
      run: (text, context, signal) => forecastReport(weather, placeAndDays(text), context, signal),
    },
    time: {
      name: "time",
      tool: "get_current_time",
      usage: "place",
      description: "The time in a place or a time zone",
      run: async (place, context, signal) =>
        line(await currentTime(place || undefined, context, weather.locate.bind(weather), signal)),
    },
    calc: {
      name: "calc",
      tool: "calculator",
      usage: "expression",
      description: "Work out a sum, exactly",
      run: async (expression, _context, signal) => {
        const result = await calculate(expression, signal);
        return line(`${expression} ${result.startsWith("≈") ? "" : "= "}${result}`);
      },
    },
    roll: {
      name: "roll",
      tool: "random_number",
      usage: "[dice]",
      description: "Roll dice, such as 2d6+3",
      run: async (dice) => line(roll(dice)),
    },
  };
}
