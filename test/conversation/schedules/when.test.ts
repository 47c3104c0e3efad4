import * as fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Refusal } from "../../../src/conversation/gate.ts";
import { nextTime, parseWhen } from "../../../src/conversation/schedules/when/index.ts";
import { resolveZone } from "../../../src/tools/time.ts";

const NEW_YORK = "America/New_York";
/** Wednesday, 10:00 in New York. Its clocks go forward on the 14th. */
const NOW = Date.parse("2027-03-10T15:00Z");
const TOWNS = { lisbon: "Europe/Lisbon", tokyo: "Asia/Tokyo", "são paulo": "America/Sao_Paulo", "new york": NEW_YORK };

async function locate(town) {
  if (!TOWNS[town.toLowerCase()]) throw new Refusal("invalid", `No place is called ${town}.`);
  return { label: town, timeZone: TOWNS[town.toLowerCase()] };
}

const parse = (text, own: string | null = NEW_YORK, now = NOW) =>
  parseWhen(text, now, async (where = own ?? undefined) => (where ? resolveZone(where, locate) : undefined));
const wall = (at, timeZone = NEW_YORK) => new Date(at).toLocaleString("sv", { timeZone }).slice(0, 16);

async function series(text, count, zone = NEW_YORK, now = NOW) {
  const { at, rule } = await parse(text, zone, now);
  const times = [at];
  while (times.length < count) times.push(await nextTime(rule!, times.at(-1)!, times.at(-1)!));
  return times;
}

afterEach(() => vi.unstubAllEnvs());

describe.each(["UTC", "Pacific/Auckland", "America/Los_Angeles"])("on a machine set to %s", (machine) => {
  test.each([
    ["in 20 minutes", "2027-03-10 10:20"],
    ["  In Twenty Minutes. ", "2027-03-10 10:20"],
    ["in forty-five minutes", "2027-03-10 10:45"],
    ["in sixteen minutes", "2027-03-10 10:16"],
    ["in 1h30", "2027-03-10 11:30"],
    ["in 1 day 2h", "2027-03-11 12:00"],
    ["at 17h", "2027-03-10 17:00"],
    ["tomorrow 6h30", "2027-03-11 06:30"],
    ["at 1730", "2027-03-10 17:30"],
    ["530pm", "2027-03-10 17:30"],
    ["ten past 5", "2027-03-10 17:10"],
    ["in 1:30", "2027-03-10 11:30"],
    ["in 00:20:00", "2027-03-10 10:20"],
    ["at 10h", "2027-03-11 10:00"],
    ["last day of the month", "2027-03-31 09:00"],
    ["2027-07-01T18:00:33.000", "2027-07-01 18:00"],
    ["6pm HST", "2027-03-10 23:00"],
    ["20m", "2027-03-10 10:20"],
    ["in 1h30m", "2027-03-10 11:30"],
    ["in 1.5 hours", "2027-03-10 11:30"],
    ["in an hour and a half", "2027-03-10 11:30"],
    ["in half an hour", "2027-03-10 10:30"],
    ["2 hours from now", "2027-03-10 12:00"],
    ["in 96 hours", "2027-03-14 11:00"],
    ["in 4 days", "2027-03-14 10:00"],
    ["in 2 days at 6pm", "2027-03-12 18:00"],
    ["next week", "2027-03-17 10:00"],
    ["in a month", "2027-04-10 10:00"],
    ["Friday 6pm", "2027-03-12 18:00"],
    ["6 p.m. on Friday", "2027-03-12 18:00"],
    ["friday", "2027-03-12 09:00"],
    ["friday 8", "2027-03-12 08:00"],
    ["Friday evening at 7", "2027-03-12 19:00"],
    ["Wednesday 9am", "2027-03-17 09:00"],
    ["Wednesday 11am", "2027-03-10 11:00"],
    ["Monday at half past 8", "2027-03-15 08:30"],
    ["quarter to 6pm", "2027-03-10 17:45"],
    ["tomorrow", "2027-03-11 09:00"],
    ["tomorrow morning", "2027-03-11 08:00"],
    ["tomorrow at 3", "2027-03-11 15:00"],
    ["tomorrow at 03:00", "2027-03-11 03:00"],
    ["tomorrow at midnight", "2027-03-12 00:00"],
    ["the day after tomorrow at noon", "2027-03-12 12:00"],
    ["today at 8", "2027-03-10 20:00"],
    ["tonight", "2027-03-10 21:00"],
    ["tonight at 1", "2027-03-11 01:00"],
    ["12 at night", "2027-03-11 00:00"],
    ["7 in the evening", "2027-03-10 19:00"],
    ["at six o'clock", "2027-03-10 18:00"],
    ["at 8", "2027-03-10 20:00"],
    ["at 11", "2027-03-10 11:00"],
    ["8.30pm", "2027-03-10 20:30"],
    ["09:15", "2027-03-11 09:15"],
    ["on the 15th", "2027-03-15 09:00"],
    ["3 March", "2028-03-03 09:00"],
    ["at 5pm, 3 April", "2027-04-03 17:00"],
    ["April 3rd at 5", "2027-04-03 17:00"],
    ["13/4 9am", "2027-04-13 09:00"],
    ["2027-07-01 18:00", "2027-07-01 18:00"],
    ["2027-07-01T18:00:00", "2027-07-01 18:00"],
    ["2027-07-01T18:00:00Z", "2027-07-01 14:00"],
    ["<t:1814464800:R>", "2027-07-01 14:00"],
    ["Sunday 2:30am", "2027-03-14 03:30"],
    ["6pm Europe/Lisbon", "2027-03-10 13:00"],
    ["6pm Lisbon time", "2027-03-10 13:00"],
    ["Friday Lisbon time", "2027-03-12 04:00"],
    ["6pm in São Paulo", "2027-03-10 16:00"],
    ["tomorrow 9am (Tokyo time)", "2027-03-11 19:00"],
    ["6 pm New York time", "2027-03-10 18:00"],
    ["6pm in Lisbon tomorrow", "2027-03-11 13:00"],
    ["6pm -08:00", "2027-03-10 21:00"],
    ["next week Friday around 3pm", "2027-03-19 15:00"],
    ["6pm my time", "2027-03-10 18:00"],
    ["July 1 6pm PST", "2027-07-01 21:00"],
    ["22:00 UTC+5:30", "2027-03-10 11:30"],
    ["18:00 utc tomorrow", "2027-03-11 13:00"],
  ])("%s is %s in New York", async (text, expected) => {
    vi.stubEnv("TZ", machine);
    expect(wall((await parse(text)).at)).toBe(expected);
  });
});

