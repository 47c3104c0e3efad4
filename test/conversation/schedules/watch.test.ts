import { expect, test } from "vitest";
import { nextCheck, sift } from "../../../src/conversation/schedules/watch.ts";
import { HOUR } from "../../../src/agent/durations.ts";

/** How many spells are news at each check. A forecast is a list of [from, to] in hours, and checks are 3 hours apart. */
function newsOf(forecasts: number[][][]) {
  let told: ReturnType<typeof sift>["told"] = [];
  return forecasts.map((forecast, check) => {
    const spells = forecast.map(([from, to]) => ({ startsAt: from! * HOUR, endsAt: to! * HOUR, description: "" }));
    const result = sift(told, spells, check * 3 * HOUR);
    told = result.told;
    return result.news.length;
  });
}

// prettier-ignore
test.each([
  ["grows and shrinks", [[[20, 26]], [[18, 30]], [[28, 29]]], [1, 0, 0]],
  ["goes and comes back", [[[20, 26]], [], [[21, 25]]], [1, 0, 0]],
  ["moves a few hours", [[[20, 22]], [[25, 27]], [[20, 22]]], [1, 0, 0]],
  ["splits in two", [[[20, 30]], [[20, 22], [27, 30]]], [1, 0]],
  ["is joined by another", [[[20, 22]], [[20, 22], [26, 28]]], [1, 1]],
  ["comes again the next night", [[[1, 4]], [[1, 4]], [[25, 28]]], [1, 0, 1]],
])("an event that %s", (_, forecasts, expected) => {
  expect(newsOf(forecasts)).toEqual(expected);
});

test("a place has one moment for its checks, and places are spread over the three hours", () => {
  const at = (label, after) => nextCheck({ place: { label } } as never, after);
  const first = at("Leeds", 0);
  expect(at("Leeds", first - 1)).toBe(first);
  expect(at("Leeds", first)).toBe(first + 3 * HOUR);
  const minutes = Array.from({ length: 1800 }, (_, index) => Math.floor(at(`Town ${index}`, 0) / 60_000));
  expect(
    Math.max(
      ...Map.groupBy(minutes, Number)
        .values()
        .map(({ length }) => length),
    ),
  ).toBeLessThan(30);
});
