import { highest, lowest, type Place, type Reading } from "../data.ts";
import { NO_DATA, type Scale, type Scales } from "../units.ts";
import type { Column, Plot } from "./plot.ts";

// A phone shows the picture at under half its size, so no text is smaller than 20.
const WIDTH = 800;
const HEIGHT = 580;
const LEFT = 84;
const RIGHT = WIDTH - 28;
const TEMPERATURE_PANEL = { top: 110, bottom: 346 };
const RAIN_PANEL = { top: 396, bottom: 500 };

/** The picture brings its own background, so that it reads the same in a dark and a light theme. */
const COLOURS = {
  card: "#1c2230",
  night: "#131722",
  grid: "#3a4358",
  text: "#f2f4f8",
  muted: "#b4bdd0",
  high: "#ffb054",
  low: "#9be3d4",
  rain: "#62a8ff",
};

/** The characters that DejaVu Sans draws and that need no shaping. Any other would come out as a box. */
export const DRAWABLE =
  /^[ -~\u00a1-\u02e9\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u04ff\u1e00-\u1efb\u2010-\u2027]+$/;

const round = (value: number): number => Math.round(value * 10) / 10;

function text(x: number, y: number, content: string, fill: string, anchor = "middle", size = 22): string {
  const escaped = content.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${round(x)}" y="${round(y)}" fill="${fill}" text-anchor="${anchor}" font-size="${size}">${escaped}</text>`;
}

function box(x: number, y: number, width: number, height: number, fill: string, more = ""): string {
  return `<rect x="${round(x)}" y="${round(y)}" width="${round(width)}" height="${round(height)}" fill="${fill}" ${more}/>`;
}

/** The place's name as far as the font can draw it and the width can hold it. */
export function titleOf({ label, latitude, longitude }: Place): string {
  const [name = "", ...regions] = label.normalize().split(", ");
  const parts = [DRAWABLE.test(name) ? name : `${latitude.toFixed(2)}, ${longitude.toFixed(2)}`];
  for (const region of regions)
    if (DRAWABLE.test(region) && [...parts, region].join(", ").length <= 42) parts.push(region);
  const title = parts.join(", ");
  return title.length > 42 ? `${title.slice(0, 41)}…` : title;
}

/** The runs of neighbouring columns that pass a test, as their indexes. */
function runs(columns: Column[], test: (column: Column) => boolean): number[][] {
  const found: number[][] = [];
  columns.forEach((column, index) => {
    if (!test(column)) return;
    if (found.at(-1)?.at(-1) === index - 1) found.at(-1)!.push(index);
    else found.push([index]);
  });
  return found;
}

/** One of the two stacked panels: its axes and what is drawn on them. */
class Panel {
  readonly #columns: Column[];
  readonly #scale: Scale;
  readonly #top: number;
  readonly #bottom: number;
  readonly #min: number;
  readonly #max: number;

  /** `min` and `max` are in the scale's unit. */
  constructor(columns: Column[], scale: Scale, { top, bottom }: typeof RAIN_PANEL, min: number, max: number) {
    this.#columns = columns;
    this.#scale = scale;
    this.#top = top;
    this.#bottom = bottom;
    this.#min = min;
    this.#max = max;
  }

  get width(): number {
    return (RIGHT - LEFT) / this.#columns.length;
  }

  x(index: number): number {
    return round(LEFT + (index + 0.5) * this.width);
  }

