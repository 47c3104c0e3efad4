import { DAY, daylightHours, HOUR, OTHER_PLANTS, type Values } from "./climate.ts";
import { searchTowns, townNamed, townNear } from "./towns.ts";

export class Refusal extends Error {
  status: number;
  constructor(reason: string, status = 400) {
    super(reason);
    this.status = status;
  }
}

export interface World {
  now: number;
  at: (latitude: number, longitude: number, at: number) => Values;
}

const WEATHER_UNITS: Record<string, string> = {
  temperature_2m: "°C",
  apparent_temperature: "°C",
  dew_point_2m: "°C",
  relative_humidity_2m: "%",
  precipitation: "mm",
  precipitation_probability: "%",
  snowfall: "cm",
  weather_code: "wmo code",
  cloud_cover: "%",
  wind_speed_10m: "km/h",
  wind_gusts_10m: "km/h",
  wind_direction_10m: "°",
  uv_index: "",
  is_day: "",
};
const AIR_UNITS: Record<string, string> = {
  us_aqi: "USAQI",
  european_aqi: "EAQI",
  ...Object.fromEntries(["pm2_5", "pm10", "ozone", "nitrogen_dioxide"].map((name) => [name, "μg/m³"])),
  ...Object.fromEntries(["grass_pollen", ...OTHER_PLANTS].map((name) => [name, "grains/m³"])),
};
const DAILY =
  /^(weather_code|sunrise|sunset|(temperature_2m|apparent_temperature)_(max|min)|(precipitation|snowfall)_sum|(precipitation_probability|uv_index|wind_speed_10m|wind_gusts_10m)_max)$/;
/** Stamped with the end of their hour. */
const BACKWARD = new Set(["precipitation", "precipitation_probability", "snowfall", "wind_gusts_10m"]);

const IMPERIAL: Record<string, [parameter: string, value: string, unit: string, convert: (n: number) => number]> = {
  "°C": ["temperature_unit", "fahrenheit", "°F", (n) => n * 1.8 + 32],
  "km/h": ["wind_speed_unit", "mph", "mp/h", (n) => n / 1.609344],
  mm: ["precipitation_unit", "inch", "inch", (n) => n / 25.4],
  cm: ["precipitation_unit", "inch", "inch", (n) => n / 2.54],
};

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

function offsetOf(timeZone: string, at: number) {
  try {
    if (!zoneFormats.has(timeZone))
      zoneFormats.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));
  } catch {
    throw new Refusal("Invalid timezone");
  }
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(zoneFormats.get(timeZone)!.format(at)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * 60_000);
}

function zoneAt(latitude: number, longitude: number) {
  const hours = Math.round(longitude / 15);
  return townNear(latitude, longitude, 4)?.timezone ?? `Etc/GMT${hours > 0 ? "-" : "+"}${Math.abs(hours)}`;
}

function coordinate(query: URLSearchParams, name: string, limit: number) {
  const value = Number(query.get(name) || NaN);
  if (Math.abs(value) <= limit) return value;
  throw new Refusal(
    `${name[0]!.toUpperCase()}${name.slice(1)} must be in range of -${limit} to ${limit}°. Given: ${value}.`,
  );
}

const isoDate = (at: number) => new Date(at).toISOString().slice(0, 10);

