import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import type { Attachment } from "../../../agent/tool.ts";
import { highest, lowest, total, type Timeline } from "../data.ts";
import { fold } from "../regions.ts";
import type { Scales } from "../units.ts";
import { plotOf, type Plot } from "./plot.ts";
import { toSvg } from "./svg.ts";

/** One at a time, so that drawing never takes all the threads that files and name look-ups need too. */
const queue = new PQueue({ concurrency: 1 });
const MOST_WAITING = 50;

const pictures = new LRUCache<string, string>({
  max: 32,
  ignoreFetchAbort: true,
  fetchMethod: (svg) => queue.add(() => toPng(svg)),
});

async function toPng(svg: string): Promise<string> {
  const { renderAsync } = await import("@resvg/resvg-js");
  const font = createRequire(import.meta.url).resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf");
  const image = await renderAsync(svg, { font: { loadSystemFonts: false, fontFiles: [font] }, logLevel: "off" });
  return image.asPng().toString("base64");
}

/** Temperature and rain as a PNG. None when there is nothing to draw, or so many wait that the answer would be late. */
export async function drawChart(timeline: Timeline, scales: Scales): Promise<Attachment | undefined> {
  const plot = plotOf(timeline);
  if (plot.columns.every(({ high, low, rain }) => (high ?? low ?? rain) === null)) return undefined;
  const svg = toSvg(plot, timeline.place, scales);
  if (queue.size >= MOST_WAITING && !pictures.has(svg)) return undefined;
  // Two charts of one answer need different names.
  const name = fold(`weather ${timeline.place.label.slice(0, 40)} ${plot.period} by ${plot.step}`);
  return {
    name: `${name.replace(/[^a-z\d]+/g, "-")}.png`,
    mediaType: "image/png",
    base64: await pictures.forceFetch(svg),
    description: altText(plot, timeline, scales),
  };
}

function altText({ columns, step, period }: Plot, { place }: Timeline, { temperature, rain }: Scales): string {
  const readings = columns.flatMap(({ high, low }) => [high, low]);
  const gaps = columns.some((column) => column.high === null || column.rain === null);
  return (
    `Chart of temperature and precipitation by ${step} in ${place.label.slice(0, 200)}, ${period}. ` +
    `${step === "week" || step === "month" ? "Mean temperature" : "Temperature"}: ` +
    `${temperature.range(lowest(readings), highest(readings))}. ` +
    `Precipitation: ${rain.show(total(columns.map((column) => column.rain)))} in all.${gaps ? " Some data is missing." : ""}`
  );
}
