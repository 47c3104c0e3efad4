import type { Credit } from "../../../agent/tool.ts";
import { DAY, HOUR } from "../../../agent/durations.ts";
import type { AirQuality, Coordinates, Current, Timeline } from "../data.ts";
import type { WeatherSettings } from "../settings.ts";
import { PLANTS, POLLUTANTS, readAirQuality, readCurrent, readTimeline, readTowns } from "./open-meteo-replies.ts";
import type { Town, Zoned } from "./open-meteo-replies.ts";
import { Provider, type Lookup } from "./provider.ts";

export const OPEN_METEO: Credit = { text: "Weather data by Open-Meteo.com", url: "https://open-meteo.com/" };
export const CAMS: Credit = { text: "Air quality from CAMS", url: "https://atmosphere.copernicus.eu/" };

/** Current weather moves in these steps, and every place's midnight falls on one. */
const QUARTER_HOUR = HOUR / 4;

const CONDITIONS = "weather_code,temperature_2m,apparent_temperature,precipitation,wind_speed_10m,wind_gusts_10m";
const RANGE = "temperature_2m_max,temperature_2m_min";
const PAST_DAY = `${RANGE},weather_code,precipitation_sum,snowfall_sum,wind_gusts_10m_max`;

const CURRENT = {
  current: `${CONDITIONS},relative_humidity_2m,dew_point_2m,wind_direction_10m`,
  daily: `${RANGE},precipitation_probability_max`,
  forecast_days: 1,
};
const FORECAST = {
  hourly: `${CONDITIONS},precipitation_probability,snowfall,is_day`,
  daily: `${PAST_DAY},precipitation_probability_max,uv_index_max,sunrise,sunset`,
};
const AIR = {
  current: ["us_aqi", "european_aqi", ...Object.keys(POLLUTANTS), ...PLANTS.map((plant) => `${plant}_pollen`)].join(),
};

const HOSTS = { forecast: "api", archive: "archive-api", "air-quality": "air-quality-api", search: "geocoding-api" };
type Endpoint = keyof typeof HOSTS;

export function originOf(endpoint: Endpoint, { openMeteoUrl, geocodingUrl, openMeteoKey }: WeatherSettings): string {
  const own = endpoint === "search" ? geocodingUrl : openMeteoUrl;
  return own ?? `https://${openMeteoKey ? "customer-" : ""}${HOSTS[endpoint]}.open-meteo.com`;
}

export interface PastRange {
  start: string;
  end: string;
  hourly: boolean;
  /** The archive lags by some days, which the forecast endpoint covers. */
  recent: boolean;
}

/** Open-Meteo's endpoints. All are asked in metric, so that one cached reply serves both kinds of units. */
export class OpenMeteo {
  readonly #settings: WeatherSettings;
  readonly #provider: Provider;

  constructor(settings: WeatherSettings) {
    const { openMeteoKey: apikey, timeoutMs } = settings;
    this.#settings = settings;
    this.#provider = new Provider("Open-Meteo", apikey ? { apikey } : {}, timeoutMs);
  }

  search(name: string, count: number, signal?: AbortSignal): Promise<Town[]> {
    return this.#get("search", { name, count }, DAY, readTowns, signal);
  }

  current(where: Coordinates, signal?: AbortSignal): Promise<Zoned<Current>> {
    return this.#get("forecast", { ...point(where), ...CURRENT }, QUARTER_HOUR, readCurrent, signal);
  }

  /** At least `days` days. Only two lengths are ever asked for, so that most questions share a reply. */
  forecast(where: Coordinates, days: number, signal?: AbortSignal): Promise<Zoned<Timeline>> {
    const query = { ...point(where), ...FORECAST, forecast_days: days <= 7 ? 8 : 16 };
    return this.#get("forecast", query, QUARTER_HOUR, readTimeline, signal);
  }

  past(where: Coordinates, { start, end, hourly, recent }: PastRange, signal?: AbortSignal): Promise<Zoned<Timeline>> {
    const query = {
      ...point(where),
      start_date: start,
      end_date: end,
      daily: PAST_DAY,
      ...(hourly && { hourly: "temperature_2m,precipitation" }),
    };
    return this.#get(recent ? "forecast" : "archive", query, recent ? QUARTER_HOUR : DAY, readTimeline, signal);
  }

  airQuality(where: Coordinates, signal?: AbortSignal): Promise<Zoned<AirQuality>> {
    return this.#get("air-quality", { ...point(where), ...AIR }, HOUR, readAirQuality, signal);
  }

  #get<Value>(
    endpoint: Endpoint,
    query: Lookup<Value>["query"],
    periodMs: number,
    read: Lookup<Value>["read"],
    signal: AbortSignal | undefined,
  ): Promise<Value> {
    const origin = originOf(endpoint, this.#settings);
    return this.#provider.get({ origin, path: `/v1/${endpoint}`, query, periodMs, read }, signal);
  }
}

function point({ latitude, longitude }: Coordinates): Record<string, string> {
  return { latitude: latitude.toFixed(3), longitude: longitude.toFixed(3), timezone: "auto" };
}
