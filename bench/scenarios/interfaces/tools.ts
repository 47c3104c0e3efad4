import { html, OPENING, pdf, plainText } from "../../rig/documents.ts";
import { prose, type Question } from "../../rig/questions.ts";
import { type Case, expectText, timed, type Try, type Way, WAYS } from "./case.ts";
import type { Doors } from "./doors.ts";

/** Near the calculator's limit of 1,000 characters, and every term is worked out to many digits. */
export const HARD_SUM = Array.from({ length: 38 }, (_, n) => `sin(${n + 2}^7)*ln(${1999 - n}!)^0.3`).join("+");

const DISCORD: Way[] = ["mention", "command"];
/** The library has no store. */
const STORED: Way[] = [...DISCORD, "playground", "terminal"];

type Row = [tool: string, input: string, args: (place: string) => object, expect: RegExp, ways?: Way[]];

// prettier-ignore
const CALLS: Row[] = [
  ["get_current_weather", "a town", (place) => ({ place }), /humidity/],
  ["get_current_weather", "coordinates", (place) => ({ latitude: 40 + place.length, longitude: 9.5 }), /humidity/],
  ["get_forecast", "1 day", (place) => ({ place, days: 1 }), /local times/],
  ["get_forecast", "16 days", (place) => ({ place, days: 16 }), /local times/],
  ["get_air_quality", "a town", (place) => ({ place }), /US AQI/],
  ["get_weather_history", "1 day", (place) => ({ place, start_date: "2024-03-05" }), /Tue 2024-03-05/],
  ["get_weather_history", "5 years", (place) => ({ place, start_date: "2020-01-01", end_date: "2024-12-31" }), /Extremes/],
  ["suggest_activity", "a run", (place) => ({ place, activity: "running" }), /\d\d:\d\d|indoors/i],
  ["suggest_activity", "anything", (place) => ({ place }), /\d\d:\d\d|indoors/i],
  ["get_current_time", "a zone", () => ({ timezone: "Asia/Kathmandu" }), /UTC\+05:45/],
  ["get_current_time", "a town", (timezone) => ({ timezone }), /UTC[+-]/],
  ["calculator", "15% of 80", () => ({ expression: "15% of 80" }), /^12$/],
  ["calculator", "units", () => ({ expression: "5 mi to km" }), /^8.04672 km/],
  ["calculator", "a hard sum", () => ({ expression: HARD_SUM }), /^≈ -?\d/],
  ["random_number", "1 to 6", () => ({ max: 6 }), /^[1-6]$/],
  ["random_number", "1 to 10^15", () => ({ max: 1e15 }), /^\d+$/],
  ["remember", "20 characters", (town) => ({ fact: `I was born in ${town}` }), /^Remembered/, STORED],
  ["remember", "200 characters", (home) => ({ fact: prose(200), home, timezone: "Europe/Oslo" }), /^Remembered/, STORED],
  ["forget", "all", () => ({ all: true }), /^Forgot|^No fact/, STORED],
  ["set_reminder", "once", () => ({ when: "in 2 hours", what: "Tea" }), /<t:\d+/, DISCORD],
  ["set_reminder", "a rule, 1,000 characters", (town) => ({ when: `every weekday at 8am ${town} time`, what: prose(1000) }), /<t:\d+/, DISCORD],
  ["watch_weather", "a town", (place) => ({ place, condition: "heat", threshold: 49 }), /^Watching/, DISCORD],
];

const FILES = [
  ["text, 1 KB", plainText(10)],
  ["text, 5 MB", plainText(50_000)],
  ["HTML, 4 KB", html(10)],
  ["HTML, 4 MB", html(9000)],
  ["PDF, 1 page", pdf(1)],
  ["PDF, 2,000 pages", pdf(2000)],
] as const;

/** Questions to the model, by the tool that it calls. */
export function toolCases(doors: Doors): Case[] {
  const through = (ways: readonly Way[], question: (on: Try) => Question): Case["ways"] =>
    Object.fromEntries(ways.map((way) => [way, (on: Try) => doors[way](question(on), on)]));
  const reading: Question = { text: "What is this?", calls: [], reads: OPENING };

  return [
    { name: "No tool", input: "a greeting", ways: through(WAYS, () => ({ text: "Hello!", calls: [] })) },
    { name: "No tool", input: "1,900 characters", ways: through(WAYS, () => ({ text: prose(1900), calls: [] })) },
    ...CALLS.map(([name, input, args, expect, ways = WAYS]) => ({
      name: `\`${name}\``,
      input,
      ways: through(ways, ({ town }) => ({ text: "Do this.", calls: [{ name, arguments: args(town), expect }] })),
    })),
    {
      name: "`transfer_to_spanish`",
      input: "a greeting",
      ways: through(STORED, () => ({
        text: "¡Hola!",
        calls: [{ name: "transfer_to_spanish", arguments: {}, expect: /^Transferred/ }],
      })),
    },
    ...FILES.flatMap(([input, file]): Case[] => [
      {
        name: "An attachment",
        input,
        ways: { mention: (on) => doors.mention(reading, on, file), command: (on) => doors.command(reading, on, file) },
      },
      {
        name: "`read_page`",
        input,
        ways: {
          library({ thread }) {
            // The Discord stand-in serves attachments over HTTP, so it is the site too.
            const { cdn } = doors.stage.rig.discord;
            const url = cdn.link(cdn.store(file), thread.id);
            return timed(async () => expectText(await doors.program.request<string>("readPage", url), OPENING));
          },
        },
      },
    ]),
  ];
}
