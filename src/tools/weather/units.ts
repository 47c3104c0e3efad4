import type { RunContext } from "../../agent/context.ts";
import type { Place, Reading } from "./data.ts";

export type Units = NonNullable<RunContext["units"]>;

export const NO_DATA = "no data";

/** One kind of quantity in one unit. Readings are metric until they are shown. */
export class Scale {
  readonly unit: string;
  readonly #digits: number;
  readonly #factor: number;
  readonly #offset: number;

  constructor(unit: string, digits: number, factor = 1, offset = 0) {
    this.unit = unit;
    this.#digits = digits;
    this.#factor = factor;
    this.#offset = offset;
  }

  fromMetric(value: number): number {
    return value * this.#factor + this.#offset;
  }

  toMetric(value: number): number {
    return (value - this.#offset) / this.#factor;
  }

  /** The number alone. Going through `Number` drops trailing zeros and the sign of -0. */
  figure(value: number, digits = this.#digits): string {
    return String(Number(this.fromMetric(value).toFixed(digits)));
  }

  show(reading: Reading, digits?: number): string {
    if (reading === null) return NO_DATA;
    const figure = this.figure(reading, digits);
    // A trace of rain is not none.
    const trace = figure === "0" && reading > 0 && this.#digits > 0;
    return `${trace ? `under ${10 ** -this.#digits}` : figure}${/^[°%]/.test(this.unit) ? "" : " "}${this.unit}`;
  }

  range(low: Reading, high: Reading): string {
    if (low === null || high === null) return `low ${this.show(low)}, high ${this.show(high)}`;
    return this.figure(low) === this.figure(high) ? this.show(high) : `${this.figure(low)} to ${this.show(high)}`;
  }
}

export type Scales = Record<"temperature" | "speed" | "rain" | "snow", Scale>;

export const PERCENT = new Scale("%", 0);

export const SCALES: Record<Units, Scales> = {
  metric: {
    temperature: new Scale("°C", 0),
    speed: new Scale("km/h", 0),
    rain: new Scale("mm", 1),
    snow: new Scale("cm", 1),
  },
  imperial: {
    temperature: new Scale("°F", 0, 1.8, 32),
    speed: new Scale("mph", 0, 1 / 1.609344),
    rain: new Scale("in", 2, 1 / 25.4),
    snow: new Scale("in", 1, 1 / 2.54),
  },
};

const FAHRENHEIT_COUNTRIES = new Set("US PR GU VI AS MP BS BZ KY PW FM MH LR".split(" "));

/** Coordinates come with a time zone but no country. */
const US_ZONES =
  /^(America\/(New_York|Detroit|Chicago|Menominee|Denver|Boise|Phoenix|Los_Angeles|Anchorage|Juneau|Sitka|Metlakatla|Yakutat|Nome|Adak|Puerto_Rico|(Indiana|Kentucky|North_Dakota)\/.+)|Pacific\/(Honolulu|Guam))$/;

/** The units asked for, else the place's own. */
export function scalesFor({ countryCode, timeZone }: Place, units: Units | undefined): Scales {
  const imperial = countryCode ? FAHRENHEIT_COUNTRIES.has(countryCode) : US_ZONES.test(timeZone);
  return SCALES[units ?? (imperial ? "imperial" : "metric")];
}
