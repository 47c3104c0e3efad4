import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Canned } from "../support/open-meteo.ts";
import { weatherHarness } from "../tools/weather/harness.ts";

const RECORDED = new URL("../../../shared/recorded/", import.meta.url);
const h = await weatherHarness();
const POINT = { latitude: 52.27, longitude: 6.89 };
const summary = async (...call: Parameters<typeof h.call>) => (await h.call(...call)).text;

const REPLAYS: Record<string, Canned & { check: () => Promise<void> }> = {
  "open-meteo-current-imperial.json": {
    endpoint: "forecast",
    async check() {
      expect(await summary("get_current_weather", { latitude: 40.71, longitude: -74.01 })).toMatch(
        /2026-05-11 18:30 local time\nmainly clear, 60.9°F, feels like 55.9°F\n.*\nwind 2 mph from SW/,
      );
    },
  },
  "open-meteo-current-celsius.json": {
    endpoint: "forecast",
    async check() {
      const now = await h.weather.current("New York");
      expect(now).toMatchObject({ at: Date.parse("2026-05-11T22:30Z"), temperature: 16.1, feelsLike: 13.3 });
      expect(now.wind).toBeCloseTo(2.1 * 1.609344);
    },
  },
  "open-meteo-daily-imperial.json": {
    endpoint: "forecast",
    async check() {
      const { days } = await h.weather.forecast("Anchorage");
      expect(days.map((day) => day.code)).toEqual([48, 45, 45, 3, 66, 66, 45]);
      expect(days[0]!.low! * 1.8 + 32).toBeCloseTo(19.6);
      expect(days[0]!.high! * 1.8 + 32).toBeCloseTo(27.4);
      const { text, files } = await h.call("get_forecast", { place: "Anchorage" });
      expect(text).toContain("Tue 2026-01-20: rime fog, 20 to 27°F, dry");
      expect(text).toContain("precip 0.06 in (12% chance), SEVERE (light freezing rain)");
      expect(files).toHaveLength(1);
    },
  },
  "open-meteo-hourly-codes.json": {
    endpoint: "forecast",
    async check() {
      const { days, hours, place } = await h.weather.forecast(POINT);
      expect(place.timeZone).toBe("GMT");
      expect(days.map((day) => day.code)).toEqual([80, 80, 80, 80, 80, 61, 61]);
      expect(hours.filter((hour) => hour.code !== null)).toHaveLength(168);
      expect(await h.weather.current(POINT)).toMatchObject({ code: 3, temperature: null });
    },
  },
  "open-meteo-forecast-nulls.json": {
    endpoint: "forecast",
    async check() {
      const text = await summary("get_forecast", { place: "Amsterdam", days: 16 });
      expect(text).toContain("2026-10-17: clear, low no data, high 18°C");
      expect(text).toMatch(/2026-10-18: no data$/m);
      expect((await h.weather.forecast(POINT, 16)).days.map((day) => day.high)).toEqual([18.3, null]);
    },
  },
  "open-meteo-archive.json": {
    endpoint: "archive",
    async check() {
      const { days, hours } = await h.weather.history("Amsterdam", "1953-01-31", "1953-02-01");
      expect(days[0]).toMatchObject({ date: "1953-01-31", gusts: 89.6, precipitation: 11.9, high: null });
      // Stamped with the summer offset, the reply's 01:00 is that January day's midnight.
      expect(hours[0]).toMatchObject({ at: Date.parse("1953-01-30T23:00Z"), temperature: 5.5 });
    },
  },
  "open-meteo-air-quality.json": {
    endpoint: "air-quality",
    async check() {
      expect(await summary("get_air_quality", { place: "Amsterdam" })).toContain(
        "US AQI 65 (moderate), European AQI 44 (moderate)\nµg/m³: PM2.5 22.1",
      );
    },
  },
  "open-meteo-geocoding-london.json": {
    endpoint: "search",
    async check() {
      expect(await h.weather.searchPlaces("London")).toHaveLength(5);
      for (const query of ["London", "London, UK"])
        expect(await h.weather.locate(query)).toMatchObject({
          countryCode: "GB",
          latitude: 51.50853,
          longitude: -0.12574,
        });
      expect((await h.weather.locate("London, KY")).label).toBe("London, Kentucky, United States");
    },
  },
  "open-meteo-geocoding-san-francisco.json": {
    endpoint: "search",
    async check() {
      expect(await h.weather.searchPlaces("San Francisco")).toHaveLength(3);
      expect(await h.weather.locate("San Francisco")).toMatchObject({
        countryCode: "US",
        latitude: 37.77493,
        longitude: -122.41942,
      });
      expect((await h.weather.locate("San Francisco, Morazán")).countryCode).toBe("SV");
    },
  },
  "open-meteo-geocoding-no-match.json": {
    endpoint: "search",
    async check() {
      await expect(h.weather.locate("London, UK")).rejects.toThrow('No place called "London, UK"');
    },
  },
  "openweathermap-current.json": {
    endpoint: "openweathermap",
    async check() {
      h.server.fail({ status: 429 });
      h.restart({ openWeatherMapKey: "any" });
      expect(await summary("get_current_weather", { place: "London" })).toMatch(
        /^London, GB .* 2020-04-28 05:37 local time\nmoderate rain, 8.9°C.*\nhumidity 87%.* 1.5 mm\nwind 21 km\/h from E\n/,
      );
    },
  },
  "openweathermap-error-401.json": {
    endpoint: "openweathermap",
    status: 401,
    async check() {
      h.server.fail({ status: 429 });
      await expect(h.restart({ openWeatherMapKey: "any" }).current("London")).rejects.toThrow(
        "OpenWeatherMap refused the bot's API key",
      );
    },
  },
};

test.each(readdirSync(RECORDED).filter((file) => /^(open-meteo|openweathermap)-/.test(file)))("%s", async (file) => {
  expect(REPLAYS).toHaveProperty([file]);
  const { check, ...how } = REPLAYS[file]!;
  h.server.serve(readFileSync(new URL(file, RECORDED)), how);
  await check();
});
