import { invalid, type Phrase } from "./phrase.ts";

export interface TimeOfDay {
  /** From the day's start. Midnight and the small hours of a night belong to the day before, and are 1440 or more. */
  minutes: number;
  /** Nothing said whether it is before or after noon. */
  isGuess: boolean;
}

const PARTS = { morning: 8, afternoon: 15, evening: 18, night: 21 };
type Part = keyof typeof PARTS;

const PART = /\b(morning|afternoon|evening|night)s?\b/g;
const NAMED = /\b(?:12 ?)?(noon|midday|midnight)\b/g;
const SPOKEN = /\b(half|quarter|(?:5|10|20|25)(?= past)) (past|to) (\d\d?) ?([ap]m)?\b/g;
/** "8 and 9pm" and "at 8, 12 and 16" are lists, in which a bare number is a time too. */
const DIGITS = String.raw`\d\d?(?:[:.]\d\d)?(?::00)?(?: ?(?:[ap]m|o['’]?clock))?`;
const NOT_A_DATE = String.raw`(?![\w/:-]|\.\d| (?:of )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))`;
const MARKED = String.raw`(?<=\bat |@ ?)|(?=\d\d?(?::\d\d|(?:\.\d\d)? ?(?:[ap]m|o['’]?clock)| (?:in the|at night)))`;
const LIST = new RegExp(
  String.raw`(?<![\w:./+-])(?:${MARKED})${DIGITS}${NOT_A_DATE}(?:(?:,| and| &|, and) ${DIGITS}${NOT_A_DATE})*`,
  "g",
);
/** "Tomorrow 8", or what "evening 8" leaves. */
const BARE = /(?<=^|(?:day|tomorrow)s? )\d\d?$/g;
const CLOCK = /(\d\d?)(?:[:.](\d\d))?(?::00)? ?([ap]m)?/g;

/** Takes every time of day out of a phrase. */
export function takeTimes(phrase: Phrase): TimeOfDay[] {
  const named = phrase.takeAll(NAMED).map(([, name]) => exactly(name === "midnight" ? 24 : 12));
  const spoken = phrase.takeAll(SPOKEN);
  const lists = phrase.takeAll(LIST);
  const parts = phrase.takeAll(PART).map(([, part]) => part as Part);
  if (lists.length === 0) lists.push(...phrase.takeAll(BARE));
  const clocks = lists.flatMap(([list = ""]) => [...list.matchAll(CLOCK)]);
  if (named.length + spoken.length + clocks.length === 0) return parts.map((part) => exactly(PARTS[part]));

  const [part, another] = parts;
  if (another) throw invalid('Give each time with am or pm, such as "at 8am and 6pm".');
  const [, lastHour, , lastMeridiem] = clocks.at(-1) ?? [];
  return [
    ...named,
    ...spoken.map(([, amount, side, hour = "", meridiem]) => {
      const time = read(hour, "00", meridiem, part);
      return {
        ...time,
        minutes: time.minutes + (Number(amount) || (amount === "half" ? 30 : 15)) * (side === "to" ? -1 : 1),
      };
    }),
    ...clocks.map(([, hour = "", minute = "00", meridiem]) => {
      // In "7 and 9pm" the pm is shared, and in "8 and 6pm" it is not.
      const shares = /^[1-9]$|^1[01]$/.test(hour) && Number(hour) < Number(lastHour) % 12;
      return read(hour, minute, meridiem ?? (shares ? lastMeridiem : undefined), part);
    }),
  ];
}

function exactly(hour: number, minute = 0): TimeOfDay {
  return { minutes: hour * 60 + minute, isGuess: false };
}

function read(hourText: string, minuteText: string, meridiem: string | undefined, part: Part | undefined): TimeOfDay {
  const [hour, minute] = [Number(hourText), Number(minuteText)];
  if (hour > (meridiem ? 12 : 23) || minute > 59)
    throw invalid(`There is no such time as ${hourText}:${minuteText}${meridiem ?? ""}.`);
  const early = hour % 12;
  if (hour > 12) return exactly(hour, minute);
  if (part === "night" && early < 6 && meridiem !== "pm") return exactly(24 + early, minute);
  if (meridiem) return exactly(meridiem === "pm" ? early + 12 : early, minute);
  if (part) return exactly(part === "morning" ? early : early + 12, minute);
  if (hourText.startsWith("0")) return exactly(hour, minute);
  // Few people mean the small hours by "at 3".
  return { ...exactly(early < 7 ? early + 12 : early, minute), isGuess: true };
}
