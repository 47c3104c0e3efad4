import { afterAll, afterEach, beforeEach, vi } from "vitest";
import type { RunContext } from "../../../src/agent/context.ts";
import type { Attachment, Credit } from "../../../src/agent/tool.ts";
import { createWeather, weatherTools, type WeatherSettings } from "../../../src/tools/weather/index.ts";
import { startOpenMeteo, type OpenMeteoOptions } from "../../support/open-meteo.ts";

export const HOUR = 3_600_000;
/** A Wednesday, 10:20 in Berlin. */
export const NOW = Date.parse("2026-06-10T08:20Z");

/** A stand-in for the test file, and for each test an empty cache and a clock that stands at NOW. */
export async function weatherHarness(options?: OpenMeteoOptions) {
  const server = await startOpenMeteo(options);
  const harness = {
    server,
    weather: createWeather(server.settings),
    restart(settings?: WeatherSettings) {
      return (harness.weather = createWeather({ ...server.settings, ...settings }));
    },
    async call(name: string, input: object, context: RunContext = {}) {
      const tool = weatherTools(harness.weather).find((candidate) => candidate.name === name)!;
      const files: Attachment[] = [];
      const credits: Credit[] = [];
      const text = await tool.execute(tool.parse(input), {
        context,
        signal: new AbortController().signal,
        attach: (file) => files.push(file),
        credit: (source) => credits.push(source),
      });
      return { text: text as string, files, credits };
    },
  };
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ["Date"], now: NOW });
    server.reset();
    harness.restart();
  });
  afterEach(() => vi.useRealTimers());
  afterAll(() => server.close());
  return harness;
}
