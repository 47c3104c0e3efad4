import { z } from "zod";
import type { Credit } from "../../../agent/tool.ts";
import { HOUR } from "../../../agent/durations.ts";
import type { Coordinates, Current } from "../data.ts";
import type { WeatherSettings } from "../settings.ts";
import { Provider } from "./provider.ts";

const CREDIT: Credit = { text: "Weather data by OpenWeather", url: "https://openweathermap.org/" };

const reading = z.number().nullable().default(null);
/** Absent when nothing falls. */
const fall = z.object({ "1h": reading }).default({ "1h": 0 });

const replySchema = z.object({
  coord: z.object({ lat: z.number(), lon: z.number() }),
  weather: z.array(z.object({ id: z.number(), description: z.string() })).default([]),
  main: z.object({ temp: z.number(), feels_like: reading, humidity: reading }),
  wind: z.object({ speed: reading, deg: reading, gust: reading }).prefault({}),
  rain: fall,
  snow: fall,
  dt: z.number(),
  timezone: z.number(),
  name: z.string().default(""),
  sys: z.object({ country: z.string().optional() }).default({}),
});

/** OpenWeatherMap's current weather: the second opinion when Open-Meteo fails. */
export class OpenWeatherMap {
  readonly #origin: string;
  readonly #provider: Provider;

  constructor(appid: string, { openWeatherMapUrl, timeoutMs }: WeatherSettings) {
    this.#origin = openWeatherMapUrl ?? "https://api.openweathermap.org";
    this.#provider = new Provider("OpenWeatherMap", { appid }, timeoutMs);
  }

  current(where: Coordinates | string, signal?: AbortSignal): Promise<Current> {
    const query: Record<string, string | number> =
      typeof where === "string" ? { q: where } : { lat: where.latitude, lon: where.longitude };
    const lookup = { origin: this.#origin, path: "/data/2.5/weather", query, periodMs: HOUR / 6, read };
    return this.#provider.get(lookup, signal);
  }
}

const celsius = (kelvin: number | null): number | null => (kelvin === null ? null : kelvin - 273.15);
const kmh = (metresASecond: number | null): number | null => (metresASecond === null ? null : metresASecond * 3.6);

function read(json: unknown): Current {
  const { coord, weather, main, wind, rain, snow, dt, timezone, name, sys } = replySchema.parse(json);
  const [sky] = weather;
  return {
    place: {
      label: [name || "Unnamed place", sys.country].filter(Boolean).join(", "),
      latitude: coord.lat,
      longitude: coord.lon,
      timeZone: `${timezone < 0 ? "-" : "+"}${new Date(Math.abs(timezone) * 1000).toISOString().slice(11, 16)}`,
      countryCode: sys.country,
    },
    credits: [CREDIT],
    at: dt * 1000,
    code: sky ? severeCode(sky.id) : null,
    description: sky?.description,
    temperature: celsius(main.temp),
    feelsLike: celsius(main.feels_like),
    humidity: main.humidity,
    dewPoint: null,
    precipitation: rain["1h"] === null || snow["1h"] === null ? null : rain["1h"] + snow["1h"],
    wind: kmh(wind.speed),
    gusts: kmh(wind.gust),
    windFrom: wind.deg,
  };
}

/** The nearest WMO code for OpenWeatherMap's dangerous conditions. The others need only their words. */
function severeCode(id: number): number | null {
  if (id < 300 || id === 771 || id === 781) return 95;
  return { 502: 65, 503: 65, 504: 65, 511: 66, 522: 82, 602: 75, 622: 86 }[id] ?? null;
}
