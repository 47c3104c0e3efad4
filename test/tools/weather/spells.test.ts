import { expect, test, vi } from "vitest";
import { findSpells, WATCH_CONDITIONS } from "../../../src/tools/weather/index.ts";
import { FAIR, FROST, STORM } from "../../support/open-meteo.ts";
import { HOUR, weatherHarness } from "./harness.ts";

const h = await weatherHarness();
/** 21:00 in Leeds, on the day that the tests' clock stands at. */
const DUSK = Date.parse("2026-06-10T20:00Z");

const during = (hours: number[], values: object) =>
  h.server.override("Leeds", (at) => ({ ...FAIR, ...(hours.includes((at - DUSK) / HOUR) && values) }));
const spells = async (question: Omit<Parameters<typeof findSpells>[1], "place">) =>
  (await findSpells(h.weather, { place: "Leeds", ...question })).spells;

test.each(WATCH_CONDITIONS)("fair weather has no %s", async (condition) => {
  h.server.override("Leeds", FAIR);
  expect(await spells({ condition })).toEqual([]);
});

test.each([
  ["frost", FROST, "Frost, down to -4°C"],
  ["heat", { temperature_2m: 33 }, "Heat, up to 33°C"],
  ["rain", STORM, "Rain, 24 mm in all"],
  ["snow", { snowfall: 1.4, precipitation: 2 }, "Snow, 2.8 cm in all"],
  ["wind", STORM, "Wind, gusts up to 96 km/h"],
  ["storm", STORM, "Storm (thunderstorm)"],
  ["storm", { wind_gusts_10m: 110 }, "Storm (gusts up to 110 km/h)"],
  ["severe", { weather_code: 67 }, "Severe weather (heavy freezing rain)"],
] as const)("finds %s", async (condition, values, words) => {
  during([0, 1], values);
  expect(await spells({ condition })).toEqual([
    { startsAt: DUSK, endsAt: DUSK + 2 * HOUR, description: `${words}, Wed 21:00–23:00 local time` },
  ]);
});

test("a spell that outlasts the week ends on a date", async () => {
  h.server.override("Leeds", FROST);
  expect((await spells({ condition: "frost" }))[0]!.description).toContain("Wed 00:00–Thu 18 Jun 00:00");
});

test("snow is not rain", async () => {
  during([0], { snowfall: 1.4, precipitation: 2 });
  expect(await spells({ condition: "rain" })).toEqual([]);
});

test("joins a short lull, and leaves out the past and the far future", async () => {
  during([-18, 0, 3, 7, 60], FROST);
  const found = await spells({ condition: "frost" });
  expect(found.map(({ startsAt, endsAt }) => [startsAt, endsAt].map((at) => (at - DUSK) / HOUR))).toEqual([
    [0, 4],
    [7, 8],
  ]);
});

test("a spell under way keeps its start", async () => {
  during([0, 1, 2], FROST);
  vi.setSystemTime(DUSK + 2 * HOUR);
  expect(await spells({ condition: "frost" })).toMatchObject([{ startsAt: DUSK }]);
});

test("reads a threshold in the units given", async () => {
  during([0], { temperature_2m: 3 });
  expect(await spells({ condition: "frost", threshold: 36, units: "imperial" })).toEqual([]);
  expect((await spells({ condition: "frost", threshold: 38, units: "imperial" }))[0]!.description).toMatch(
    /^Cold, down to 37°F/,
  );
});

test("no data is neither frost nor the absence of it", async () => {
  during([0], { temperature_2m: null });
  expect(await spells({ condition: "frost" })).toEqual([]);
  h.restart();
  h.server.override("Leeds", { temperature_2m: null });
  await expect(spells({ condition: "frost" })).rejects.toThrow("No weather data on frost");
});
