import { expect, it } from "vitest";
import { randomNumber, roll } from "../../src/tools/random.ts";
import { call } from "./call.ts";

const draw = async (input, times) =>
  (await Promise.all(Array.from({ length: times }, () => call(randomNumber, input)))).map(Number);

it("includes both bounds and nothing else", async () => {
  expect(new Set(await draw({ min: -1, max: 1 }, 300))).toEqual(new Set([-1, 0, 1]));
  expect(new Set(await draw({ max: 2 }, 300))).toEqual(new Set([1, 2]));
});

it("covers the widest range evenly", async () => {
  const numbers = await draw({ min: Number.MIN_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER }, 4000);
  expect(numbers.every(Number.isSafeInteger)).toBe(true);
  // Nine standard deviations.
  expect(Math.abs(numbers.filter((n) => n < 0).length - 2000)).toBeLessThan(290);
});

it("refuses bounds in the wrong order", async () => {
  await expect(call(randomNumber, { min: 5, max: 1 })).rejects.toThrow("min (5) is above max (1)");
});

it("rolls dice", () => {
  expect(roll()).toMatch(/^d6: [1-6]$/);
  expect(roll("100")).toMatch(/^d100: \d+$/);
  expect(roll("5-7")).toMatch(/^5-7: [567]$/);
  expect(roll(" 2D1 + 3 - d1")).toBe("2d1+3-d1: [1, 1] + 3 - [1] = 4");
});

it("keeps the highest or lowest dice, and takes a roll as people type it", () => {
  for (let i = 0; i < 50; i++) {
    const [a, b, c, d, best] = roll("4d6kh3").split(":")[1]!.match(/\d+/g)!.map(Number) as [
      number,
      number,
      number,
      number,
      number,
    ];
    expect(best).toBe(a + b + c + d - Math.min(a, b, c, d));
    const [first, second, worst] = roll("2d20kl1").split(":")[1]!.match(/\d+/g)!.map(Number);
    expect(worst).toBe(Math.min(first!, second!));
  }
  expect(roll("3+d1")).toBe("3+d1: 3 + [1] = 4");
  expect(roll("5 to 7")).toMatch(/^5-7: [567]$/);
});

it.each(["banana", "2d6kh3", "2d6kh0", "3+4", "0d6", "d0", "101d6", "60d6+60d6", "d99999999999", "2d6+", "1 0"])(
  "refuses the roll %s",
  (dice) => {
    expect(() => roll(dice)).toThrow(/roll|die/i);
  },
);
