import { z } from "zod";
import { HOUR } from "../../../agent/durations.ts";
import { isTimeZone } from "../clock.ts";
import { ProviderError, type AirQuality, type Conditions, type Current } from "../data.ts";
import type { Day, Hour, Reading, Timeline } from "../data.ts";
import { SCALES, type Scale } from "../units.ts";

/** A reply's data, with the zone that Open-Meteo found for the coordinates. */
export type Zoned<Data> = Omit<Data, "place" | "credits"> & { timeZone: string };

export const POLLUTANTS = { pm2_5: "PM2.5", pm10: "PM10", ozone: "ozone", nitrogen_dioxide: "NO2" };
export const PLANTS = ["alder", "birch", "grass", "mugwort", "olive", "ragweed"];

const unitsSchema = z.record(z.string(), z.string()).default({});
/** Cells are checked as they are read: a schema for each of many thousands would stall the process. */
const columns = (time: z.ZodType<string>): z.ZodType<{ time: string[] } & Record<string, unknown[]>> =>
  z.object({ time: z.array(time) }).catchall(z.instanceof(Array));
const localTime = z.iso.datetime({ local: true });

const replySchema = z.object({
  timezone: z.string().refine(isTimeZone),
  utc_offset_seconds: z.number(),
  current: z.looseObject({ time: localTime }).optional(),
  hourly: columns(localTime).default({ time: [] }),
  daily: columns(z.iso.date()).default({ time: [] }),
  current_units: unitsSchema,
  hourly_units: unitsSchema,
  daily_units: unitsSchema,
});
type Reply = z.infer<typeof replySchema>;

/** Gives a variable's metric value. A variable that the reply lacks is no data. */
type Row = (variable: string) => Reading;

/** A reply names its units, and those count, not the ones that were asked for. */
function metric(value: unknown, variable: string, unit: string | undefined): Reading {
  if (typeof value !== "number") return null;
  const { temperature, speed, rain, snow } = SCALES.imperial;
  let scale: Scale | undefined;
  if (unit === "°F") scale = temperature;
  else if (unit === "mp/h") scale = speed;
  else if (unit === "inch") scale = variable.startsWith("snow") ? snow : rain;
  return scale ? scale.toMetric(value) : value;
}

function row(reply: Reply, block: "hourly" | "daily", index: number): Row {
  const units = reply[`${block}_units`];
  return (variable) => metric(reply[block][variable]?.[index], variable, units[variable]);
}

/** All of a reply's times have one offset, even past a clock change, so they are only right as instants. */
function instant(reply: Reply, time: string): number {
  return Date.parse(`${time}Z`) - reply.utc_offset_seconds * 1000;
}

function conditions(values: Row, sums: Row): Conditions {
  return {
    code: values("weather_code"),
    temperature: values("temperature_2m"),
    feelsLike: values("apparent_temperature"),
    wind: values("wind_speed_10m"),
    precipitation: sums("precipitation"),
    gusts: sums("wind_gusts_10m"),
  };
}

function hours(reply: Reply): Hour[] {
  return reply.hourly.time.map((time, index) => {
    const values = row(reply, "hourly", index);
    // Sums and gusts are stamped with the end of their hour.
    const sums = row(reply, "hourly", index + 1);
    const isDay = values("is_day");
    return {
      at: instant(reply, time),
      ...conditions(values, sums),
      chance: sums("precipitation_probability"),
      snow: sums("snowfall"),
      isDay: isDay === null ? null : isDay === 1,
    };
  });
}

function days(reply: Reply): Day[] {
  return reply.daily.time.map((date, index) => {
    const values = row(reply, "daily", index);
    const [sunrise = NaN, sunset = NaN] = ["sunrise", "sunset"].map((name) =>
      reply.daily[name] ? instant(reply, String(reply.daily[name][index])) : NaN,
    );
    // In polar day and night the two are placeholders, a whole day or nothing apart.
    const sunMoves = sunset > sunrise && sunset - sunrise < 24 * HOUR;
    return {
      date,
      code: values("weather_code"),
      low: values("temperature_2m_min"),
      high: values("temperature_2m_max"),
      precipitation: values("precipitation_sum"),
      chance: values("precipitation_probability_max"),
      snow: values("snowfall_sum"),
      gusts: values("wind_gusts_10m_max"),
      uv: values("uv_index_max"),
      sunrise: sunMoves ? sunrise : null,
      sunset: sunMoves ? sunset : null,
    };
  });
}

function noData(): never {
  throw new ProviderError("No weather data: Open-Meteo has none for that place and time.");
}

function now(reply: Reply): { at: number; values: Row } {
  const current = reply.current ?? noData();
  return {
    at: instant(reply, current.time),
    values: (variable) => metric(current[variable], variable, reply.current_units[variable]),
  };
}

export function readCurrent(json: unknown): Zoned<Current> {
  const reply = replySchema.parse(json);
  const { at, values } = now(reply);
  const read = conditions(values, values);
  if (Object.values(read).every((reading) => reading === null)) noData();
  return {
    ...read,
    at,
    timeZone: reply.timezone,
    humidity: values("relative_humidity_2m"),
    dewPoint: values("dew_point_2m"),
    windFrom: values("wind_direction_10m"),
    today: days(reply)[0],
  };
}

export function readTimeline(json: unknown): Zoned<Timeline> {
  const reply = replySchema.parse(json);
  const timeline = { timeZone: reply.timezone, days: days(reply), hours: hours(reply) };
  const hasData = (day: Day): boolean => (day.high ?? day.low ?? day.code ?? day.precipitation) !== null;
  return timeline.days.some(hasData) ? timeline : noData();
}

export function readAirQuality(json: unknown): Zoned<AirQuality> {
  const reply = replySchema.parse(json);
  const { at, values } = now(reply);
  return {
    at,
    timeZone: reply.timezone,
    usIndex: values("us_aqi"),
    europeanIndex: values("european_aqi"),
    pollutants: Object.fromEntries(Object.entries(POLLUTANTS).map(([variable, name]) => [name, values(variable)])),
    pollen: Object.fromEntries(PLANTS.map((plant) => [plant, values(`${plant}_pollen`)])),
  };
}

const townSchema = z.object({
  name: z.string(),
  latitude: z.number(),
  longitude: z.number(),
  timezone: z.string(),
  feature_code: z.string().optional(),
  population: z.number().default(0),
  country: z.string().optional(),
  country_code: z.string().optional(),
  admin1: z.string().optional(),
  admin2: z.string().optional(),
  admin3: z.string().optional(),
  admin4: z.string().optional(),
});
export type Town = z.infer<typeof townSchema>;

const searchSchema = z.object({ results: z.array(townSchema.nullable().catch(null)).default([]) });

/** Leaves out results with no time zone, such as oceans. */
export function readTowns(json: unknown): Town[] {
  return searchSchema.parse(json).results.filter((town) => town !== null);
}
