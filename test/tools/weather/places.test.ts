import * as fc from "fast-check";
import { expect, test } from "vitest";
import { WeatherError } from "../../../src/tools/weather/index.ts";
import { TOWNS } from "../../support/open-meteo/towns.ts";
import { weatherHarness } from "./harness.ts";

const h = await weatherHarness();

test.each([
  ["Jakarta", "Jakarta, Indonesia"],
  ["  berlin? ", "Berlin, Germany"],
  ["Berlin.", "Berlin, Germany"],
  ["Portland", "Portland, Oregon, United States"],
  ["Portland, Maine", "Portland, Maine, United States"],
  ["portland maine usa", "Portland, Maine, United States"],
  ["Portland,ME", "Portland, Maine, United States"],
  ["Portland (Maine)", "Portland, Maine, United States"],
  ["Portland Maine, U.S.", "Portland, Maine, United States"],
  ["New York NY", "New York, United States"],
  ["Albuquerque New Mexico United States", "Albuquerque, New Mexico, United States"],
  ["London, UK", "London, England, United Kingdom"],
  ["London Canada", "London, Ontario, Canada"],
  ["London, CA", "London, Ontario, Canada"],
  ["Richmond, CA", "Richmond, California, United States"],
  ["Sao Paulo", "São Paulo, Brazil"],
  ["München, Alemania", "Munich, Bavaria, Germany"],
  ["東京，Japan", "Tokyo, Japan"],
  ["Singapore", "Singapore"],
])("%s is %s", async (query, label) => {
  expect((await h.weather.locate(query)).label).toBe(label);
});

test("every label leads back to its own place", async () => {
  for (const town of TOWNS) {
    const place = (await h.weather.searchPlaces(town.name)).find(({ latitude }) => latitude === town.latitude)!;
    expect(await h.weather.locate(place.label)).toMatchObject(place);
  }
});

test.each(["-33.87, 151.21", "-33.87 151.21", "33.87°S, 151.21°E", "−33.87;151.21"])("reads %s", async (query) => {
  expect(await h.weather.locate(query)).toMatchObject({ label: "-33.87, 151.21", timeZone: "Australia/Sydney" });
});

test("names a sizeable namesake only when the query left it open", async () => {
  expect((await h.weather.locate("Portland")).namesake).toBe("Portland, Maine, United States");
  expect((await h.weather.locate("Portland, US")).namesake).toBeUndefined();
  expect((await h.weather.locate("Paris")).namesake).toBeUndefined();
});

test.each([
  ["Portland, France", /Did you mean: Portland, Oregon, United States; Portland, Maine/],
  ["Xyzzy", /No place called "Xyzzy"/],
  [" , ", /Name a place/],
  ["a ".repeat(200), /at most 200/],
  ["95, 10", /Latitude runs from/],
])("refuses %#", async (query, message) => {
  await expect(h.weather.locate(query)).rejects.toThrow(message);
});

test("any text gives a place or a clear error, in at most five requests", async () => {
  const words = fc.array(fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("London", ",", "12.5")));
  const property = fc.asyncProperty(words, async (parts) => {
    h.server.reset();
    const outcome = await h.weather.locate(parts.join(" ")).catch((error) => error);
    expect(outcome instanceof WeatherError ? outcome.message : outcome.label).not.toMatch(/No weather data/);
    expect(h.server.requests.length).toBeLessThanOrEqual(5);
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test("completes a name or a region, and offers nothing when the search fails", async () => {
  const labels = async (prefix: string) => (await h.weather.searchPlaces(prefix)).map((place) => place.label);
  expect(await labels("portl")).toEqual(["Portland, Oregon, United States", "Portland, Maine, United States"]);
  expect(await labels("Portland, Ma")).toEqual(["Portland, Maine, United States"]);
  expect(await labels("Portland Or")).toEqual(["Portland, Oregon, United States"]);
  expect(await labels("")).toEqual([]);
  h.server.fail({ status: 429 });
  expect(await labels("Lis")).toEqual([]);
});

test.each([{ place: "home" }, { place: "My location" }, { place: "here" }, { latitude: 0, longitude: 0 }])(
  "%o stands for the asker's home, and is never looked up",
  async (input) => {
    expect((await h.call("get_current_weather", input, { home: "Berlin" })).text).toMatch(/^Berlin/);
    await expect(h.call("get_current_weather", input)).rejects.toThrow("Which place?");
  },
);

test("takes today, tomorrow and yesterday by the place's own calendar", async () => {
  expect((await h.call("get_forecast", { place: "Berlin", date: "Tomorrow" })).text).toContain("Thu 2026-06-11:");
  const past = await h.call("get_weather_history", { place: "Berlin", start_date: "yesterday" });
  expect(past.text).toMatch(/^Berlin, Germany, 2026-06-09\n/);
});