  y(metric: number): number {
    const share = (this.#scale.fromMetric(metric) - this.#min) / (this.#max - this.#min);
    return round(this.#bottom - share * (this.#bottom - this.#top));
  }

  /** Night shading, about `lines` grid lines at round values, and the gaps where `isMissing`. */
  backdrop(lines: number, suffix: string, isMissing: (column: Column) => boolean): string[] {
    const rough = (this.#max - this.#min) / lines;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough)!;
    const drawn = runs(this.#columns, (column) => column.night === true).map((run) => this.#shade(run, COLOURS.night));
    for (let n = Math.ceil(this.#min / step); n * step <= this.#max; n++) {
      const y = this.y(this.#scale.toMetric(n * step));
      drawn.push(box(LEFT, y - 0.75, RIGHT - LEFT, 1.5, COLOURS.grid));
      drawn.push(text(LEFT - 12, y + 8, `${Number((n * step).toFixed(3))}${suffix}`, COLOURS.muted, "end"));
    }
    for (const run of runs(this.#columns, isMissing)) {
      const middle = (this.x(run[0]!) + this.x(run.at(-1)!)) / 2;
      const wide = run.length * this.width;
      drawn.push(this.#shade(run, COLOURS.grid));
      if (wide >= 18)
        drawn.push(
          text(middle, (this.#top + this.#bottom) / 2 + 7, wide >= 84 ? NO_DATA : "?", COLOURS.muted, "middle", 20),
        );
    }
    return drawn;
  }

  #shade(run: number[], fill: string): string {
    return box(LEFT + run[0]! * this.width, this.#top, run.length * this.width, this.#bottom - this.#top, fill);
  }

  /** A column's figure, kept inside the panel's sides. */
  label(index: number, metric: number, shift: number, suffix: string, fill: string): string {
    const figure = this.#scale.figure(metric) + suffix;
    const half = figure.length * 6.5;
    const x = Math.min(Math.max(this.x(index), LEFT + half - 6), RIGHT - half + 12);
    const label = text(x, this.y(metric) + shift, figure, fill, "middle", this.#columns.length > 10 ? 20 : 24);
    // An outline in the background's colour keeps grid lines from running through the figure.
    const behind = this.#columns[index]?.night ? COLOURS.night : COLOURS.card;
    return `<g stroke="${behind}" stroke-width="6" stroke-linejoin="round" paint-order="stroke">${label}</g>`;
  }
}

function temperaturePanel({ columns }: Plot, scale: Scale): string[] {
  const readings = columns.flatMap(({ high, low }) => [high, low]);
  const [min, max] = [lowest(readings) ?? 0, highest(readings) ?? 0].map((value) => scale.fromMetric(value)) as [
    number,
    number,
  ];
  const margin = Math.max((max - min) * 0.22, 2);
  const panel = new Panel(columns, scale, TEMPERATURE_PANEL, min - margin, max + margin);
  const points = (run: number[], key: "high" | "low"): string =>
    run.map((index) => `${panel.x(index)},${panel.y(columns[index]![key]!)}`).join(" ");

  const drawn = panel.backdrop(highest(readings) === null ? 0.1 : 5, "°", ({ high, low }) => (high ?? low) === null);
  for (const run of runs(columns, ({ high, low }) => high !== null && low !== null))
    drawn.push(
      `<polygon points="${points(run, "high")} ${points(run.toReversed(), "low")}" fill="#fff" opacity=".07"/>`,
    );
  for (const key of ["low", "high"] as const) {
    const values = columns.map((column) => column[key]);
    for (const run of runs(columns, (column) => column[key] !== null)) {
      drawn.push(
        `<polyline points="${points(run, key)}" fill="none" stroke="${COLOURS[key]}" stroke-width="4" stroke-linejoin="round" stroke-linecap="round"/>`,
      );
      for (const index of columns.length <= 16 || run.length === 1 ? run : [])
        drawn.push(`<circle cx="${panel.x(index)}" cy="${panel.y(values[index]!)}" r="5.5" fill="${COLOURS[key]}"/>`);
    }
    // Where there is no room for every figure, the peak and the trough get theirs.
    const trough = columns.length > 16 ? readings.indexOf(lowest(readings)) : -1;
    values.forEach((value, index) => {
      const isTrough = trough === index * 2 + (key === "low" ? 1 : 0);
      const isPeak = key === "high" && index === values.indexOf(highest(values));
      if (value !== null && (columns.length <= 16 || isPeak || isTrough))
        drawn.push(panel.label(index, value, key === "low" || (isTrough && !isPeak) ? 30 : -14, "°", COLOURS[key]));
    });
  }
  return drawn;
}

function rainPanel({ columns, step }: Plot, scale: Scale): string[] {
  const falls: Reading[] = columns.map((column) => column.rain);
  const most = highest(falls);
  // The floor keeps a drizzle from looking like a downpour.
  const max = scale.fromMetric(Math.max((most ?? 0) * 1.4, step === "hour" ? 2.6 : 6));
  const panel = new Panel(columns, scale, RAIN_PANEL, 0, max);
  const drawn = panel.backdrop(2.9, "", ({ rain }) => rain === null);
  const width = Math.min(panel.width * 0.72, 56);
  falls.forEach((fall, index) => {
    if (!fall) return;
    const height = Math.max(RAIN_PANEL.bottom - panel.y(fall), 3);
    drawn.push(box(panel.x(index) - width / 2, RAIN_PANEL.bottom - height, width, height, COLOURS.rain, 'rx="2"'));
    if (columns.length <= 10 || index === falls.indexOf(most))
      drawn.push(panel.label(index, fall, -9, "", COLOURS.rain));
  });
  if (falls.every((fall) => fall === 0))
    drawn.push(text((LEFT + RIGHT) / 2, RAIN_PANEL.bottom - 12, "dry", COLOURS.muted));
  columns.forEach(({ tick }, index) => {
    if (!tick) return;
    const x = Math.min(panel.x(index), WIDTH - 40);
    drawn.push(box(panel.x(index) - 1, RAIN_PANEL.bottom, 2, 8, COLOURS.muted));
    drawn.push(text(x, RAIN_PANEL.bottom + 32, tick[0], COLOURS.text));
    if (tick[1]) drawn.push(text(x, RAIN_PANEL.bottom + 60, tick[1], COLOURS.muted));
  });
  return drawn;
}

export function toSvg(plot: Plot, place: Place, { temperature, rain }: Scales): string {
  const { step, period } = plot;
  const title = titleOf(place);
  const legend = step === "hour" ? "Temperature" : step === "day" ? "High and low" : "Mean high and low";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" font-family="DejaVu Sans">`,
    box(0, 0, WIDTH, HEIGHT, COLOURS.card, 'rx="18"'),
    text(28, 48, title, COLOURS.text, "start", title.length > 34 ? 28 : 32),
    text(28, 88, `${legend}, ${temperature.unit}`, COLOURS.high, "start"),
    text(RIGHT, 88, period, COLOURS.muted, "end"),
    ...temperaturePanel(plot, temperature),
    text(28, 382, `Precipitation per ${step}, ${rain.unit === "in" ? "inches" : rain.unit}`, COLOURS.rain, "start"),
    text(RIGHT, 382, "Open-Meteo.com", COLOURS.muted, "end", 20),
    ...rainPanel(plot, rain),
    "</svg>",
  ].join("");
}