/** The first day asked for, as midnight UTC, and the number of days. */
function dayRange(endpoint: string, query: URLSearchParams, now: number, offset: number) {
  const today = Math.floor((now + offset) / DAY) * DAY;
  if (endpoint !== "archive" && !query.has("start_date") && !query.has("end_date")) {
    const [usual, most] = endpoint === "forecast" ? [7, 16] : [5, 7];
    const [days, past] = [Number(query.get("forecast_days") ?? usual), Number(query.get("past_days") ?? 0)];
    if (!(days >= 0 && days <= most)) throw new Refusal(`Forecast days is invalid. Allowed range 0 to ${most}.`);
    if (!(past >= 0 && past <= 92)) throw new Refusal("Past days is invalid. Allowed range 0 to 92.");
    return { first: today - past * DAY, count: days + past };
  }
  if (query.has("forecast_days") || query.has("past_days"))
    throw new Refusal("Parameter 'forecast_days' is mutually exclusive with 'start_date' and 'end_date'");
  const [from, to] =
    endpoint === "archive" ? ["1940-01-01", isoDate(now)] : [isoDate(today - 92 * DAY), isoDate(today + 15 * DAY)];
  const [first = 0, last = 0] = ["start_date", "end_date"].map((name) => {
    const date = query.get(name) ?? "";
    if (!/^\d{4}-\d\d-\d\d$/.test(date))
      throw new Refusal("Both 'start_date' and 'end_date' must be set, as YYYY-MM-DD");
    if (date < from || date > to)
      throw new Refusal(`Parameter '${name}' is out of allowed range from ${from} to ${to}`);
    return Date.parse(date);
  });
  if (last < first) throw new Refusal("End-date must be larger or equals than start-date");
  return { first, count: (last - first) / DAY + 1 };
}

/** /v1/forecast, /v1/archive and /v1/air-quality. */
export function weatherReply(endpoint: string, query: URLSearchParams, { now, at }: World) {
  const [latitude, longitude] = [coordinate(query, "latitude", 90), coordinate(query, "longitude", 180)];
  const zone = query.get("timezone") ?? "GMT";
  const timezone = zone === "auto" ? zoneAt(latitude, longitude) : zone;
  // The offset in force now is used for the whole reply, whatever its dates.
  const offset = offsetOf(timezone, now);
  const stamp = (instant: number) => new Date(instant + offset).toISOString().slice(0, 16);
  const { first, count } = dayRange(endpoint, query, now, offset);
  const midnights = Array.from({ length: count }, (_, day) => first + day * DAY - offset);
  const hoursOf = (midnight: number) => Array.from({ length: 24 }, (_, hour) => midnight + hour * HOUR);
  // The models run out during the sixteenth day.
  const horizon = Math.floor((now + offset) / DAY) * DAY - offset + 15.5 * DAY;

  const memo = new Map<number, Values>();
  const value = (name: string, instant: number) => {
    if (instant >= horizon && name !== "is_day") return null;
    if (!memo.has(instant)) memo.set(instant, at(latitude, longitude, instant));
    return memo.get(instant)![name] ?? null;
  };
  const daily = (name: string, midnight: number) => {
    if (name.startsWith("sun")) {
      const daylight = daylightHours(latitude, midnight);
      if (daylight % 24 === 0) return stamp(midnight + (name === "sunset" ? daylight * HOUR : 0));
      const solarNoon = (12 - longitude / 15) * HOUR;
      const noon = Math.round((midnight + DAY / 2 - solarNoon) / DAY) * DAY + solarNoon;
      return stamp(noon + (name === "sunset" ? 0.5 : -0.5) * daylight * HOUR);
    }
    const values = hoursOf(midnight).map((instant) => value(hourlyName(name), instant));
    if (!values.every((known) => known !== null)) return null;
    if (name.endsWith("_sum")) return values.reduce((sum, known) => sum + known, 0);
    return name.endsWith("_min") ? Math.min(...values) : Math.max(...values);
  };

  const units = endpoint === "air-quality" ? AIR_UNITS : WEATHER_UNITS;
  const block = (kind: string, time: object, read: (name: string, show: (value: unknown) => unknown) => unknown) => {
    const names = query.getAll(kind).flatMap((list) => list.split(","));
    if (names.length === 0) return {};
    const [data, unitTexts]: Record<string, unknown>[] = [{ ...time }, { time: "iso8601" }];
    for (const name of names) {
      const known = kind === "daily" ? endpoint !== "air-quality" && DAILY.test(name) : Object.hasOwn(units, name);
      if (!known || (endpoint === "archive" && (kind === "current" || /probability|uv_index/.test(name))))
        throw new Refusal(`Data corrupted at path ''. Cannot initialize Variable from invalid String value ${name}.`);
      const unit = units[hourlyName(name)] ?? "iso8601";
      const [parameter, wanted, otherUnit, convert] = IMPERIAL[unit] ?? [];
      const imperial = parameter !== undefined && query.get(parameter) === wanted;
      unitTexts![name] = imperial ? otherUnit : unit;
      data![name] = read(name, (raw) =>
        typeof raw === "number"
          ? Number((imperial ? convert!(raw) : raw).toFixed(imperial && otherUnit === "inch" ? 3 : 1))
          : raw,
      );
    }
    return { [`${kind}_units`]: unitTexts, [kind]: data };
  };

  const interval = endpoint === "air-quality" ? HOUR : HOUR / 4;
  const current = Math.floor(now / interval) * interval;
  const hours = query.has("hourly") ? midnights.flatMap(hoursOf) : [];
  return {
    // The grid cell's, not the ones asked for.
    latitude: Math.round(latitude * 16) / 16,
    longitude: Math.round(longitude * 16) / 16,
    generationtime_ms: 0.1,
    utc_offset_seconds: offset / 1000,
    timezone,
    timezone_abbreviation: offset === 0 ? "GMT" : `GMT${offset > 0 ? "+" : ""}${offset / HOUR}`,
    elevation: 30,
    ...block("current", { time: stamp(current), interval: interval / 1000 }, (name, show) =>
      show(value(name, current)),
    ),
    ...block("hourly", { time: hours.map(stamp) }, (name, show) =>
      hours.map((instant) => show(value(name, BACKWARD.has(name) ? instant - HOUR : instant))),
    ),
    ...block("daily", { time: midnights.map((midnight) => stamp(midnight).slice(0, 10)) }, (name, show) =>
      midnights.map((midnight) => show(daily(name, midnight))),
    ),
  };
}

