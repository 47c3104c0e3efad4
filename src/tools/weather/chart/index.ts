import type { Attachment } from "../../../agent/tool.ts";
import { highest, lowest, total, type Timeline } from "../data.ts";
import { fold } from "../regions.ts";
import type { Scales } from "../units.ts";
import { plotOf, type Plot } from "./plot.ts";
import { toPng } from "./png.ts";
import { toSvg } from "./svg.ts";

/** Temperature and rain as a PNG. None when there is nothing to draw, or no time to draw it. */
export async function drawChart(timeline: Timeline, scales: Scales): Promise<Attachment | undefined> {
  const plot = plotOf(timeline);
  if (plot.columns.every(({ high, low, rain }) => (high ?? low ?? rain) === null)) return undefined;
  const base64 = await toPng(toSvg(plot, timeline.place, scales));
  if (!base64) return undefined;
  // Two charts of one answer need different names.
  const name = fold(`weather ${timeline.place.label.slice(0, 40)} ${plot.period} by ${plot.step}`);
  return {
    name: `${name.replace(/[^a-z\d]+/g, "-")}.png`,
    mediaType: "image/png",
    base64,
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
