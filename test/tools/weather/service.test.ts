import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { weatherEnvSchema, weatherSettings } from "../../../src/tools/weather/settings.ts";
import { originOf } from "../../../src/tools/weather/sources/open-meteo.ts";
import { FAIR, startOpenMeteo, STORM } from "../../support/open-meteo.ts";
import { NOW, weatherHarness } from "./harness.ts";

const h = await weatherHarness({ delayMs: 2, openWeatherMapKey: "right-map-key" });
const point = (n: number) => ({ latitude: n / 10, longitude: 0 });

describe("requests", () => {
  test("are shared in flight, and cached until the quarter hour ends", async () => {
    await Promise.all(Array.from({ length: 50 }, () => h.weather.current("Berlin")));
    await h.weather.current("BERLIN");
    expect(h.server.requests.map((request) => request.endpoint)).toEqual(["search", "forecast"]);
    vi.setSystemTime(NOW + 10 * 60_000);
    expect((await h.weather.current("Berlin")).at).toBe(NOW + 10 * 60_000);
    expect(h.server.requests).toHaveLength(3);
  });

  test("go on for the others when one caller gives up", async () => {
    const release = h.server.hold();
    const stop = new AbortController();
    const [first, second] = [h.weather.current("Berlin", stop.signal), h.weather.current("Berlin")];
    stop.abort(new Error("stopped"));
    await expect(first).rejects.toThrow("stopped");
    release();
    expect((await second).place.label).toBe("Berlin, Germany");
  });

  test("are open four at a time, and refused at once when 500 wait", async () => {
    const weather = h.restart({ timeoutMs: 25_000 });
    const release = h.server.hold();
    const accepted = Array.from({ length: 504 }, (_, n) => weather.current(point(n)));
    await expect(weather.current(point(600))).rejects.toThrow("too many look-ups waiting");
    await expect.poll(() => h.server.requests.length, { timeout: 10_000 }).toBe(4);
    release();
    await Promise.all(accepted);
    expect(h.server.mostOpen).toBe(4);
  });

  test("are tried once more after a passing fault", async () => {
    h.server.fail({ status: 429, reason: "Too many concurrent requests", times: 1 });
    await h.weather.current(point(1));
    expect(h.server.requests.map((request) => request.status)).toEqual([429, 200]);
  });

  test("give up in time, queued ones too", async () => {
    // A server of its own, since requests that were given up can still arrive after the test.
    const silent = await startOpenMeteo();
    const weather = h.restart({ ...silent.settings, timeoutMs: 50 });
    silent.hold();
    const all = await Promise.all([0, 1, 2, 3, 4, 5].map((n) => weather.current(point(n)).catch((e) => e.message)));
    expect(new Set(all)).toEqual(new Set(["No weather data: Open-Meteo did not answer in time."]));
    await silent.close();
  });

  test.each([
    [429, '{"error":true,"reason":"Daily API request limit exceeded"}', /limiting the bot's requests/],
    [400, '{"error":true,"reason":"The supplied API key is invalid."}', /refused the bot's API key/],
    [400, '{"error":true,"reason":"Bad query paid-secret-key"}', /HTTP 400 \(Bad query \[secret\]\)/],
    [502, "<html>paid-secret-key</html>", /HTTP 502\.$/],
    [200, "<html>paid-secret-key</html>", /cannot be read/],
    [200, '{"timezone":"GMT","utc_offset_seconds":0,"current":{"time":"2026-06-10T08:15"}}', /has none/],
  ])("that fail (%#) name the cause, hide the key and are not cached", async (status, body, message) => {
    const weather = h.restart({ openMeteoKey: "paid-secret-key" });
    h.server.serve(body, { status });
    const error = await weather.current(point(1)).catch((failure) => failure);
    expect(error.message).toMatch(message);
    expect(inspect(error)).not.toContain("paid-secret-key");
    expect(h.server.requests[0]!.query.apikey).toBe("paid-secret-key");
    h.server.reset();
    expect((await weather.current(point(1))).temperature).toBeTypeOf("number");
  });

  test("say so when the server is down", async () => {
    const gone = await startOpenMeteo();
    await gone.close();
    await expect(h.restart(gone.settings).current("Berlin")).rejects.toThrow("cannot be reached (ECONNREFUSED)");
  });
});

describe("OpenWeatherMap", () => {
  test("gives the current weather of the place that was found, under its own credit", async () => {
    h.restart({ openWeatherMapKey: "right-map-key" });
    h.server.override("Portland, Maine", { ...FAIR, ...STORM });
    h.server.fail({ endpoint: "forecast", status: 429 });
    const { text, credits } = await h.call("get_current_weather", { place: "Portland, Maine" });
    expect(text).toMatch(/^Portland, Maine, United States, Wed 2026-06-10 04:20 local time\nthunderstorm, 68°F/);
    expect(text).toMatch(/dew point no data.*wind 34 mph.*severe: YES/s);
    expect(credits.map((credit) => credit.text)).toEqual(["Weather data by OpenWeather"]);
  });

  test("finds the place itself when the search is down too", async () => {
    h.restart({ openWeatherMapKey: "right-map-key" });
    h.server.fail({ status: 429 });
    const { text } = await h.call("get_current_weather", { place: "Kathmandu" });
    expect(text).toContain("Kathmandu, NP (27.702, 85.321), Wed 2026-06-10 14:05");
  });

  test("is not asked about a place that does not exist", async () => {
    await expect(h.restart({ openWeatherMapKey: "right-map-key" }).current("Xyzzy")).rejects.toThrow("No place");
    expect(h.server.requests.map((request) => request.endpoint)).toEqual(["search"]);
  });

  test("failing too gives both causes", async () => {
    h.server.fail({ status: 429 });
    await expect(h.restart({ openWeatherMapKey: "wrong-map-key" }).current("Berlin")).rejects.toThrow(
      /^No weather data: Open-Meteo is limiting .* OpenWeatherMap refused the bot's API key\.$/,
    );
  });
});

describe("settings", () => {
  test("take a trailing slash", async () => {
    const env = weatherEnvSchema.parse({ ...h.server.env, OPEN_METEO_URL: `${h.server.url}/` });
    expect((await h.restart(weatherSettings(env)).current("Oslo")).place.label).toBe("Oslo, Norway");
  });

  test.each([
    ["localhost:8080", /http\(s\) address .* such as/],
    ["http://localhost:8080?apikey=1", /no query/],
    ["http://localhost:8080/v1/forecast", /end before the API's own path/],
  ])("refuse %s with the mend", (url, message) => {
    expect(weatherEnvSchema.safeParse({ OPEN_METEO_URL: url }).error?.issues[0]?.message).toMatch(message);
  });

  test("choose the public hosts, or the paid ones with a key", () => {
    expect(originOf("forecast", {})).toBe("https://api.open-meteo.com");
    expect(originOf("archive", { openMeteoKey: "k" })).toBe("https://customer-archive-api.open-meteo.com");
    expect(originOf("search", { openMeteoUrl: h.server.url })).toBe("https://geocoding-api.open-meteo.com");
  });
});