test("a month after 31 January is the last of February", async () => {
  expect(wall((await parse("in 1 month", NEW_YORK, Date.parse("2027-01-31T15:00Z"))).at)).toBe("2027-02-28 10:00");
});

test.each([
  ["every weekday at 8", "03-11 08:00, 03-12 08:00, 03-15 08:00"],
  ["mon-fri at 8 every week", "03-11 08:00, 03-12 08:00, 03-15 08:00"],
  ["each morning", "03-11 08:00, 03-12 08:00, 03-13 08:00"],
  ["daily at 8am and 6pm", "03-10 18:00, 03-11 08:00, 03-11 18:00"],
  ["every day at 8, 12 and 16", "03-10 12:00, 03-10 16:00, 03-11 08:00"],
  ["every night at 1", "03-11 01:00, 03-12 01:00, 03-13 01:00"],
  ["Mondays and Thursdays 7pm", "03-11 19:00, 03-15 19:00, 03-18 19:00"],
  ["every Mon/Wed/Fri 7pm", "03-10 19:00, 03-12 19:00, 03-15 19:00"],
  ["every day at 7 and 9pm", "03-10 19:00, 03-10 21:00, 03-11 19:00"],
  ["every day at 8 and 6pm", "03-10 18:00, 03-11 08:00, 03-11 18:00"],
  ["every day at 5 and 7am", "03-11 05:00, 03-11 07:00, 03-12 05:00"],
  ["every first Monday at 10", "04-05 10:00, 05-03 10:00, 06-07 10:00"],
  ["every 15th", "03-15 09:00, 04-15 09:00, 05-15 09:00"],
  ["every sat", "03-13 09:00, 03-20 09:00, 03-27 09:00"],
  ["weekends at noon", "03-13 12:00, 03-14 12:00, 03-20 12:00"],
  ["every other Monday at 9", "03-15 09:00, 03-29 09:00, 04-12 09:00"],
  ["every 3 days at 11", "03-10 11:00, 03-13 11:00, 03-16 11:00"],
  ["every 12 days at 8", "03-11 08:00, 03-23 08:00, 04-04 08:00"],
  ["weekly", "03-17 09:00, 03-24 09:00, 03-31 09:00"],
  ["every month on the 31st", "03-31 09:00, 04-30 09:00, 05-31 09:00"],
  ["on the 1st of every month at 10", "04-01 10:00, 05-01 10:00, 06-01 10:00"],
  ["last Friday of every month 5pm", "03-26 17:00, 04-30 17:00, 05-28 17:00"],
  ["every second Tuesday of the month", "04-13 09:00, 05-11 09:00, 06-08 09:00"],
  ["every second Tuesday", "03-16 09:00, 03-30 09:00, 04-13 09:00"],
  ["every 2 hours", "03-10 12:00, 03-10 14:00, 03-10 16:00"],
  ["every half hour", "03-10 10:30, 03-10 11:00, 03-10 11:30"],
  ["every day at 18:00 Lisbon time", "03-10 13:00, 03-11 13:00, 03-12 13:00"],
])("%s comes on %s", async (text, expected) => {
  expect((await series(text, 3)).map((at) => wall(at).slice(5)).join(", ")).toBe(expected);
});

