import { LRUCache } from "lru-cache";
import { z } from "zod";
import { DAY } from "../../agent/durations.ts";
import { addDays, daysBetween, wallClock } from "./clock.ts";
import { ProviderError, WeatherError } from "./data.ts";
import type { AirQuality, Coordinates, Current, Place, Timeline } from "./data.ts";
import { findPlace, parseQuery, suggestPlaces, type Search } from "./places.ts";
import type { WeatherSettings } from "./settings.ts";
import { CAMS, OPEN_METEO, OpenMeteo } from "./sources/open-meteo.ts";
import { OpenWeatherMap } from "./sources/open-weather-map.ts";

export const MOST_FORECAST_DAYS = 16;
const FIRST_RECORD = "1940-01-01";
/** Five years. Open-Meteo counts each fortnight as a call, so longer ranges would soon use up the day's allowance. */
const MOST_HISTORY_DAYS = 1827;
const ARCHIVE_LAG_DAYS = 7;

/** A name with an optional region or country, coordinates (as text too), or a place found earlier. */
export type Where = string | Coordinates | Place;

/** The weather service behind the tools, commands and watches. It fails with a `WeatherError`. */
export class Weather {
  readonly #openMeteo: OpenMeteo;
  readonly #fallback: OpenWeatherMap | undefined;
  readonly #places = new LRUCache<string, Place>({ max: 2000, ttl: DAY });

  constructor(settings: WeatherSettings) {
    const key = settings.openWeatherMapKey;
    this.#openMeteo = new OpenMeteo(settings);
    this.#fallback = key ? new OpenWeatherMap(key, settings) : undefined;
  }

