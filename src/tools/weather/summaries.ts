/** Tool results. Every token here is paid for again with each later question, so they are terse. */
import { dayAndTime, wallClock, weekday } from "./clock.ts";
import { dayHazards, hazards, inWords, windInWords } from "./conditions.ts";
import { atLeast, highest, lowest, mean, total } from "./data.ts";
import type { AirQuality, Current, Day, Hour, Place, Reading, Timeline } from "./data.ts";
import { hoursOn } from "./question.ts";
import { NO_DATA, PERCENT, type Scales } from "./units.ts";

/** Weaker gusts and sun are not worth a mention. */
const NOTABLE = { gusts: 40, uv: 6 };

type Part = string | false | undefined;
const join = (parts: Part[], separator = ", "): string => parts.filter(Boolean).join(separator);

const heading = ({ label, namesake }: Place): string => (namesake ? `${label} (not ${namesake})` : label);

function localTime(at: number, { timeZone }: Place): string {
  const { date, time } = wallClock(at, timeZone);
  return `${weekday(date)} ${date} ${time} local time`;
}

export function currentSummary(now: Current, scales: Scales): string {
  const { temperature, rain } = scales;
  const dangers = hazards(now);
  return join(
    [
      `${heading(now.place)}, ${localTime(now.at, now.place)}`,
      `${now.description ?? inWords(now.code)}, ${temperature.show(now.temperature, 1)}, feels like ${temperature.show(now.feelsLike, 1)}`,
      `humidity ${PERCENT.show(now.humidity)}, dew point ${temperature.show(now.dewPoint)}, precipitation ${rain.show(now.precipitation)}`,
      `wind ${windInWords(now, scales)}`,
      now.today && `today ${todayInWords(now.today, scales)}`,
      `severe: ${dangers.length > 0 ? `YES (${dangers.join(", ")})` : "no"}`,
    ],
    "\n",
  );
}

export function todayInWords({ low, high, chance }: Day, { temperature }: Scales): string {
  return join([temperature.range(low, high), chance !== null && `${PERCENT.show(chance)} chance of precipitation`]);
}

type Stretch = Pick<Day, "code" | "low" | "high" | "precipitation" | "chance" | "snow" | "gusts">;

/** A day or some hours: "light rain, 4 to 9°C, precip 2.1 mm (80%)". */
export function stretchInWords(stretch: Stretch, scales: Scales): string {
  const { code, low, high, precipitation, chance, snow, gusts } = stretch;
  if ((code ?? low ?? high ?? precipitation) === null) return NO_DATA;
  const odds = atLeast(chance, 10) ? ` (${PERCENT.show(chance)} chance)` : "";
  return join([
    code !== null && inWords(code),
    scales.temperature.range(low, high),
    precipitation === 0 && !odds ? "dry" : `precip ${scales.rain.show(precipitation)}${odds}`,
    atLeast(snow, 0.1) && `snow ${scales.snow.show(snow)}`,
    atLeast(gusts, NOTABLE.gusts) && `gusts ${scales.speed.show(gusts)}`,
  ]);
}

export function stretchOf(hours: Hour[]): Stretch {
  const all = (key: Exclude<keyof Hour, "isDay">): Reading[] => hours.map((hour) => hour[key]);
  return {
    code: highest(all("code")),
    low: lowest(all("temperature")),
    high: highest(all("temperature")),
    // A sum with a hole in it would pass for less rain.
    precipitation: all("precipitation").includes(null) ? null : total(all("precipitation")),
    chance: highest(all("chance")),
    snow: total(all("snow")),
    gusts: highest(all("gusts")),
  };
}

export function hazardsOn(day: Day, { hours, place }: Timeline): string[] {
  const severe = hours.filter((hour) => hazards(hour).length > 0);
  return dayHazards(day, hoursOn(day.date, severe, place.timeZone));
}

export function forecastSummary(forecast: Timeline, scales: Scales): string {
  const { place, days, hours } = forecast;
  const close = days.length <= 2;
  const time = (at: number): string => wallClock(at, place.timeZone).time;
  const dayLines = days.map((day) => {
    const dangers = hazardsOn(day, forecast);
    return join([
      `${weekday(day.date)} ${day.date}: ${stretchInWords(day, scales)}`,
      atLeast(day.uv, NOTABLE.uv) && `UV ${Math.round(day.uv!)}`,
      close &&
        day.sunrise !== null &&
        day.sunset !== null &&
        `sunrise ${time(day.sunrise)}, sunset ${time(day.sunset)}`,
      dangers.length > 0 && `SEVERE (${dangers.join(", ")})`,
    ]);
  });
  const step = days.length === 1 ? 1 : 3;
  const hourLines = (close ? hours : []).flatMap((hour, index) => {
    if (index % step > 0) return [];
    const stretch = stretchOf(hours.slice(index, index + step));
    return `${dayAndTime(hour.at, place.timeZone)} ${stretchInWords(stretch, scales)}`;
  });
  return [`${heading(place)}, local times`, ...dayLines, ...hourLines].join("\n");
}

