import { z } from "zod";

export interface WeatherSettings {
  /** One origin for forecasts, history and air quality, as when Open-Meteo is self-hosted. */
  openMeteoUrl?: string;
  geocodingUrl?: string;
  openMeteoKey?: string;
  openWeatherMapKey?: string;
  openWeatherMapUrl?: string;
  /** How long one look-up may take, its wait in the queue included. 8 seconds unless given. */
  timeoutMs?: number;
}

function origin(example: string): z.ZodOptional<z.ZodURL> {
  const error = `must be an http(s) address with no query, such as ${example}`;
  return z
    .url({ protocol: /^https?$/, error, abort: true })
    .refine((url) => !/[?#]/.test(url), { error })
    .refine((url) => !/\/(v1|data\/2\.5)(\/[a-z-]*)?\/?$/.test(url), {
      error: `must end before the API's own path, as ${example} does`,
    })
    .optional();
}

const key = z.string().trim().regex(/^\S+$/, "must be the key alone, with no spaces").optional();

export const weatherEnvSchema = z.object({
  OPEN_METEO_URL: origin("http://localhost:8080").describe(
    "A self-hosted Open-Meteo: one origin for forecasts, history and air quality. Default: the public hosts.",
  ),
  OPEN_METEO_GEOCODING_URL: origin("https://geocoding-api.open-meteo.com").describe(
    "The origin of Open-Meteo's place search. Default: the public host.",
  ),
  OPEN_METEO_API_KEY: key.describe("The key of a paid Open-Meteo plan. The free service is for non-commercial use."),
  OPENWEATHERMAP_API_KEY: key.describe("Lets OpenWeatherMap give the current weather when Open-Meteo fails."),
  OPENWEATHERMAP_URL: origin("https://api.openweathermap.org").describe(
    "The origin of OpenWeatherMap, for a proxy. Default: the public host.",
  ),
});

export function weatherSettings(env: z.output<typeof weatherEnvSchema>): WeatherSettings {
  return {
    openMeteoUrl: env.OPEN_METEO_URL,
    geocodingUrl: env.OPEN_METEO_GEOCODING_URL,
    openMeteoKey: env.OPEN_METEO_API_KEY,
    openWeatherMapKey: env.OPENWEATHERMAP_API_KEY,
    openWeatherMapUrl: env.OPENWEATHERMAP_URL,
  };
}
