import { dayOfMonth, monthName, shortDate, wallClock, weekday } from "../clock.ts";
import { mean, total, type Day, type Reading, type Timeline } from "../data.ts";

/** One step along a chart, in metric. An hour has a `high` only. */
export interface Column {
  high: Reading;
  low: Reading;
  rain: Reading;
  /** Up to two lines under the axis. */
  tick?: [string, string?];
  night?: boolean;
}

export interface Plot {
  /** The dates covered. */
  period: string;
  step: "hour" | "day" | "week" | "month";
  columns: Column[];
}

/** As many labels as can be read on a phone. */
const MOST_TICKS = 8;

/** Chooses the step that suits a timeline's length. */
export function plotOf(timeline: Timeline): Plot {
  const { days, hours } = timeline;
  if (hours.length > 1 && hours.length <= 73 && days.length <= 3) return hourly(timeline);
  const period = periodOf(days[0]?.date, days.at(-1)?.date);
  if (days.length <= 92) {
    const tick = ({ date }: Day): Column["tick"] =>
      days.length <= 16 ? [weekday(date), String(dayOfMonth(date))] : [String(dayOfMonth(date)), monthName(date)];
    return { period, step: "day", columns: thinTicks(days.map((day) => ({ ...merge([day]), tick: tick(day) }))) };
  }
  const weekly = days.length <= 400;
  const groups = Map.groupBy(days, ({ date }, index) => (weekly ? Math.floor(index / 7) : date.slice(0, 7)));
  const columns = [...groups.values()].map((group): Column => {
    const first = group.find(({ date }) => dayOfMonth(date) === 1)?.date;
    return { ...merge(group), tick: first ? [monthName(first), first.slice(0, 4)] : undefined };
  });
  return { period, step: weekly ? "week" : "month", columns: thinTicks(columns) };
}

function hourly({ hours, place }: Timeline): Plot {
  const every = [1, 2, 3, 4, 6].find((step) => hours.length / step <= MOST_TICKS) ?? 12;
  const clocks = hours.map(({ at }) => wallClock(at, place.timeZone));
  let named: string | undefined;
  const columns = hours.map(({ temperature, precipitation, isDay }, index): Column => {
    const column = { high: temperature, low: null, rain: precipitation, night: isDay === false };
    const { date, time, hour } = clocks[index]!;
    // When the clocks go back an hour comes twice, and two labels would collide.
    if (hour % every > 0 || hour === clocks[index - 1]?.hour) return column;
    const day = date === named ? undefined : weekday((named = date));
    return { ...column, tick: [time, day] };
  });
  return { period: periodOf(clocks[0]?.date, clocks.at(-1)?.date), step: "hour", columns };
}

function merge(days: Day[]): Column {
  const falls = days.map((day) => day.precipitation);
  return {
    high: mean(days.map((day) => day.high)),
    low: mean(days.map((day) => day.low)),
    rain: falls.includes(null) ? null : total(falls),
  };
}

function thinTicks(columns: Column[]): Column[] {
  const ticked = columns.filter((column) => column.tick);
  const every = [1, 2, 3, 4, 6, 7].find((step) => ticked.length / step <= MOST_TICKS) ?? 12;
  return columns.map((column) => (ticked.indexOf(column) % every === 0 ? column : { ...column, tick: undefined }));
}

function periodOf(first: string | undefined, last: string | undefined): string {
  if (!first || !last) return "";
  const full = (date: string): string => `${shortDate(date).slice(4)} ${date.slice(0, 4)}`;
  if (first === last) return `${weekday(first)} ${full(first)}`;
  return `${first.slice(0, 4) === last.slice(0, 4) ? shortDate(first).slice(4) : full(first)} to ${full(last)}`;
}
