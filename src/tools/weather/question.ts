import type { RunContext } from "../../agent/context.ts";
import { HOUR } from "../../agent/durations.ts";
import { daysBetween, wallClock } from "./clock.ts";
import { WeatherError, type Hour, type Timeline } from "./data.ts";
import { namedPlace } from "./places.ts";
import { MOST_FORECAST_DAYS, readDate, type Weather } from "./service.ts";
import type { Units } from "./units.ts";

export interface Question {
  place?: string;
  units?: Units;
}

/** The place named, else the asker's home. */
export function placeAsked({ place }: Question, { home }: RunContext): string {
  const asked = namedPlace(place) ?? home;
  if (!asked) throw new WeatherError("Which place? None was named, and no home town is set.");
  return asked;
}

/** The hours that are not over yet, the current one first. */
export function comingHours({ hours }: Timeline): Hour[] {
  const now = Date.now();
  return hours.filter((hour) => hour.at + HOUR > now);
}

/** A forecast cut down to what is shown: its days, and for one or two days their coming hours. */
export async function outlook(weather: Weather, place: string, days: number, signal?: AbortSignal): Promise<Timeline> {
  const forecast = await weather.forecast(place, days, signal);
  if (days > 2) return forecast;
  const last = forecast.days.at(-1)!.date;
  // Late in the day, "today" is a question about the night.
  const hours = comingHours(forecast)
    .slice(0, 50)
    .filter((hour, index) => index < 12 || wallClock(hour.at, forecast.place.timeZone).date <= last);
  return { ...forecast, hours };
}

/** The forecast from a date on, as far as it reaches, cut down as `outlook` is. */
export async function outlookFrom(
  weather: Weather,
  where: string,
  typed: string,
  length: number,
  signal?: AbortSignal,
): Promise<Timeline> {
  const place = await weather.locate(where, signal);
  const today = wallClock(Date.now(), place.timeZone).date;
  const date = readDate(typed, today);
  const ahead = daysBetween(today, date);
  if (ahead < 0 || ahead >= MOST_FORECAST_DAYS)
    throw new WeatherError(`No forecast for ${date}: it covers ${MOST_FORECAST_DAYS} days from today, ${today}.`);
  const forecast = await weather.forecast(place, Math.min(ahead + length, MOST_FORECAST_DAYS), signal);
  const days = forecast.days.filter((day) => day.date >= date);
  if (days.length > 2) return { ...forecast, days };
  return { ...forecast, days, hours: days.flatMap((day) => hoursOn(day.date, comingHours(forecast), place.timeZone)) };
}

/** The hours of a date by the place's own clock: 23 or 25 when that changes. */
export function hoursOn(date: string, hours: Hour[], timeZone: string): Hour[] {
  const noon = Date.parse(date) + 12 * HOUR;
  // The first test spares the slower second one for all but the nearest hours.
  return hours.filter(({ at }) => Math.abs(at - noon) <= 26 * HOUR && wallClock(at, timeZone).date === date);
}
