import type { Credit } from "../../agent/tool.ts";

/** A failure whose message is fit to show to a member or a model. */
export class WeatherError extends Error {}

/** The provider failed, not the question, so another provider may do better. */
export class ProviderError extends WeatherError {}

/** °C, km/h, mm (cm for snow), percent or degrees. Null is "no data", never zero. */
export type Reading = number | null;

export interface Coordinates {
  latitude: number;
  longitude: number;
}

export interface Place extends Coordinates {
  /** Such as "Portland, Maine, United States". `locate` takes it back. */
  label: string;
  timeZone: string;
  countryCode?: string;
  /** The label of another sizeable place that the query may have meant. */
  namesake?: string;
}

export interface Conditions {
  /** A WMO weather code. */
  code: Reading;
  temperature: Reading;
  feelsLike: Reading;
  precipitation: Reading;
  wind: Reading;
  gusts: Reading;
}

/** The hour that starts at `at`, in epoch milliseconds. */
export interface Hour extends Conditions {
  at: number;
  chance: Reading;
  snow: Reading;
  isDay: boolean | null;
}

export interface Day {
  /** YYYY-MM-DD at the place. */
  date: string;
  code: Reading;
  low: Reading;
  high: Reading;
  precipitation: Reading;
  chance: Reading;
  snow: Reading;
  gusts: Reading;
  uv: Reading;
  sunrise: number | null;
  sunset: number | null;
}

interface Sourced {
  place: Place;
  credits: Credit[];
}

export interface Current extends Conditions, Sourced {
  at: number;
  /** The provider's own words, where it has no WMO code. */
  description?: string;
  humidity: Reading;
  dewPoint: Reading;
  windFrom: Reading;
  today?: Day;
}

/** A forecast, or a stretch of the past. */
export interface Timeline extends Sourced {
  days: Day[];
  hours: Hour[];
}

export interface AirQuality extends Sourced {
  at: number;
  usIndex: Reading;
  europeanIndex: Reading;
  /** µg/m³ by name. */
  pollutants: Record<string, Reading>;
  /** Grains/m³ by plant. */
  pollen: Record<string, Reading>;
}

function overKnown(combine: (known: number[]) => number): (readings: Reading[]) => Reading {
  return (readings) => {
    const known = readings.filter((reading) => reading !== null);
    return known.length > 0 ? combine(known) : null;
  };
}

const add = (known: number[]): number => known.reduce((sum, value) => sum + value, 0);

export const highest = overKnown((known) => Math.max(...known));
export const lowest = overKnown((known) => Math.min(...known));
export const total = overKnown(add);
export const mean = overKnown((known) => add(known) / known.length);

/** False without data, where `null >= 0` would be true. */
export const atLeast = (reading: Reading, limit: number): boolean => reading !== null && reading >= limit;
export const atMost = (reading: Reading, limit: number): boolean => reading !== null && reading <= limit;
