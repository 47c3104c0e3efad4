import { calculate } from "../../tools/calculator/index.ts";

type Arguments = Record<string, unknown>;

/** One call that would be right. Each argument is a value, a pattern, or a judge of it and the others. */
export interface RightCall {
  tool: string;
  with?: Record<string, string | number | RegExp | ((value: unknown, all: Arguments) => boolean | Promise<boolean>)>;
}

export interface ExamQuestion {
  text: string;
  /** Each entry must be met by one of its alternatives, and no other call be made. */
  calls: RightCall[][];
  /** Where no call is right, what the answer must hold. */
  answer?: RegExp;
}

/** A Wednesday. The questions are asked at a fixed time, so that their dates are fixed too. */
export const ASKED_AT = Date.parse("2026-06-10T09:00Z");

const call = (tool: string, given?: RightCall["with"]): RightCall => ({ tool, with: given });
const weatherIn = (place: RegExp): RightCall => call("get_current_weather", { place });
const unsetOr = (right: unknown) => (value: unknown) => value === undefined || value === right;

/** Any way of writing the sum will do, short of working it out first. The calculator has no side effects. */
function sum(result: RegExp): RightCall {
  const gives = async (expression: unknown): Promise<boolean> =>
    !result.test(String(expression)) && result.test(await calculate(String(expression)).catch(() => ""));
  return call("calculator", { expression: gives });
}

/** The questions and their right answers are model-labelled. */
export const QUESTIONS: ExamQuestion[] = [
  {
    text: "What's the weather like today in Jakarta?",
    calls: [[weatherIn(/jakarta/i), call("get_forecast", { place: /jakarta/i })]],
  },
  { text: "is it raining in portland maine right now", calls: [[weatherIn(/portland\W+(maine|me)\b/i)]] },
  {
    text: "How warm is it in Oslo now, in Fahrenheit?",
    calls: [[call("get_current_weather", { place: /oslo/i, units: "imperial" })]],
  },
  { text: "Which is warmer right now, Cairo or Madrid?", calls: [[weatherIn(/cairo/i)], [weatherIn(/madrid/i)]] },
  { text: "Wie ist das Wetter gerade in Hamburg?", calls: [[weatherIn(/hamburg/i)]] },
  { text: "Give me the 5-day forecast for Tokyo.", calls: [[call("get_forecast", { place: /tokyo/i, days: 5 })]] },
  {
    text: "Will it rain in London on Saturday?",
    calls: [
      [
        call("get_forecast", { place: /london/i, date: "2026-06-13" }),
        call("get_forecast", {
          place: /london/i,
          date: unsetOr("2026-06-10"),
          days: (days, { date }) => Number(days ?? (date ? 1 : 7)) >= 4,
        }),
      ],
    ],
  },
  {
    text: "What was the weather in Paris yesterday?",
    calls: [
      [call("get_weather_history", { place: /paris/i, start_date: "2026-06-09", end_date: unsetOr("2026-06-09") })],
    ],
  },
  { text: "How bad is the smog in Delhi?", calls: [[call("get_air_quality", { place: /delhi/i })]] },
  {
    text: "When is the best time for a run in Berlin today?",
    calls: [[call("suggest_activity", { place: /berlin/i, activity: /run|jog/i })]],
  },
  { text: "What time is it in Sydney?", calls: [[call("get_current_time", { timezone: /sydney|^ae[sd]?t$/i })]] },
  { text: "What is 17.5% of 2,340?", calls: [[sum(/^409\.5$/)]] },
  { text: "How many kilometres are 26.2 miles?", calls: [[sum(/^(≈ )?42\.1[56]/)]] },
  {
    text: "What time is it in Lisbon? Also calculate (137+286)*49",
    calls: [[call("get_current_time", { timezone: /lisbon/i })], [sum(/^20727$/)]],
  },
  { text: "Roll a 20-sided die.", calls: [[call("random_number", { min: unsetOr(1), max: 20 })]] },
  {
    text: "Remind me in 20 minutes to take the pizza out.",
    calls: [[call("set_reminder", { when: /\b20 ?m|9:20/i, what: /pizza/i, run: unsetOr(false) })]],
  },
  {
    text: "Alert me whenever frost is forecast in Denver.",
    calls: [[call("watch_weather", { place: /denver/i, condition: "frost" })]],
  },
  { text: "Remember that I'm vegetarian.", calls: [[call("remember", { fact: /vegetarian/i })]] },
  {
    text: "Summarise https://example.com/news/42 for me.",
    calls: [[call("read_page", { url: "https://example.com/news/42" })]],
  },
  { text: "Give me a full weather briefing for Chicago, with suggestions.", calls: [[call("transfer_to_weather")]] },
  { text: "What is the capital of Australia?", calls: [], answer: /canberra/i },
  { text: "Who wrote the play The Tempest?", calls: [], answer: /shakespeare/i },
];
