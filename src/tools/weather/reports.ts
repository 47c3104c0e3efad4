import type { RunContext } from "../../agent/context.ts";
import type { Report } from "../../agent/shortcut.ts";
import { drawChart } from "./chart/index.ts";
import { dayAndTime, shortDate } from "./clock.ts";
import { hazards, inWords, windInWords } from "./conditions.ts";
import type { Place } from "./data.ts";
import { comingHours, outlook, placeAsked, type Question } from "./question.ts";
import type { Weather } from "./service.ts";
import { currentSummary, forecastSummary, hazardsOn, stretchInWords, todayInWords } from "./summaries.ts";
import { PERCENT, scalesFor } from "./units.ts";

const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n");
const otherPlace = ({ namesake }: Place): string | undefined => namesake && `There is also ${namesake}.`;

export async function currentReport(
  weather: Weather,
  question: Question,
  context: RunContext,
  signal?: AbortSignal,
): Promise<Report> {
  const asked = placeAsked(question, context);
  // The chart is an extra: the current weather stands without it, as it must when it comes from the fallback.
  const [now, forecast] = await Promise.all([
    weather.current(asked, signal),
    weather.forecast(asked, 2, signal).catch(() => undefined),
  ]);
  const scales = scalesFor(now.place, question.units ?? context.units);
  const { temperature, rain } = scales;
  const dangers = hazards(now);
  const fields = {
    "Feels like": temperature.show(now.feelsLike),
    Humidity: PERCENT.show(now.humidity),
    "Dew point": temperature.show(now.dewPoint),
    Wind: windInWords(now, scales),
    Precipitation: rain.show(now.precipitation),
    "Local time": dayAndTime(now.at, now.place.timeZone),
  };
  return {
    title: `Weather in ${now.place.label}`,
    text: lines(
      `${sentence(now.description ?? inWords(now.code))}, ${temperature.show(now.temperature)}.`,
      now.today && `Today: ${todayInWords(now.today, scales)}.`,
      dangers.length > 0 && `⚠️ Severe weather: ${dangers.join(", ")}.`,
      otherPlace(now.place),
    ),
    fields: Object.entries(fields).map(([name, value]) => ({ name, value })),
    chart: forecast && (await drawChart({ ...forecast, days: [], hours: comingHours(forecast).slice(0, 24) }, scales)),
    credits: [...new Set([...now.credits, ...(forecast?.credits ?? [])])],
    summary: currentSummary(now, scales),
  };
}

export async function forecastReport(
  weather: Weather,
  question: Question & { days?: number },
  context: RunContext,
  signal?: AbortSignal,
): Promise<Report> {
  const forecast = await outlook(weather, placeAsked(question, context), question.days ?? 7, signal);
  const { place, days, credits } = forecast;
  const scales = scalesFor(place, question.units ?? context.units);
  const warnings = days.map((day) => {
    const dangers = hazardsOn(day, forecast);
    return dangers.length > 0 && `⚠️ ${shortDate(day.date)}: ${dangers.join(", ")}.`;
  });
  return {
    title: `Forecast for ${place.label}`,
    text: lines(days.length === 1 ? "Today." : `The next ${days.length} days.`, ...warnings, otherPlace(place)),
    fields: days.map((day) => ({ name: shortDate(day.date), value: sentence(stretchInWords(day, scales)) })),
    chart: await drawChart(forecast, scales),
    credits,
    summary: forecastSummary(forecast, scales),
  };
}
