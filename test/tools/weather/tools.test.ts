import { describe, expect, test, vi } from "vitest";
import { currentReport, forecastReport, weatherTools } from "../../../src/tools/weather/index.ts";
import { FAIR, STORM } from "../../support/open-meteo.ts";
import { HOUR, NOW, weatherHarness } from "./harness.ts";

const h = await weatherHarness();
const text = async (...call: Parameters<typeof h.call>) => (await h.call(...call)).text;
const RAIN = { ...FAIR, weather_code: 63, precipitation: 3, precipitation_probability: 90 };
const hourAt = (time: string) => (at: number) => (at === Date.parse(time) ? RAIN : FAIR);

test("the five tools stay short enough for a small model's prompt", () => {
  const specs = weatherTools(h.weather).map(({ name, description, parameters }) => ({ name, description, parameters }));
  expect(specs).toHaveLength(5);
  expect(JSON.stringify(specs).length).toBeLessThan(1500);
});

describe("get_current_weather", () => {
  test("gives every reading, the local time and the credit", async () => {
    h.server.override("Jakarta", { ...FAIR, relative_humidity_2m: 70, dew_point_2m: 14, wind_direction_10m: 350 });
    const result = await h.call("get_current_weather", { place: "Jakarta" });
    expect(result.text.split("\n")).toEqual([
      "Jakarta, Indonesia, Wed 2026-06-10 15:15 local time",
      "mainly clear, 20°C, feels like 20°C",
      "humidity 70%, dew point 14°C, precipitation 0 mm",
      "wind 8 km/h from N, gusts 14 km/h",
      "today 20°C, 0% chance of precipitation",
      "severe: no",
    ]);
    expect(result.credits).toEqual([{ text: "Weather data by Open-Meteo.com", url: "https://open-meteo.com/" }]);
  });

  test.each([
    [{ place: "Chicago" }, {}, "68°F"],
    [{ latitude: 41.85, longitude: -87.65 }, {}, "68°F"],
    [{ place: "Chicago" }, { units: "metric" }, "20°C"],
    [{ place: "Chicago", units: "imperial" }, { units: "metric" }, "68°F"],
    [{ place: "" }, { home: "Leeds" }, "20°C"],
    [{ place: "Leeds", latitude: 0, longitude: 0 }, { home: "Chicago" }, "Leeds, England"],
  ] as const)("%j with %j shows %s", async (input, context, shown) => {
    for (const town of ["Chicago", "Leeds"]) h.server.override(town, FAIR);
    expect(await text("get_current_weather", input, context)).toContain(shown);
  });

  test("asks for what is missing", async () => {
    await expect(text("get_current_weather", {})).rejects.toThrow("Which place?");
    await expect(text("get_current_weather", { latitude: 5 }, { home: "Leeds" })).rejects.toThrow("Give both");
  });

  test.each([
    [STORM, "severe: YES (thunderstorm, damaging wind)"],
    [{ apparent_temperature: 43 }, "severe: YES (extreme heat)"],
    [{ weather_code: null, temperature_2m: null }, "no data, no data, feels like 68°F"],
    [{ precipitation: null }, "precipitation no data"],
    [{ precipitation: 0.1 }, "precipitation under 0.01 in"],
    [{ dew_point_2m: -17.9 }, "dew point 0°F"],
  ])("shows %j as %s", async (values, shown) => {
    h.server.override("Chicago", { ...FAIR, ...values });
    expect(await text("get_current_weather", { place: "Chicago" })).toContain(shown);
  });
});

