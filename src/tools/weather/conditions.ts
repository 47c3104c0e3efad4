import { atLeast, atMost, type Conditions, type Day, type Reading } from "./data.ts";
import { NO_DATA, type Scales } from "./units.ts";

const WMO_WORDS: Record<number, string> = {
  0: "clear",
  1: "mainly clear",
  2: "partly cloudy",
  3: "overcast",
  45: "fog",
  48: "rime fog",
  51: "light drizzle",
  53: "drizzle",
  55: "dense drizzle",
  56: "light freezing drizzle",
  57: "dense freezing drizzle",
  61: "light rain",
  63: "rain",
  65: "heavy rain",
  66: "light freezing rain",
  67: "heavy freezing rain",
  71: "light snow",
  73: "snow",
  75: "heavy snow",
  77: "snow grains",
  80: "light showers",
  81: "showers",
  82: "violent showers",
  85: "light snow showers",
  86: "heavy snow showers",
  95: "thunderstorm",
  // Outside Central Europe, 96 means a strong storm and says nothing of hail.
  96: "strong thunderstorm, hail possible",
  99: "thunderstorm with heavy hail",
};

const SEVERE_CODES = new Set([57, 65, 66, 67, 75, 82, 86, 95, 96, 99]);
const SEVERE = { wind: 62, gusts: 75, heat: 40, cold: -25, dailyRain: 50 };

export function inWords(code: Reading): string {
  return code === null ? NO_DATA : (WMO_WORDS[code] ?? `weather code ${code}`);
}

export const isThunder = (code: Reading): boolean => atLeast(code, 95);

/** What makes the weather severe, in words. Empty when it is not. */
export function hazards({ code, wind, gusts, feelsLike, temperature }: Conditions): string[] {
  const felt = feelsLike ?? temperature;
  return [
    code !== null && SEVERE_CODES.has(code) && inWords(code),
    (atLeast(wind, SEVERE.wind) || atLeast(gusts, SEVERE.gusts)) && "damaging wind",
    atLeast(felt, SEVERE.heat) && "extreme heat",
    atMost(felt, SEVERE.cold) && "extreme cold",
  ].filter((hazard) => hazard !== false);
}

/** A day's hazards, those of its single hours included. */
export function dayHazards(day: Day, hours: Conditions[]): string[] {
  const extremes = [day.high, day.low].map((temperature) => ({ ...day, temperature, feelsLike: null, wind: null }));
  const flood = atLeast(day.precipitation, SEVERE.dailyRain) ? ["very heavy precipitation"] : [];
  return [...new Set([...[...extremes, ...hours].flatMap(hazards), ...flood])];
}

const COMPASS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

/** "12 km/h from SW, gusts 30 km/h" */
export function windInWords(now: Conditions & { windFrom: Reading }, { speed }: Scales): string {
  const from = now.wind && now.windFrom !== null ? ` from ${COMPASS[Math.round(now.windFrom / 45) % 8]}` : "";
  return speed.show(now.wind) + from + (now.gusts === null ? "" : `, gusts ${speed.show(now.gusts)}`);
}
