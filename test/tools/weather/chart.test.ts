import { createRequire } from "node:module";
import { Resvg } from "@resvg/resvg-js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { drawChart } from "../../../src/tools/weather/chart/index.ts";
import { plotOf, type Column } from "../../../src/tools/weather/chart/plot.ts";
import { DRAWABLE, titleOf, toSvg } from "../../../src/tools/weather/chart/svg.ts";
import { SCALES } from "../../../src/tools/weather/units.ts";
import { weatherHarness } from "./harness.ts";

const h = await weatherHarness();
const place = (label: string) => ({ label, latitude: 35.69, longitude: 139.69, timeZone: "UTC" });
const svgOf = (columns: Column[]) => toSvg({ period: "", step: "day", columns }, place("Tokyo"), SCALES.metric);

test("is a PNG with alt text, whatever the place is called", async () => {
  const forecast = await h.weather.forecast("Tokyo");
  const chart = await drawChart({ ...forecast, place: place('</text><a href="x"> & 東京') }, SCALES.metric);
  const marked = await drawChart({ ...forecast, place: place('</text><a href="x"> &') }, SCALES.metric);
  const png = Buffer.from(marked!.base64, "base64");
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(["PNG", 800, 580]);
  expect(marked!.base64).not.toBe(chart!.base64);
  expect(chart!.name).toMatch(/^[a-z\d-]+\.png$/);
  expect(chart!.description).toMatch(/by day .* 10 Jun to 16 Jun 2026\. Temperature: \d+ to \d+°C/);
});

test.each([
  ["Hà Nội, Россия", "Hà Nội, Россия"],
  ["Tokyo, 東京都, Japan", "Tokyo, Japan"],
  ["東京, Japan", "35.69, 139.69, Japan"],
  ["Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch, Wales", "Llanfairpwllgwyngyllgogerychwyrndrobwllll…"],
])("titles %s as %s", (label, title) => {
  expect(titleOf(place(label))).toBe(title);
});

test("the font has every character that a title may hold", () => {
  const font = createRequire(import.meta.url).resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf");
  const outline = (character: string) =>
    new Resvg(
      `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><text y="20" font-family="DejaVu Sans">&#${character.charCodeAt(0)};</text></svg>`,
      { font: { loadSystemFonts: false, fontFiles: [font] }, logLevel: "off" },
    ).toString();
  const box = outline("東");
  expect(outline("京")).toBe(box);
  const allowed = Array.from({ length: 0x3000 }, (_, code) => String.fromCharCode(code)).filter((c) =>
    DRAWABLE.test(c),
  );
  expect(allowed.filter((character) => outline(character) === box)).toEqual([]);
});

test("a null breaks the line and draws no bar", () => {
  const known = { high: 9, low: null, rain: 2 };
  const svg = svgOf([known, known, { high: null, low: null, rain: null }, known, known]);
  expect(svg.match(/<polyline/g)).toHaveLength(2);
  expect(svg.match(/rx="2"/g)).toHaveLength(4);
  expect(svg.match(/no data/g)).toHaveLength(2);
});

test("any readings stay inside the picture", async () => {
  const reading = (min: number, max: number) => fc.option(fc.integer({ min, max }).map((tenths) => tenths / 10));
  const column = fc.record({ high: reading(-900, 600), low: reading(-900, 600), rain: reading(0, 20_000) });
  const property = fc.property(fc.array(column, { minLength: 1, maxLength: 92 }), (columns) => {
    const svg = svgOf(columns);
    expect(svg).not.toMatch(/NaN|Infinity|undefined|null/);
    const heights = [...svg.matchAll(/ c?y="(.*?)"/g)].map(([, y]) => Number(y));
    expect(heights.filter((y) => y < 0 || y > 580)).toEqual([]);
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  ["2020-01-02", "hour", 48],
  ["2020-03-31", "day", 91],
  ["2020-12-31", "week", 53],
  ["2022-12-31", "month", 36],
])("history to %s goes by the %s", async (end, step, count) => {
  const plot = plotOf(await h.weather.history("Leeds", "2020-01-01", end));
  expect([plot.step, plot.columns.length]).toEqual([step, count]);
  const ticks = plot.columns.filter((column) => column.tick).length;
  expect(ticks >= 3 && ticks <= 8).toBe(true);
});

test("a flood of charts is cut short, not queued without end", async () => {
  const forecast = await h.weather.forecast("Tokyo");
  const draw = (n: number) => drawChart({ ...forecast, place: place(`Town ${n}`) }, SCALES.metric);
  const charts = await Promise.all(Array.from({ length: 60 }, (_, n) => draw(n)));
  expect(charts.filter(Boolean)).toHaveLength(51);
});