describe("get_forecast", () => {
  test("gives 16 days with a chart, and a day without data as such", async () => {
    const result = await h.call("get_forecast", { place: "Lisbon", days: 16 });
    expect(result.text.split("\n")).toHaveLength(17);
    expect(result.text).toMatch(/Thu 2026-06-25: no data$/);
    expect(result.files).toMatchObject([{ mediaType: "image/png", description: expect.stringContaining("Lisbon") }]);
  });

  test("puts rain in the hour that it falls in, not the one it is stamped with", async () => {
    h.server.override("Berlin", hourAt("2026-06-10T13:00Z"));
    const result = await text("get_forecast", { place: "Berlin", days: 1 });
    expect(result).toContain("Wed 15:00 rain, 20°C, precip 3 mm (90% chance)\nWed 16:00 mainly clear, 20°C, dry");
    expect(result).not.toContain("Wed 09:00");
  });

  test.each([
    ["2026-10-23", "2026-10-25", 25, "13:00", /sunrise 0[67]:/],
    ["2026-03-27", "2026-03-29", 23, "14:00", /sunset 19:/],
  ])("asked on %s, has the hours of %s right across the clock change", async (today, date, count, wet, sun) => {
    vi.setSystemTime(Date.parse(`${today}T10:00Z`));
    h.server.override("Berlin", hourAt(`${date}T12:00Z`));
    const result = await text("get_forecast", { place: "Berlin", date });
    expect(result.match(/^Sun \d\d:00/gm)).toHaveLength(count);
    expect(result).toContain(`Sun ${wet} rain`);
    expect(result).toMatch(sun);
  });

  test("starts with the place's own today, also just after its midnight", async () => {
    vi.setSystemTime(Date.parse("2026-06-10T18:14Z"));
    expect(await text("get_forecast", { place: "Kathmandu", days: 3 })).toMatch(/times\nWed 2026-06-10/);
    vi.setSystemTime(Date.parse("2026-06-10T18:16Z"));
    expect(await text("get_forecast", { place: "Kathmandu", days: 3 })).toMatch(/times\nThu 2026-06-11/);
  });

  test("counts days from the date when given both", async () => {
    const weekend = await text("get_forecast", { place: "Berlin", date: "2026-06-13", days: 2 });
    expect(weekend.match(/\d{4}-\d\d-\d\d/g)).toEqual(["2026-06-13", "2026-06-14"]);
    expect(weekend.match(/^S.. \d\d:00/gm)).toHaveLength(16);
  });

  test("gives no sunrise under the midnight sun", async () => {
    expect(await text("get_forecast", { place: "Tromsø", days: 1 })).not.toContain("sunrise");
  });

  test("flags only the day with a severe hour", async () => {
    h.server.override("Berlin", (at) =>
      at === Date.parse("2026-06-11T22:00Z") ? { ...FAIR, apparent_temperature: 41 } : FAIR,
    );
    const lines = (await text("get_forecast", { place: "Berlin" })).split("\n");
    expect(lines.filter((line) => line.includes("SEVERE"))).toEqual([expect.stringMatching(/^Fri .*extreme heat/)]);
  });

  test.each([
    ["next week", /not a date/],
    ["2026-06-09", /16 days from today, 2026-06-10/],
    ["2026-06-26", /16 days from today/],
  ])("refuses the date %s", async (date, message) => {
    await expect(text("get_forecast", { place: "Berlin", date })).rejects.toThrow(message);
  });
});

test("get_air_quality gives bands, pollen where there is any, and both credits", async () => {
  h.server.override("Berlin", { us_aqi: 101, european_aqi: 20, grass_pollen: 33 });
  h.server.override("Delhi", { us_aqi: 420, european_aqi: null });
  const berlin = await h.call("get_air_quality", { place: "Berlin" });
  expect(berlin.text).toContain("US AQI 101 (unhealthy for sensitive groups), European AQI 20 (good)");
  expect(berlin.text).toMatch(/pollen grains\/m³: grass 33$/);
  expect(berlin.credits.map((credit) => credit.text).join()).toMatch(/Open-Meteo.*CAMS/);
  expect(await text("get_air_quality", { place: "Delhi" })).toMatch(
    /hazardous\), European AQI no data.*pollen: no data/s,
  );
});

