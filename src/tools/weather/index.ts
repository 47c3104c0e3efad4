export { WeatherError } from "./data.ts";
export { currentReport, forecastReport } from "./reports.ts";
export { createWeather, MOST_FORECAST_DAYS, type Weather } from "./service.ts";
export type { WeatherSettings } from "./settings.ts";
export { findSpells, WATCH_CONDITIONS } from "./spells.ts";
export { weatherTools } from "./tools.ts";
