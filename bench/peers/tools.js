// The peers' instructions and tools. Names, descriptions and schemas are read from a request that Errand made in this
// run, so the fixed prompt is the same for all. They go in as JSON Schema, which spares the peers any validation.
import { readFileSync } from "node:fs";
// A small parser: mathjs, the better-known choice, would cost them about 100 MB and 670 ms at start.
import { Parser } from "expr-eval-fork";

const CURRENT =
  "weather_code,temperature_2m,apparent_temperature,relative_humidity_2m,dew_point_2m,precipitation," +
  "wind_speed_10m,wind_gusts_10m,wind_direction_10m";
const DAILY = "temperature_2m_min,temperature_2m_max,precipitation_probability_max";

/** By the highest WMO code of each kind. */
const CONDITIONS = [
  [0, "clear"],
  [2, "partly cloudy"],
  [3, "overcast"],
  [48, "fog"],
  [57, "drizzle"],
  [67, "rain"],
  [77, "snow"],
  [82, "rain showers"],
  [86, "snow showers"],
  [99, "thunderstorm"],
];

async function get(origin, path, query) {
  const response = await fetch(`${origin}${path}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(`Open-Meteo answered with HTTP ${response.status}.`);
  return response.json();
}

/** The tools that the shared scenarios call. */
const IMPLEMENTED = {
  /**
   * Two requests with `fetch` and no cache. It gives the facts that Errand's tool gives, and not Open-Meteo's whole reply:
   * {"place":"Oslo, Norway","time":"2027-01-02T09:00","conditions":"snow","temperatureC":-3.1,"feelsLikeC":-7.4,
   * "humidity":81,"dewPointC":-5.9,"precipitationMm":0.2,"windKmh":14.2,"gustsKmh":25.6,"windDirection":210,
   * "today":{"lowC":-5,"highC":-1.2,"precipitationChance":60}}
   */
  async get_current_weather({ place }) {
    const { results } = await get(process.env.OPEN_METEO_GEOCODING_URL, "/v1/search", { name: place, count: 1 });
    if (!results?.length) throw new Error(`No place is called ${place}.`);
    const [{ name, country, latitude, longitude }] = results;
    const query = { latitude, longitude, current: CURRENT, daily: DAILY, forecast_days: 1, timezone: "auto" };
    const { current, daily } = await get(process.env.OPEN_METEO_URL, "/v1/forecast", query);
    return {
      place: `${name}, ${country}`,
      time: current.time,
      conditions: CONDITIONS.find(([code]) => current.weather_code <= code)?.[1],
      temperatureC: current.temperature_2m,
      feelsLikeC: current.apparent_temperature,
      humidity: current.relative_humidity_2m,
      dewPointC: current.dew_point_2m,
      precipitationMm: current.precipitation,
      windKmh: current.wind_speed_10m,
      gustsKmh: current.wind_gusts_10m,
      windDirection: current.wind_direction_10m,
      today: {
        lowC: daily.temperature_2m_min[0],
        highC: daily.temperature_2m_max[0],
        precipitationChance: daily.precipitation_probability_max[0],
      },
    };
  },
  /** "Saturday, January 2, 2027 at 9:00 AM in Europe/Oslo" */
  get_current_time: ({ timezone = "UTC" }) =>
    `${new Date().toLocaleString("en-US", { timeZone: timezone, dateStyle: "full", timeStyle: "short" })} in ${timezone}`,
  /** "1234" */
  calculator: ({ expression }) => String(Parser.evaluate(expression)),
};

const prompt = JSON.parse(readFileSync(process.env.PEER_PROMPT, "utf8"));

export const instructions = prompt.instructions;

/** The other tools and the handoffs are offered but never called, so the peers load no code for them. */
export const tools = prompt.tools.map((spec) => ({
  ...spec,
  execute: IMPLEMENTED[spec.name] ?? (() => Promise.reject(new Error(`${spec.name} is not implemented.`))),
}));
