import { DAY, HOUR, MINUTE } from "../../../agent/durations.ts";
import { takeDate } from "./dates.ts";
import { invalid, type Phrase } from "./phrase.ts";
import type { Pattern } from "./rule.ts";

const DAY_NAME = String.raw`(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:days?)?`;
const DAY_NAMES = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const DAYS = new RegExp(String.raw`\b(${DAY_NAME})(?:(?: to | through | ?[-–] ?)(${DAY_NAME}))?\b`, "g");
const NTH = new RegExp(String.raw`\b(first|1st|second|2nd|third|3rd|fourth|4th|last) (?=${DAY_NAME}\b)`);
const NTHS = ["first 1st", "second 2nd", "third 3rd", "fourth 4th"];
const ADVERBS: Record<string, [count: number, unit: string]> = {
  hourly: [1, "h"],
  daily: [1, "d"],
  weekly: [1, "w"],
  fortnightly: [2, "w"],
  monthly: [1, "month"],
  yearly: [1, "y"],
  annually: [1, "y"],
};
const ADVERB = new RegExp(`\\b(?:${Object.keys(ADVERBS).join("|")})\\b`);
const PERIOD =
  /\b(?:every|each) (other |\d+(?:\.\d+)? ?)?(months?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?(?! [a-z])|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?|y(?:ears?)?)\b/;
const ELAPSED: Record<string, number> = { s: 1000, m: MINUTE, h: HOUR };
const MOST_PERIODS = { day: 366, week: 52, month: 60 };

export function repeats({ rest }: Phrase): boolean {
  return (
    /\b(?:every|each|weekends|(?:week|work|sun|mon|tues|wednes|thurs|fri|satur)days)\b/.test(rest) || ADVERB.test(rest)
  );
}

/** Takes how often something comes out of a phrase that has no time of day left in it. */
export async function takeRepeat(phrase: Phrase, today: number): Promise<{ everyMs: number } | Pattern> {
  const [count, word] = takePeriod(phrase);
  const elapsed = ELAPSED[word ?? ""];
  if (elapsed) return { everyMs: Math.round(count * elapsed) };

  const pattern = await takeDays(phrase, count, word, today);
  if (!Number.isInteger(pattern.every) || pattern.every < 1 || pattern.every > MOST_PERIODS[pattern.unit])
    throw invalid(`A schedule can repeat every 1 to ${MOST_PERIODS[pattern.unit]} whole ${pattern.unit}s.`);
  return pattern;
}

/** "The 15th", "first day" or "last day". */
export function takeMonthDay(phrase: Phrase): number | undefined {
  const [found, digits, word] = phrase.take(/\b(?:(\d\d?)(?:st|nd|rd|th)|(first|last))(?: day)?\b/) ?? [];
  if (!found) return undefined;
  const ordinal = Number(digits ?? (word === "last" ? 31 : 1));
  if (ordinal < 1 || ordinal > 31) throw invalid(`No month has a ${found}.`);
  return ordinal;
}

/** The unit is "month" or a first letter, and absent in "every Friday". */
function takePeriod(phrase: Phrase): [count: number, unit?: string] {
  const [, amount = "1", unit] = phrase.take(PERIOD) ?? [];
  if (unit) return [amount === "other " ? 2 : Number(amount), unit.startsWith("mo") ? "month" : unit[0]];
  const adverb = ADVERBS[phrase.take(ADVERB)?.[0] ?? ""];
  return adverb ?? [phrase.take(/\b(?:every|each)( other)?\b/)?.[1] ? 2 : 1];
}

async function takeDays(phrase: Phrase, every: number, word: string | undefined, today: number): Promise<Pattern> {
  if (word === "y" || (!word && /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/.test(phrase.rest))) {
    const dated = await takeDate(phrase, today);
    if (dated && dated.kind !== "date") throw invalid('Give a date, such as "every year on 3 March".');
    const anchor = dated?.day ?? today;
    return { unit: "month", every: 12 * every, anchor, monthDay: new Date(anchor * DAY).getUTCDate() };
  }

  const now = new Date(today * DAY);
  if (word === "month") {
    const [, which] = phrase.take(NTH) ?? [];
    const days = which
      ? { nth: NTHS.findIndex((names) => names.includes(which)) + 1 || -1, weekdays: takeWeekdays(phrase) }
      : { monthDay: takeMonthDay(phrase) ?? now.getUTCDate() };
    return { unit: "month", every, anchor: today, ...days };
  }

  if (word === "d" && every > 1) return { unit: "day", every, anchor: today };
  const weekdays = takeWeekdays(phrase) ?? (word === "w" ? [now.getUTCDay()] : undefined);
  return { unit: weekdays ? "week" : "day", every, anchor: today, weekdays };
}

function takeWeekdays(phrase: Phrase): number[] | undefined {
  const days = phrase.takeAll(DAYS).flatMap(([, from = "", to = from]) => {
    const [first = 0, last = 0] = [from, to].map((name) => DAY_NAMES.indexOf(name.slice(0, 3)));
    return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
  });
  if (phrase.take(/\b(?:week|work|working |business )days?\b/)) days.push(1, 2, 3, 4, 5);
  if (phrase.take(/\bweekends?\b/)) days.push(6, 0);
  return days.length > 0 ? days : undefined;
}