export function historySummary({ place, days }: Timeline, scales: Scales): string {
  if (days.length === 0) return `${heading(place)}: ${NO_DATA}`;
  const [first, last] = [days[0]!.date, days.at(-1)!.date];
  const unfinished = last === wallClock(Date.now(), place.timeZone).date && "Today's figures are partly forecast.";
  const title = `${heading(place)}, ${first === last ? first : `${first} to ${last}`}`;
  const whole = days.length > 1 && `In all: ${periodInWords(days, scales)}`;
  if (days.length <= 14) {
    const lines = days.map((day) => `${weekday(day.date)} ${day.date}: ${stretchInWords(day, scales)}`);
    return join([title, whole, ...lines, unfinished], "\n");
  }
  const periods = Map.groupBy(days, (day) => day.date.slice(0, days.length <= 400 ? "YYYY-MM".length : "YYYY".length));
  const lines = [...periods].map(
    ([name, period]) => `${name} (${period.length} days): ${periodInWords(period, scales)}`,
  );
  return join(
    [title, whole, `Extremes: ${extremes(days, scales)}`, ...(lines.length > 1 ? lines : []), unfinished],
    "\n",
  );
}

function periodInWords(days: Day[], { temperature, rain, snow }: Scales): string {
  const falls = days.map((day) => day.precipitation);
  const snowfall = total(days.map((day) => day.snow));
  const missing = days.filter((day) => day.precipitation === null || day.high === null).length;
  return join([
    `mean low ${temperature.show(mean(days.map((day) => day.low)), 1)}`,
    `mean high ${temperature.show(mean(days.map((day) => day.high)), 1)}`,
    `precip ${rain.show(total(falls))}`,
    total(falls) !== null && `wet days ${falls.filter((fall) => atLeast(fall, 1)).length}`,
    atLeast(snowfall, 0.1) && `snow ${snow.show(snowfall)}`,
    missing > 0 && `days with data missing ${missing}`,
  ]);
}

function extremes(days: Day[], { temperature, rain, speed }: Scales): string {
  const records = [
    ["hottest", "high", highest, temperature],
    ["coldest", "low", lowest, temperature],
    ["wettest", "precipitation", highest, rain],
    ["top gust", "gusts", highest, speed],
  ] as const;
  return join(
    records.map(([name, key, pick, scale]) => {
      const record = pick(days.map((day) => day[key]));
      return record !== null && `${name} ${scale.show(record)} on ${days.find((day) => day[key] === record)!.date}`;
    }),
  );
}

/** Each band with the highest index that is in it. */
type Bands = Record<string, number>;
const US_BANDS: Bands = {
  good: 50,
  moderate: 100,
  "unhealthy for sensitive groups": 150,
  unhealthy: 200,
  "very unhealthy": 300,
  hazardous: Infinity,
};
const EUROPEAN_BANDS: Bands = {
  good: 20,
  fair: 40,
  moderate: 60,
  poor: 80,
  "very poor": 100,
  "extremely poor": Infinity,
};

function banded(index: Reading, bands: Bands): string {
  if (index === null) return NO_DATA;
  const whole = Math.round(index);
  return `${whole} (${Object.keys(bands).find((band) => whole <= bands[band]!)})`;
}

export function airSummary(air: AirQuality): string {
  const list = (entries: [string, Reading][]): string => join(entries.map(([name, n]) => `${name} ${n ?? NO_DATA}`));
  const measured = Object.entries(air.pollen).filter(([, grains]) => grains !== null);
  const present = measured.filter(([, grains]) => grains! > 0);
  return join(
    [
      `${heading(air.place)}, ${localTime(air.at, air.place)}`,
      `US AQI ${banded(air.usIndex, US_BANDS)}, European AQI ${banded(air.europeanIndex, EUROPEAN_BANDS)}`,
      `µg/m³: ${list(Object.entries(air.pollutants))}`,
      present.length > 0 ? `pollen grains/m³: ${list(present)}` : `pollen: ${measured.length > 0 ? "none" : NO_DATA}`,
    ],
    "\n",
  );
}
