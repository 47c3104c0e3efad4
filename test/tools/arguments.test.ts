import { expect, it } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import { Schedules, scheduleTools } from "../../src/conversation/schedules/index.ts";
import { standardTools } from "../../src/tools/index.ts";
import { createWeather } from "../../src/tools/weather/index.ts";

const { forecasting, general } = standardTools(createWeather());
const schedules = new Schedules({ store: { table: () => ({}) }, log: SILENT } as never);
const tools = [...forecasting, ...general, ...scheduleTools(schedules)];

it.each([
  ["get_current_weather", { location: "Berlin" }],
  ["get_forecast", { city: "Berlin" }],
  ["get_air_quality", { city: "Berlin" }],
  ["get_weather_history", { to: "2026-01-09", start_date: "2026-01-02" }],
  ["suggest_activity", { location: "Berlin" }],
  ["get_current_time", { place: "Tokyo" }],
  ["random_number", { minimum: 50, max: 60 }],
  ["set_reminder", { timezone: "Asia/Tokyo", when: "6pm", what: "tea" }],
  ["watch_weather", { below: 5, place: "Leeds", condition: "frost" }],
])("%s refuses a misnamed argument, for which a default would silently stand in", (name, input) => {
  const tool = tools.find((each) => each.name === name)!;
  expect(() => tool.parse(input)).toThrow(`Unrecognized key: "${Object.keys(input)[0]}"`);
  expect(JSON.stringify(tool.parameters)).not.toContain("additionalProperties");
});
