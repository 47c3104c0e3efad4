export { WeatherError, type AirQuality, type Current, type Place, type Timeline } from "./data.ts";
export { currentReport, forecastReport } from "./reports.ts";
export { createWeather, MOST_FORECAST_DAYS, type Weather } from "./service.ts";
export type { WeatherSettings } from "./settings.ts";
export { findSpells, WATCH_CONDITIONS, type Spell, type WatchCondition } from "./spells.ts";
export { weatherTools } from "./tools.ts";
