import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { calculate, calculator } from "../../src/tools/calculator/index.ts";
import { tokenize } from "../../src/tools/calculator/tokens.ts";
import { call } from "./call.ts";

const gives = (cases) =>
  it.each(Object.entries(cases))("%s is %s", async (sum, result) => expect(await calculate(sum)).toBe(result));

describe("exact arithmetic", () => {
  gives({
    "(10+20)*3": "90",
    "0.1+0.2": "0.3",
    "1/3*3": "1",
    "2**100": "1267650600228229401496703205376",
    "2^3^2": "512",
    "-2^2": "-4",
    "2^-2": "0.25",
    "9007199254740993 + 2": "9007199254740995",
    "25!": "15511210043330985984000000",
    "2^1000 mod 7": "2",
    "10 % 3": "1",
    "-7 mod 3": "2",
    "10 % -3": "-2",
    "sqrt(16)": "4",
    "(-8)^(1/3)": "-2",
    "round(2.5)": "3",
    "round(-2.5)": "-3",
    "round(1.005, 2)": "1.01",
    "round(pi, 2)": "3.14",
    "floor(-0.5)": "-1",
    "floor(log10(1000))": "3",
    "ncr(52,5)": "2598960",
    "median(1,2,3,10)": "2.5",
    "lcm(4, 6)": "12",
    "1e-30": "1e-30",
  });

  it("reads a plain sum as it would one that needs respelling", () => {
    const sums = fc.array(fc.constantFrom(..."0 1 27 3.5 .5 ( ) + - * / ^".split(" "), " "), { maxLength: 12 });
    const property = fc.property(sums, (pieces) => {
      expect(tokenize(pieces.join(""))).toEqual(tokenize(`${pieces.join("")} =`));
    });
    return fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it("agrees with BigInt", async () => {
    const big = fc.bigInt(-(10n ** 200n), 10n ** 200n);
    await fc.assert(
      fc.asyncProperty(big, big, big, async (a, b, c) => {
        expect(await calculate(`${a} * ${b} - ${c}`)).toBe(String(a * b - c));
      }),
      { seed: 1 },
    );
  });
});

describe("approximations say so", () => {
  gives({
    "1/3": "≈ 0.333333333333333",
    "sqrt(2)": "≈ 1.4142135623731",
    "sin(30°)": "≈ 0.5",
    "sin(pi)": "≈ 0",
    "sqrt(2)^2 - 2": "≈ 0",
    "1000!": "≈ 4.02387260077094e+2567",
    "10^1000 + 1": "≈ 1e+1000",
    "10^30/3": "≈ 3.33333333333333e+29",
    "1000*1.05^30": "≈ 4321.94237515066",
    "1e40 m + 1 m to m": "≈ 1e+40 m",
  });
});

describe("sums as people type them", () => {
  gives({
    "15% of 80": "12",
    "80 + 15%": "92",
    "5% + 15%": "0.2",
    "20% off $50": "40",
    "1,234.5 × 2 ÷ 3": "823",
    "3x4": "12",
    "0x1F": "31",
    "5² − 1 =": "24",
    "2½ * 2": "5",
    "√9": "3",
    "6/2(1+2)": "9",
    "max(100,200)": "200",
    "max (100,200)": "200",
    "max (1,2)": "2",
    "max(1,200, 900)": "1200",
    "sqrt(1,000,000)": "1000",
    "3 million / 2 million": "1.5",
    "Math.pow(2, 3)": "8",
    "1,5 + 2,25": "3.75",
    "0,125 * 8": "1",
    "1 1/2 + 2": "3.5",
    "10% 200": "20",
    "15% x 80": "12",
    "5k * 2": "10000",
    "$1.5M / 3": "500000",
    "$3bn / $2M": "1500",
    "5 squared + 2 cubed": "33",
    "2 to the power of 8": "256",
    "what is the square root of 81?": "9",
    "sqrt 16 + 9": "13",
    "log(8) / log(2)": "≈ 3",
    "3 * log(8) / log(2)": "≈ 9",
    "Math.log(e)": "≈ 1",
    "2027-03-01 - 2026-12-25": "66 days",
    "(2028-03-01 - 2028-02-02) to weeks": "4 weeks",
  });
});

describe("units", () => {
  gives({
    "5 mi to km": "8.04672 km",
    "72°F to °C": "≈ 22.2222222222222 degC",
    "-40 F to C": "-40 degC",
    "0 C in F": "32 degF",
    "5 ft 10 in to cm": "177.8 cm",
    "2.54 cm in in": "1 in",
    "60 mph to km/h": "96.56064 km / h",
    "100 km / 2 h": "50 km / h",
    "2 h * 60 km/h": "120 km",
    "1/2 kg to g": "500 g",
    "round(5 km to mi, 2)": "3.11 mi",
    "asin(0.5) to deg": "≈ 30 deg",
    "10 km / 2 km": "5",
    "100M to km": "0.1 km",
    "1 KB to B": "1000 B",
    "500 mb to gb": "0.5 GB",
    "1 Gb to MB": "125 MB",
    "500 MB / 10 Mbps to s": "400 s",
    "250 ML to L": "0.25 L",
    "200 Cal to kJ": "836.8 kJ",
    "2 cups to tbsp": "32 tablespoon",
    "1 tablespoon to teaspoons": "3 teaspoons",
    "8 fl oz to cups": "1 cups",
    "1 acre to sq ft": "43560 ft^2",
    "2 kwh to J": "7200000 J",
    "2 1/2 hrs to mins": "150 mins",
    "5'10\" to cm": "177.8 cm",
    "30 C - 10 C": "20 degC",
    "(20 + 5) C to F": "77 degF",
  });
});

it.each([
  ["", /nothing/],
  ["1/0", /zero/],
  ["tan(90 deg)", /zero/],
  ["sqrt(-1)", /real/],
  ["(1+2", /bracket/],
  ["1,500 + 2,5", /with a point/],
  ["1.234,56", /with a point/],
  ["1/2 1/4", /operator/],
  ["log(100)", /ln.*log10/],
  ["€50 + $20", /currencies/],
  ["2027-01-02 + 30", /date/],
  ["12/25/2026 - 1/2/2026", /date/],
  ["2027-02-30 - 2027-01-01", /date/],
  ["86 F - 20 C", /difference/],
  ["30 C - 10 C to F", /difference/],
  ["1 000", /operator/],
  ["max(1,000)", /ambiguous/],
  ["5 kg + 2 m", /kg and m/],
  ["5 usd to eur", /"usd"/],
  ["9^9^9", /too large/],
  ["1e-999999999", /too small/],
  ["1e9!", /0 to 2000/],
  ["sin(1e900)", /too large/],
  ["10^2000 + 1 - 10^2000", /more digits/],
  ["2^10000 mod 7", /remainder/],
  ["(1 m)^1e9", /power/],
  ["zeros(3e7)", /no function/],
  ["1:1e9", /no meaning/],
  ["evaluate(1)", /no function/],
  ["constructor", /not a known/],
  ["a = 1", /no meaning/],
  ["(".repeat(200), /nest/],
  ["1+".repeat(600), /1000 characters/],
])("refuses %s", async (sum, cause) => {
  await expect(calculate(sum)).rejects.toThrow(cause);
});

it("finishes a long sum, wherever it runs", async () => {
  expect(await calculate(Array(80).fill("2000!/1999!").join("+"))).toBe("≈ 160000");
});

it("is a tool", async () => {
  expect(await call(calculator, { expression: "2+2" })).toBe("4");
});
