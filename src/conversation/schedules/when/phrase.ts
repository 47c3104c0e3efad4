import { Refusal } from "../../gate.ts";

const NUMBERS =
  "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "ten twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const NUMBER = new RegExp(
  `\\b(?:(${TENS.join("|")})(?:[ -](${NUMBERS.slice(0, 9).join("|")}))?|(${NUMBERS.join("|")}))\\b`,
  "g",
);
const FILLER = /\b(?:at|on|in|the|of|and|this|by|around|about|sharp|please)\b|[,.!&@]/g;

/** "At 17h", "Friday 6h30" and "at 1730" are times on a 24-hour clock, although "17h" alone is a length of time. */
const FULL_CLOCK =
  /(?<=(?:\bat|[a-z]day|tomorrow) )([01]?\d|2[0-3])h(\d\d)?\b|(?<=\bat )([01]\d|2[0-3])(\d\d)\b(?![/-]| ?[ap]m)/g;

const REWORDINGS: [RegExp, string][] = [
  [/\b([ap])\.m\b\.?/g, "$1m"],
  [/(?<=\b\d\d?:\d\d):\d\d(?:\.\d+)?\b/g, ""],
  [/\bin (\d\d?):(\d\d)\b/g, "in $1h$2"],
  [/\b(\d\d?)(\d\d)(?= ?[ap]m\b)/g, "$1:$2"],
  [/\b\d+h\d\d\b/g, "$&m"],
  [/(?<=[a-z]) ?\/ ?(?=[a-z])/g, ", "],
  [/\b(?:an?|1) (hour|day) and a half\b/g, "1.5 $1s"],
  [/\b(\d+) and a half\b/g, "$1.5"],
  [/\b1\.5 days\b/g, "36 hours"],
  [/\b(?:a )?quarter of an hour\b/g, "15 minutes"],
  [/\bhalf (?:an )?hour\b/g, "30 minutes"],
  [/\b(?:a )?fortnight\b/g, "2 weeks"],
  [/\btonight\b/g, "today night"],
  [/\bthis (morning|afternoon|evening)\b/g, "today $1"],
  [/\blast night\b/g, "yesterday night"],
  [/\bnext week,? (?:on )?([a-z]+day)\b/g, "$1 next week"],
  [/\beveryday\b/g, "every day"],
  [/\b(?:every|each) (.+) of the month\b/g, "$1 of every month"],
  [/\b(?:every|each) (?:second|2nd) (?=[a-z]*(?:day|week|month)\b)/g, "every other "],
  [
    /\b(?:every|each) (?=(?:first|third|fourth|last) [a-z]+day\b|\d\d?(?:st|nd|rd|th)\b(?! (?:day|week)))(?!.*\b(?:month|year|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))/g,
    "monthly ",
  ],
  [/\blast day of (?:the|this) month\b/g, "31st"],
];

export function invalid(message: string): Refusal {
  return new Refusal("invalid", message);
}

/** A phrase that is read by taking parts out of it, so that a part which nothing understood cannot go unnoticed. */
export class Phrase {
  #rest: string;

  constructor(text: string) {
    const plain = text
      .toLowerCase()
      .replace(
        FULL_CLOCK,
        (_, ...[hourH, minuteH, hour = hourH, minute = minuteH ?? "00"]: (string | undefined)[]) =>
          `${Number(hour) % 12 || 12}:${minute}${Number(hour) < 12 ? "am" : "pm"}`,
      )
      .replace(NUMBER, (_, tens: string, unit: string, small: string) =>
        String(10 * (TENS.indexOf(tens) + 1) + NUMBERS.indexOf(unit ?? small) + 1),
      );
    this.#rest = REWORDINGS.reduce((rest, [pattern, wording]) => rest.replace(pattern, wording), plain);
  }

  get rest(): string {
    return this.#rest.replaceAll(/\s+/g, " ").trim();
  }

  /** Removes the first match, and gives it with its groups. */
  take(pattern: RegExp): (string | undefined)[] | undefined {
    const match = pattern.exec(this.rest);
    if (match) this.#rest = this.rest.replace(pattern, " ");
    return match ?? undefined;
  }

  takeAll(pattern: RegExp): (string | undefined)[][] {
    const matches = [...this.rest.matchAll(pattern)];
    this.#rest = this.rest.replaceAll(pattern, " ");
    return matches;
  }

  remove(text: string): void {
    this.#rest = this.rest.replace(text, " ");
  }

  /** Throws unless all that is left is words such as "at" and "the". */
  finish(): void {
    const left = this.rest.replace(FILLER, " ").replaceAll(/\s+/g, " ").trim();
    if (left)
      throw invalid(
        `I did not understand "${left}" in that time. Try "in 20 minutes", "Friday 6pm" or "every weekday at 8".`,
      );
  }
}