  async locate(where: Where, signal?: AbortSignal): Promise<Place> {
    const spot = await this.#resolve(where, signal);
    return isPlace(spot) ? spot : placeAt(spot, await this.#openMeteo.current(spot, signal));
  }

  /** Up to ten places for autocomplete. None when the search fails, since the member can still type a name. */
  async searchPlaces(prefix: string, signal?: AbortSignal): Promise<Place[]> {
    try {
      const query = parseQuery(prefix);
      return typeof query === "string" && query.length > 1 ? await suggestPlaces(query, this.#search(signal)) : [];
    } catch (error) {
      if (error instanceof WeatherError) return [];
      throw error;
    }
  }

  async current(where: Where, signal?: AbortSignal): Promise<Current> {
    let spot = where;
    try {
      spot = await this.#resolve(where, signal);
      const current = await this.#openMeteo.current(spot, signal);
      return { ...current, place: placeAt(spot, current), credits: [OPEN_METEO] };
    } catch (error) {
      if (!this.#fallback || !(error instanceof ProviderError)) throw error;
      const current = await this.#fallback.current(spot, signal).catch((second: unknown) => {
        if (!(second instanceof WeatherError)) throw second;
        throw new ProviderError(`${error.message} ${second.message.replace(/^No weather data: /, "")}`);
      });
      if (isPlace(spot)) return { ...current, place: spot };
      // OpenWeatherMap names no region, so only the coordinates tell which Portland it took.
      const { label, latitude, longitude } = current.place;
      return { ...current, place: { ...current.place, label: `${label} (${latitude}, ${longitude})` } };
    }
  }

  /** `days` days from today. The hours start at the place's last midnight, and may run past the last day. */
  async forecast(where: Where, days = 7, signal?: AbortSignal): Promise<Timeline> {
    if (!Number.isInteger(days) || days < 1 || days > MOST_FORECAST_DAYS)
      throw new WeatherError(`A forecast covers 1 to ${MOST_FORECAST_DAYS} days.`);
    const spot = await this.#resolve(where, signal);
    const forecast = await this.#openMeteo.forecast(spot, days, signal);
    const place = placeAt(spot, forecast);
    return { place, days: forecast.days.slice(0, days), hours: forecast.hours, credits: [OPEN_METEO] };
  }

  async airQuality(where: Where, signal?: AbortSignal): Promise<AirQuality> {
    const spot = await this.#resolve(where, signal);
    const air = await this.#openMeteo.airQuality(spot, signal);
    return { ...air, place: placeAt(spot, air), credits: [OPEN_METEO, CAMS] };
  }

  /** Both dates are included, and an end in the future means today. Up to three days come with their hours. */
  async history(where: Where, since: string, until: string, signal?: AbortSignal): Promise<Timeline> {
    const place = await this.locate(where, signal);
    const today = wallClock(Date.now(), place.timeZone).date;
    const [start, end] = [readDate(since, today), readDate(until, today)];
    if (end < start) throw new WeatherError(`The end date ${end} is before the start date ${start}.`);
    if (start < FIRST_RECORD) throw new WeatherError(`Weather records start on ${FIRST_RECORD}.`);
    if (start > today) throw new WeatherError(`${start} is in the future (today is ${today}). Use the forecast.`);
    const recent = daysBetween(start, today) <= ARCHIVE_LAG_DAYS;
    // The archive ends with today in UTC, which east of Greenwich can be yesterday.
    const newest = recent ? addDays(today, 1) : wallClock(Date.now(), "UTC").date;
    const last = [end, today, newest].sort()[0]!;
    const length = daysBetween(start, last) + 1;
    if (length > MOST_HISTORY_DAYS) throw new WeatherError("Ask for at most 5 years of history at a time.");

    // Hours need a day more at each end: a reply's midnights can be an hour off, and rain is stamped an hour late.
    const hourly = length <= 3;
    const from = hourly && start > FIRST_RECORD ? addDays(start, -1) : start;
    const to = hourly && last < newest ? addDays(last, 1) : last;
    const { days, hours } = await this.#openMeteo.past(place, { start: from, end: to, recent, hourly }, signal);
    const asked = (date: string): boolean => date >= start && date <= last;
    return {
      place,
      days: days.filter((day) => asked(day.date)),
      hours: hours.filter((hour) => asked(wallClock(hour.at, place.timeZone).date)),
      credits: [OPEN_METEO],
    };
  }

  async #resolve(where: Where, signal: AbortSignal | undefined): Promise<Coordinates | Place> {
    const query = typeof where === "string" ? parseQuery(where) : where;
    if (typeof query !== "string") {
      if (Math.abs(query.latitude) <= 90 && Math.abs(query.longitude) <= 180) return query;
      throw new WeatherError("Latitude runs from -90 to 90, and longitude from -180 to 180.");
    }
    const key = query.toLowerCase();
    let place = this.#places.get(key);
    if (!place) this.#places.set(key, (place = await findPlace(query, this.#search(signal))));
    return place;
  }

  #search(signal: AbortSignal | undefined): Search {
    return (name, count) => this.#openMeteo.search(name, count, signal);
  }
}

export function createWeather(settings: WeatherSettings = {}): Weather {
  return new Weather(settings);
}

const dateSchema = z.iso.date();

/** Small models pass on the member's word for a near day, whatever the schema says. */
export function readDate(date: string, today: string): string {
  const near = ["yesterday", "today", "tomorrow"].indexOf(date.toLowerCase());
  if (near >= 0) return addDays(today, near - 1);
  if (dateSchema.safeParse(date).success) return date;
  throw new WeatherError(`"${date.slice(0, 30)}" is not a date. Write it as YYYY-MM-DD.`);
}

function isPlace(where: Where): where is Place {
  return typeof where === "object" && "timeZone" in where;
}

function placeAt(spot: Coordinates | Place, { timeZone }: { timeZone: string }): Place {
  if (isPlace(spot)) return spot;
  const { latitude, longitude } = spot;
  return { label: `${Number(latitude.toFixed(3))}, ${Number(longitude.toFixed(3))}`, latitude, longitude, timeZone };
}