test("a yearly date keeps its month", async () => {
  const days = (await series("every year on 3 March", 2)).map((at) => wall(at));
  expect(days).toEqual(["2028-03-03 09:00", "2029-03-03 09:00"]);
});

test("a skipped time comes an hour later, and a repeated one once", async () => {
  const spring = await series("every day at 2:30am", 3, NEW_YORK, Date.parse("2027-03-13T00:00Z"));
  expect(spring.map((at) => wall(at))).toEqual(["2027-03-13 02:30", "2027-03-14 03:30", "2027-03-15 02:30"]);
  const autumn = await series("every day at 1:30am", 2, NEW_YORK, Date.parse("2027-11-07T00:00Z"));
  expect(autumn).toEqual([Date.parse("2027-11-07T05:30Z"), Date.parse("2027-11-08T06:30Z")]);
});

test("a daily time holds on the wall clock all year, wherever it is", async () => {
  const zones = fc.constantFrom(NEW_YORK, "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu");
  const holds = fc.asyncProperty(zones, fc.integer({ min: 13, max: 22 }), async (zone, hour) => {
    const walls = (await series(`daily at ${hour}:15`, 366, zone)).map((at) => wall(at, zone));
    expect(new Set(walls.map((text) => text.slice(11)))).toEqual(new Set([`${hour}:15`]));
    expect(Date.parse(walls.at(-1)!.slice(0, 10)) - Date.parse(walls[0]!.slice(0, 10))).toBe(365 * 86_400_000);
  });
  await fc.assert(holds, { seed: 1, numRuns: 6 });
});

test("it asks for a zone only when that matters", async () => {
  for (const text of ["Friday 6pm", "tomorrow", "every weekday at 8", "today at 9am"])
    await expect(parse(text, null)).rejects.toThrow("Which time zone");
  for (const text of ["in 20 minutes", "in 3 days", "every 2 hours", "6pm UTC", "<t:1814464800>"])
    expect((await parse(text, null)).at).toBeGreaterThan(NOW);
});

test.each([
  ["", "Say when"],
  ["whenever", '"whenever"'],
  ["Friday 6pm unless it rains", '"unless it rains"'],
  ["every day at 8 until June", '"until june"'],
  ["every weekday except Friday", '"except"'],
  ["every 2 hours on weekdays", '"weekdays"'],
  ["every 2 hours at 8", "interval"],
  ["in 3 weeks on Monday", '"monday"'],
  ["Friday and Saturday", '"saturday"'],
  ["2 hours before Friday 6pm", /./],
  ["6pm Atlantis time", "Atlantis"],
  ["Friday 10 to 11am", "did not understand"],
  ["6pm NPT", '"npt"'],
  ["at 5pm and 6pm", "more than one"],
  ["2-3pm", /./],
  ["3/4 at 9", "two ways"],
  ["Friday March 13", "do not agree"],
  ["in June", "Which day"],
  ["Feb 30", "did not understand"],
  ["2027-02-30T10:00Z", "no such time"],
  ["at 25:00", "no such time"],
  ["last night", "has passed"],
  ["last Friday", "has passed"],
  ["Friday lunch time", '"lunch time"'],
  ["yesterday", "has passed"],
  ["today at 9am", "has passed"],
  ["5 minutes ago", "has passed"],
  ["every", "how often"],
  ["every 0 days", "1 to 366"],
  ["in 999999999999 years", /./],
  ["in 99999999999999 hours", /./],
  ["every first of month friday", /./],
])("%j is refused with %j", async (text, message) => {
  const error = await parse(text).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Refusal);
  expect(error.message).toMatch(message);
});

test("any jumble of time words gives a time to come or a refusal", async () => {
  const words =
    "every other in at on the of last first 0 1 12 31st 99999999 8:30 6pm noon night day days week month year hours mon friday weekdays feb 29 march next tomorrow and UTC , - 1.5".split(
      " ",
    );
  const jumble = fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 5 });
  const isSound = fc.asyncProperty(jumble, async (parts) => {
    const result = await parse(parts.join(" ")).catch((error) => error);
    if (result instanceof Refusal) return;
    expect(result.at).toBeGreaterThan(NOW);
    expect(result.rule ? await nextTime(result.rule, result.at, result.at) : Infinity).toBeGreaterThan(result.at);
  });
  await fc.assert(isSound, { seed: 1, numRuns: 3000 });
});

test("after midnight, tonight is the night that is under way", async () => {
  const now = Date.parse("2027-03-10T05:30Z");
  expect(wall((await parse("tonight at 1", NEW_YORK, now)).at)).toBe("2027-03-10 01:00");
  expect(wall((await parse("tonight at 11", NEW_YORK, now)).at)).toBe("2027-03-10 23:00");
});

test("a number alone may be minutes or an hour, so it is refused", async () => {
  await expect(parse("20")).rejects.toThrow('"in 20 minutes" or "at 20"');
});
