import { DAY } from "../../../agent/durations.ts";
import { invalid, type Phrase } from "./phrase.ts";

type Dated =
  /** "In 20 minutes". */
  | { kind: "elapsed"; ms: number }
  /** `relative` is "in 3 days", `weekday` is "Friday", and `date` is "tomorrow" or "3 March". */
  | { kind: "relative" | "weekday" | "date"; day: number };

/** Takes a date or a length of time out of a phrase that has no time of day left in it. */
export async function takeDate(phrase: Phrase, today: number): Promise<Dated | undefined> {
  if (phrase.take(/\bday after tomorrow\b/)) return { kind: "date", day: today + 2 };
  const [, first = 0, second = 0] =
    /(?<![\d/.-])(\d\d?)[/.-](\d\d?)\b(?! ?[dhmwy])/.exec(phrase.rest)?.map(Number) ?? [];
  if (first !== second && first <= 12 && second <= 12)
    throw invalid(`${first}/${second} can be read two ways. Name the month, such as "3 April".`);

  // chrono knows no IANA zones, so it gets the wall clock's date as if that were UTC.
  const { casual } = await import("chrono-node/en");
  const reference = new Date(today * DAY);
  const [result] = casual.parse(phrase.rest, { instant: reference, timezone: 0 }, { forwardDate: true });
  if (!result) return undefined;
  if (result.end) throw invalid("Give one time, not a range.");
  // chrono would move "last Friday" forward too.
  if (/^(?:on )?(?:last|past) \D/.test(result.text)) throw invalid(`"${result.text}" has passed. Give a time to come.`);
  phrase.remove(result.text);

  const { start } = result;
  const [year = 0, month = 0, ordinal = 0] = (["year", "month", "day"] as const).map((part) => start.get(part) ?? 0);
  const day = Date.UTC(year, month - 1, ordinal) / DAY;
  if (Number.isNaN(day)) throw invalid("That is too far away.");
  const tags = result.tags();
  if (tags.has("result/relativeDateAndTime")) return { kind: "elapsed", ms: start.date().getTime() - today * DAY };
  if (start.isCertain("hour") || start.isCertain("timezoneOffset"))
    throw invalid(`I did not understand "${result.text}" as a time to come. Try "in 20 minutes" or "Friday 6pm".`);
  if (tags.has("result/relativeDate")) {
    // chrono runs a month from 31 January on into March.
    const hasOverrun = !start.isCertain("day") && ordinal < 4 && reference.getUTCDate() > 28;
    return { kind: "relative", day: hasOverrun ? day - ordinal : day };
  }
  if (!start.isCertain("day")) {
    if (start.isCertain("weekday")) return { kind: "weekday", day };
    throw invalid(`Which day of "${result.text}"?`);
  }
  if (start.isCertain("weekday") && start.get("weekday") !== new Date(day * DAY).getUTCDay())
    throw invalid(`The weekday and the date in "${result.text}" do not agree.`);
  return { kind: "date", day };
}
