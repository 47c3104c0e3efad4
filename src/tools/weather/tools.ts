import { z } from "zod";
import { tool, type Tool, type ToolContext } from "../../agent/tool.ts";
import { onlyArguments } from "../arguments.ts";
import { suggestActivity } from "./activities.ts";
import { drawChart } from "./chart/index.ts";
import { WeatherError, type Current, type Timeline } from "./data.ts";
import { namedPlace } from "./places.ts";
import { comingHours, outlook, outlookFrom, placeAsked, type Question } from "./question.ts";
import { MOST_FORECAST_DAYS, type Weather, type Where } from "./service.ts";
import { airSummary, currentSummary, forecastSummary, historySummary } from "./summaries.ts";
import { scalesFor, type Scales } from "./units.ts";

const place = z.string().optional();
const units = z.enum(["metric", "imperial"]).optional();
// A schema's date format or pattern would cost more tokens than the whole tool, so the service checks dates.
const date = z.string().describe("YYYY-MM-DD");

/** The five weather tools. Their descriptions are in every prompt, so each word counts. */
export function weatherTools(weather: Weather): Tool[] {
  return [
    tool({
      name: "get_current_weather",
      description: "Weather now. In weather tools, omit place for the asker's home, and units unless asked.",
      parameters: onlyArguments({ place, latitude: z.number().optional(), longitude: z.number().optional(), units }),
      async execute(input, call) {
        const now = await weather.current(placeOrPoint(input, call), call.signal);
        return currentSummary(now, present(now, input, call));
      },
    }),
    tool({
      name: "get_forecast",
      description: "Forecast with a chart: days from today, or one date by the hour.",
      parameters: onlyArguments({
        place,
        days: z.int().min(1).max(MOST_FORECAST_DAYS).optional(),
        date: date.optional(),
        units,
      }),
      async execute(input, call) {
        const asked = placeAsked(input, call.context);
        const forecast = input.date
          ? await outlookFrom(weather, asked, input.date, input.days ?? 1, call.signal)
          : await outlook(weather, asked, input.days ?? 7, call.signal);
        return forecastSummary(forecast, await presentWithChart(forecast, input, call));
      },
    }),
    tool({
      name: "get_air_quality",
      description: "Air quality and pollen now.",
      parameters: onlyArguments({ place }),
      async execute(input, call) {
        const air = await weather.airQuality(placeAsked(input, call.context), call.signal);
        for (const source of air.credits) call.credit(source);
        return airSummary(air);
      },
    }),
    tool({
      name: "get_weather_history",
      description: "Past weather with a chart.",
      parameters: onlyArguments({ place, start_date: date, end_date: z.string().optional(), units }),
      async execute(input, call) {
        const { start_date: start, end_date: end } = input;
        const past = await weather.history(placeAsked(input, call.context), start, end || start, call.signal);
        return historySummary(past, await presentWithChart(past, input, call));
      },
    }),
    tool({
      name: "suggest_activity",
      description: "Best coming hours for an outdoor activity, or what to do.",
      parameters: onlyArguments({ place, activity: z.string().optional(), date: date.optional(), units }),
      async execute(input, call) {
        const asked = placeAsked(input, call.context);
        const forecast = input.date
          ? await outlookFrom(weather, asked, input.date, 1, call.signal)
          : await weather.forecast(asked, 2, call.signal);
        const hours = comingHours(forecast).slice(0, 25);
        return suggestActivity(forecast.place, hours, input.activity, present(forecast, input, call));
      },
    }),
  ];
}

/** A name wins, since models fill in coordinates beside it from memory, or with zeros. */
function placeOrPoint(input: Question & { latitude?: number; longitude?: number }, call: ToolContext): Where {
  const { latitude, longitude } = input;
  if (namedPlace(input.place) || !(latitude || longitude)) return placeAsked(input, call.context);
  if (latitude === undefined || longitude === undefined) throw new WeatherError("Give both latitude and longitude.");
  return { latitude, longitude };
}

/** Credits the data's sources, and gives the units to show it in. */
function present(data: Current | Timeline, question: Question, call: ToolContext): Scales {
  for (const source of data.credits) call.credit(source);
  return scalesFor(data.place, question.units ?? call.context.units);
}

async function presentWithChart(timeline: Timeline, question: Question, call: ToolContext): Promise<Scales> {
  const scales = present(timeline, question, call);
  const chart = await drawChart(timeline, scales);
  if (chart) call.attach(chart);
  return scales;
}