describe("get_weather_history", () => {
  const history = (start_date: string, end_date?: string, place = "Berlin") =>
    h.call("get_weather_history", { place, start_date, end_date });

  test("gives a day of the other season from its own midnight to its own midnight", async () => {
    h.server.override("Berlin", hourAt("2020-01-15T22:00Z"));
    const { hours, days } = await h.weather.history("Berlin", "2020-01-15", "2020-01-15");
    expect(days.map((day) => day.date)).toEqual(["2020-01-15"]);
    expect(hours[0]!.at).toBe(Date.parse("2020-01-14T23:00Z"));
    expect(hours.map((hour) => hour.precipitation)).toEqual([...Array(23).fill(0), 3]);
  });

  test("sums a long range up by year, and counts the days without data", async () => {
    const hole = (at: number) => new Date(at).toISOString().startsWith("2021-03-03T12");
    h.server.override("Berlin", (at) =>
      hole(at) ? { temperature_2m: null, precipitation: null } : hourAt("2022-05-05T12:00Z")(at),
    );
    const result = await history("2020-01-01", "2024-12-31");
    expect(result.text).toContain(
      "In all: mean low 20°C, mean high 20°C, precip 3 mm, wet days 1, days with data missing 1",
    );
    expect(result.text).toContain("wettest 3 mm on 2022-05-05");
    expect(result.text.split("\n")).toHaveLength(8);
    expect(result.files[0]!.description).toMatch(/by month .* Some data is missing/);
  });

  test("takes the last days from the forecast, and ends a range with today", async () => {
    expect((await history("2026-06-08", "2026-06-30")).text).toMatch(/to 2026-06-10\n.*partly forecast/s);
    expect(h.server.requests.at(-1)!.endpoint).toBe("forecast");
    vi.setSystemTime(Date.parse("2026-06-10T22:00Z"));
    expect((await history("2026-05-01", "2026-06-30", "Auckland")).text).toContain("2026-05-01 to 2026-06-10");
    expect((await history("1940-01-01")).text).toContain("Mon 1940-01-01: ");
  });

  test.each([
    ["2026-02-30", undefined, /not a date/],
    ["2020-02-02", "2020-02-01", /before the start/],
    ["1939-12-31", undefined, /start on 1940/],
    ["2026-06-11", undefined, /in the future/],
    ["1990-01-01", "2020-01-01", /at most 5 years/],
  ])("refuses %s to %s", async (start, end, message) => {
    await expect(history(start, end)).rejects.toThrow(message);
  });
});

describe("suggest_activity", () => {
  test("finds the one dry window", async () => {
    const dry = Date.parse("2026-06-10T14:00Z");
    h.server.override("Berlin", (at) => (at >= dry && at < dry + 2 * HOUR ? FAIR : RAIN));
    expect((await text("suggest_activity", { place: "Berlin", activity: "Picnic" })).split("\n").slice(1)).toEqual([
      "Wed 16:00–18:00 a picnic, 98/100: mainly clear, 20°C, dry, comfortable",
    ]);
  });

  test.each([
    [{ apparent_temperature: 31 }, undefined, /first\n.* a swim/],
    [{ apparent_temperature: 4 }, undefined, /first\n.* a run/],
    [{}, "kite flying", /first\n.* kite flying/],
    [{}, "stargazing", /first\nWed 2\d:00/],
    [RAIN, "cycling", /no good time outdoors, too wet\. Indoors instead: a spin class/],
    [STORM, undefined, /severe weather \(thunderstorm\)\. Indoors instead/],
  ])("in %j, for %s, says %s", async (values, activity, advice) => {
    h.server.override("Berlin", { ...FAIR, ...values });
    expect(await text("suggest_activity", { place: "Berlin", activity })).toMatch(advice);
  });

  test("does not take missing data for fine weather", async () => {
    h.server.override("Berlin", { ...FAIR, precipitation: null });
    await expect(text("suggest_activity", { place: "Berlin" })).rejects.toThrow("No weather data");
  });
});

describe("reports", () => {
  test("hold what the tools would have said", async () => {
    h.server.override("Leeds", (at) => (at < NOW + HOUR ? { ...FAIR, ...STORM } : FAIR));
    const now = await currentReport(h.weather, {}, { home: "Leeds" });
    expect(now).toMatchObject({
      title: "Weather in Leeds, England, United Kingdom",
      chart: { mediaType: "image/png" },
    });
    expect(now.text).toMatch(/^Thunderstorm, 20°C.*Severe weather/s);
    expect(now.credits).toHaveLength(1);
    expect(now.summary).toBe(await text("get_current_weather", { place: "Leeds" }));

    const ahead = await forecastReport(h.weather, { place: "Leeds", days: 3 }, { units: "imperial" });
    expect(ahead.text).toContain("Wed 10 Jun: thunderstorm");
    expect(ahead.fields.at(-1)).toEqual({ name: "Fri 12 Jun", value: "Mainly clear, 68°F, dry" });
    expect(ahead.summary).toBe(await text("get_forecast", { place: "Leeds", days: 3, units: "imperial" }));
  });

  test("give the fallback's weather without a chart", async () => {
    h.server.fail({ endpoint: "forecast", status: 429 });
    const report = await currentReport(h.restart({ openWeatherMapKey: "any" }), { place: "Leeds" }, {});
    expect(report).toMatchObject({ chart: undefined, credits: [{ text: "Weather data by OpenWeather" }] });
  });
});
