import type { Credit } from "../../agent/tool.ts";
import { HOUR } from "../../agent/durations.ts";
import { timeSpan } from "./clock.ts";
import { hazards, inWords, isThunder } from "./conditions.ts";
import { atLeast, highest, lowest, total, WeatherError, type Hour, type Place, type Reading } from "./data.ts";
import type { Weather, Where } from "./service.ts";
import { scalesFor, type Scales, type Units } from "./units.ts";

export const WATCH_CONDITIONS = ["frost", "rain", "snow", "heat", "wind", "storm", "severe"] as const;
export type WatchCondition = (typeof WATCH_CONDITIONS)[number];

/** A run of hours that meet a condition. Its edges move as the forecast does, so know it again by overlap. */
export interface Spell {
  startsAt: number;
  endsAt: number;
  /** "Frost, down to -3°C, Sat 22:00–Sun 08:00 local time" */
  description: string;
}

export interface SpellQuestion {
  place: Where;
  condition: WatchCondition;
  /** In `units`: a temperature, a gust speed, or a fall in one hour. Storm and severe take none. */
  threshold?: number;
  units?: Units;
}

const LOOK_AHEAD = 48 * HOUR;
/** A lull this short does not make two events of one. */
const LONGEST_LULL = 2 * HOUR;

interface Rule {
  read: (hour: Hour) => Reading;
  /** The default threshold, in metric, and the kind of unit that another is given in. */
  limit?: [number, keyof Scales];
  meets: (reading: number, limit: number, hour: Hour) => boolean;
  describe: (readings: Reading[], scales: Scales, hours: Hour[]) => string;
}

const reaches = (reading: number, limit: number): boolean => reading > 0 && reading >= limit;

const RULES: Record<WatchCondition, Rule> = {
  frost: {
    read: (hour) => hour.temperature,
    limit: [0, "temperature"],
    meets: (reading, limit) => reading <= limit,
    describe: (readings, { temperature }) =>
      `${lowest(readings)! <= 0 ? "Frost" : "Cold"}, down to ${temperature.show(lowest(readings))}`,
  },
  heat: {
    read: (hour) => hour.temperature,
    limit: [30, "temperature"],
    meets: atLeast,
    describe: (readings, { temperature }) => `Heat, up to ${temperature.show(highest(readings))}`,
  },
  rain: {
    // Precipitation counts melted snow too, at 10 mm for 7 cm.
    read: ({ precipitation, snow }) => precipitation && Math.max(0, precipitation - (snow ?? 0) / 0.7),
    limit: [0.2, "rain"],
    meets: reaches,
    describe: (readings, { rain }) => `Rain, ${rain.show(total(readings))} in all`,
  },
  snow: {
    read: (hour) => hour.snow,
    limit: [0.1, "snow"],
    meets: reaches,
    describe: (readings, { snow }) => `Snow, ${snow.show(total(readings))} in all`,
  },
  wind: {
    read: (hour) => hour.gusts ?? hour.wind,
    limit: [60, "speed"],
    meets: reaches,
    describe: (readings, { speed }) => `Wind, gusts up to ${speed.show(highest(readings))}`,
  },
  storm: {
    read: (hour) => hour.code,
    meets: (code, _, { gusts }) => isThunder(code) || atLeast(gusts, 89),
    describe: (codes, { speed }, hours) =>
      `Storm (${isThunder(highest(codes)) ? inWords(highest(codes)) : `gusts up to ${speed.show(highest(hours.map((hour) => hour.gusts)))}`})`,
  },
  severe: {
    read: (hour) => hour.code ?? hour.temperature,
    meets: (_, __, hour) => hazards(hour).length > 0,
    describe: (_, __, hours) => `Severe weather (${[...new Set(hours.flatMap(hazards))].join(", ")})`,
  },
};

/** The spells that are under way or start within 48 hours. Without data it fails, so that none never means unknown. */
export async function findSpells(
  weather: Weather,
  { place: where, condition, threshold, units }: SpellQuestion,
  signal?: AbortSignal,
): Promise<{ place: Place; spells: Spell[]; credits: Credit[]; unit?: string }> {
  const { place, hours, credits } = await weather.forecast(where, 7, signal);
  const scales = scalesFor(place, units);
  const { read, meets, describe, limit: [usual, kind] = [0] } = RULES[condition];
  const limit = threshold !== undefined && kind ? scales[kind].toMetric(threshold) : usual;
  const now = Date.now();
  const isSoon = (from: Hour, to = from): boolean => to.at + HOUR > now && from.at < now + LOOK_AHEAD;
  if (!hours.some((hour) => isSoon(hour) && read(hour) !== null))
    throw new WeatherError(`No weather data on ${condition} for ${place.label}.`);

  const runs: Hour[][] = [];
  for (const hour of hours) {
    const reading = read(hour);
    if (reading === null || !meets(reading, limit, hour)) continue;
    const run = runs.at(-1);
    if (run && hour.at - run.at(-1)!.at <= HOUR + LONGEST_LULL) run.push(hour);
    else runs.push([hour]);
  }
  const spells = runs
    .filter((run) => isSoon(run[0]!, run.at(-1)))
    .map((run) => {
      const [startsAt, endsAt] = [run[0]!.at, run.at(-1)!.at + HOUR];
      const when = timeSpan(startsAt, endsAt, place.timeZone);
      return { startsAt, endsAt, description: `${describe(run.map(read), scales, run)}, ${when} local time` };
    });
  return { place, spells, credits, unit: kind && scales[kind].unit };
}