const hourlyName = (name: string) => name.replace(/_(max|min|sum)$/, "");

export function searchReply(query: URLSearchParams) {
  const count = Number(query.get("count") ?? 10);
  if (!(count >= 1 && count <= 100)) throw new Refusal("Parameter count must be between 1 and 100.");
  const results = searchTowns(query.get("name") ?? "")
    .filter((town) => town.country_code === (query.get("countryCode") ?? town.country_code))
    .slice(0, count)
    .map(({ alias: _alias, ...town }) => town);
  return { ...(results.length > 0 && { results }), generationtime_ms: 0.5 };
}

/** OpenWeatherMap's /data/2.5/weather, in its default units: kelvin and metres a second. */
export function openWeatherMapReply(query: URLSearchParams, { now, at }: World) {
  const named = query.has("q") ? townNamed(query.get("q")!) : undefined;
  if (query.has("q") && !named) throw new Refusal("city not found", 404);
  const [lat, lon] = named
    ? [named.latitude, named.longitude]
    : [coordinate(query, "lat", 90), coordinate(query, "lon", 180)];
  const town = townNear(lat, lon, 0.3);
  const values = at(lat, lon, now) as Record<string, number>;
  const code = values.weather_code!;
  const [id, description] =
    code >= 95
      ? [211, "thunderstorm"]
      : code >= 51
        ? [500, "light rain"]
        : code >= 2
          ? [803, "broken clouds"]
          : [800, "clear sky"];
  return {
    coord: { lon, lat },
    weather: [{ id, description }],
    main: {
      temp: values.temperature_2m! + 273.15,
      feels_like: values.apparent_temperature! + 273.15,
      humidity: values.relative_humidity_2m,
    },
    wind: { speed: values.wind_speed_10m! / 3.6, deg: values.wind_direction_10m },
    ...(values.precipitation! > 0 && { rain: { "1h": values.precipitation } }),
    dt: Math.floor(now / 1000),
    sys: { country: town?.country_code },
    timezone: offsetOf(zoneAt(lat, lon), now) / 1000,
    name: town?.name ?? "",
    cod: 200,
  };
}
