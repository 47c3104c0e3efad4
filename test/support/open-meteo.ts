/** A stand-in on loopback for Open-Meteo and OpenWeatherMap. Its places are real; its weather is made up. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { weatherAt, type Values } from "./open-meteo/climate.ts";
import { openWeatherMapReply, Refusal, searchReply, weatherReply, type World } from "./open-meteo/replies.ts";
import { townNamed, townNear } from "./open-meteo/towns.ts";

const ENDPOINTS = {
  "/v1/search": "search",
  "/v1/forecast": "forecast",
  "/v1/archive": "archive",
  "/v1/air-quality": "air-quality",
  "/data/2.5/weather": "openweathermap",
} as const;
export type Endpoint = (typeof ENDPOINTS)[keyof typeof ENDPOINTS];

export interface OpenMeteoOptions {
  /** How long each reply takes. */
  delayMs?: number;
  /** Open-Meteo refuses requests beyond this many at once. 5 unless given. */
  mostConcurrent?: number;
  /** When given, Open-Meteo's endpoints want it as `apikey`. */
  apiKey?: string;
  /** When given, the only `appid` that OpenWeatherMap takes. Otherwise it takes any. */
  openWeatherMapKey?: string;
  now?: () => number;
}

export interface Canned {
  /** Every Open-Meteo endpoint, but not OpenWeatherMap, unless given. */
  endpoint?: Endpoint;
  status?: number;
  /** For this many requests. Until `reset` unless given. */
  times?: number;
}

/** Values by Open-Meteo's hourly names, for all time or for the hour that starts at `at`. Daily values follow. */
export type Override = Values | ((at: number) => Values | undefined);

export const FROST: Values = { temperature_2m: -4, apparent_temperature: -8 };
export const STORM: Values = {
  weather_code: 95,
  precipitation: 12,
  precipitation_probability: 95,
  snowfall: 0,
  wind_speed_10m: 55,
  wind_gusts_10m: 96,
};
/** Meets no watch's condition. */
export const FAIR: Values = {
  weather_code: 1,
  temperature_2m: 20,
  apparent_temperature: 20,
  precipitation: 0,
  precipitation_probability: 0,
  snowfall: 0,
  wind_speed_10m: 8,
  wind_gusts_10m: 14,
};

export async function startOpenMeteo(options: OpenMeteoOptions = {}) {
  const requests: { endpoint: Endpoint | undefined; path: string; query: Record<string, string>; status?: number }[] =
    [];
  const overrides = new Map<number, Override>();
  let canned: (Canned & { body: string | Uint8Array; times: number })[] = [];
  let gate: Promise<void> | undefined;
  let open = 0;
  let mostOpen = 0;

  function answer(endpoint: Endpoint | undefined, query: URLSearchParams, crowded: boolean) {
    if (!endpoint) throw new Refusal("Not Found", 404);
    const now = (options.now ?? Date.now)();
    const at: World["at"] = (latitude, longitude, instant) => {
      const override = overrides.size > 0 ? overrides.get(townNear(latitude, longitude, 0.3)?.id ?? 0) : undefined;
      const values = weatherAt(latitude, longitude, instant);
      return Object.assign(values, typeof override === "function" ? override(instant) : override);
    };
    if (endpoint === "openweathermap") {
      const key = query.get("appid");
      if (!key || key !== (options.openWeatherMapKey ?? key)) throw new Refusal("Invalid API key.", 401);
      return openWeatherMapReply(query, { now, at });
    }
    if (crowded) throw new Refusal("Too many concurrent requests", 429);
    if (options.apiKey && query.get("apikey") !== options.apiKey) throw new Refusal("The supplied API key is invalid.");
    return endpoint === "search" ? searchReply(query) : weatherReply(endpoint, query, { now, at });
  }

  async function reply(endpoint: Endpoint | undefined, query: URLSearchParams): Promise<[number, string | Uint8Array]> {
    const counts = endpoint !== "openweathermap";
    if (counts) mostOpen = Math.max(mostOpen, ++open);
    const crowded = open > (options.mostConcurrent ?? 5);
    if (options.delayMs) await sleep(options.delayMs);
    if (counts) {
      await gate;
      open--;
    }
    const ready = canned.findLast((it) => it.times > 0 && (it.endpoint ? it.endpoint === endpoint : counts));
    if (ready) {
      ready.times--;
      return [ready.status ?? 200, ready.body];
    }
    try {
      return [200, JSON.stringify(answer(endpoint, query, crowded))];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return [error.status, complaint(endpoint, error.status, error.message)];
    }
  }

  const server = createServer((request, response) => {
    const { pathname: path, searchParams } = new URL(request.url!, "http://127.0.0.1");
    const endpoint = request.method === "GET" ? ENDPOINTS[path as keyof typeof ENDPOINTS] : undefined;
    const seen: (typeof requests)[number] = { endpoint, path, query: Object.fromEntries(searchParams) };
    requests.push(seen);
    void reply(endpoint, searchParams).then(([status, body]) => {
      seen.status = status;
      response.writeHead(status, { "content-type": "application/json; charset=utf-8" }).end(body);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  /** Answers with these bytes, such as a recording, whatever is asked. */
  function serve(body: string | Uint8Array, how: Canned = {}) {
    canned.push({ times: Infinity, ...how, body });
  }

  return {
    url,
    requests,
    /** For `createWeather`. */
    settings: { openMeteoUrl: url, geocodingUrl: url, openWeatherMapUrl: url },
    /** For a bot's process. */
    env: { OPEN_METEO_URL: url, OPEN_METEO_GEOCODING_URL: url, OPENWEATHERMAP_URL: url },
    /** The most requests that Open-Meteo had open at once. */
    get mostOpen() {
      return mostOpen;
    },
    /** `override("Leeds", FROST)`, or `override("Portland, Maine", (at) => (at > dusk ? STORM : FAIR))`. */
    override(place: string, values: Override) {
      const town = townNamed(place);
      if (!town) throw new Error(`The weather stand-in has no town called ${place}.`);
      overrides.set(town.id, values);
    },
    serve,
    fail({ reason = "The service is overloaded", status = 503, ...how }: Canned & { reason?: string } = {}) {
      serve(complaint(how.endpoint, status, reason), { status, ...how });
    },
    /** Open-Meteo answers nothing until the function that this returns is called. */
    hold() {
      const { promise, resolve } = Promise.withResolvers<void>();
      gate = promise;
      return () => resolve();
    },
    /** Forgets requests, overrides, failures and canned replies. */
    reset() {
      requests.length = mostOpen = 0;
      overrides.clear();
      canned = [];
      gate = undefined;
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

function complaint(endpoint: Endpoint | undefined, status: number, reason: string) {
  return JSON.stringify(endpoint === "openweathermap" ? { cod: status, message: reason } : { error: true, reason });
}
