import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { currentTime, resolveZone, timeTool } from "../../src/tools/time.ts";
import { call } from "./call.ts";

async function locate(place) {
  if (place !== "Mumbai") throw new Error(`No place called ${place}.`);
  return { label: "Mumbai, India", timeZone: "Asia/Kolkata" };
}

beforeEach(() => void vi.useFakeTimers({ now: new Date("2026-07-03T17:05:00Z"), toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

it.each([
  [undefined, "Friday 2026-07-03 17:05 UTC"],
  ["asia/jakarta", "Saturday 2026-07-04 00:05 in Asia/Jakarta (UTC+07:00)"],
  ["America/New York", "Friday 2026-07-03 13:05 in America/New_York (UTC-04:00)"],
  ["EST", "Friday 2026-07-03 13:05 in America/New_York (UTC-04:00)"],
  ["BST", "Friday 2026-07-03 18:05 in Europe/London (UTC+01:00)"],
  ["Eastern Standard Time", "Friday 2026-07-03 13:05 in America/New_York (UTC-04:00)"],
  ["HST", "Friday 2026-07-03 07:05 in Pacific/Honolulu (UTC-10:00)"],
  ["Mumbai time", "Friday 2026-07-03 22:35 in Mumbai, India (UTC+05:30)"],
  ["GMT-3", "Friday 2026-07-03 14:05 UTC-03:00"],
  ["+0545", "Friday 2026-07-03 22:50 UTC+05:45"],
  ["Mumbai", "Friday 2026-07-03 22:35 in Mumbai, India (UTC+05:30)"],
  ["Asia/Mumbai", "Friday 2026-07-03 22:35 in Mumbai, India (UTC+05:30)"],
])("tells the time in %s", async (where, time) => {
  expect(await currentTime(where, {}, locate)).toBe(time);
});

it("defaults to the asker's zone", async () => {
  expect(await call(timeTool(locate), { timezone: null }, { context: { timeZone: "Europe/Kyiv" } })).toBe(
    "Friday 2026-07-03 20:05 in Europe/Kyiv (UTC+03:00)",
  );
});

it("refuses what is neither a zone nor a place", async () => {
  await expect(resolveZone("UTC+25", locate)).rejects.toThrow("offset");
  await expect(resolveZone("Nowhere", locate)).rejects.toThrow("No place called Nowhere");
});

it.each([undefined, "local time", "my location"])("goes by the asker's home for %s", async (where) => {
  expect(await currentTime(where, { home: "Mumbai" }, locate)).toContain("22:35 in Mumbai");
});
