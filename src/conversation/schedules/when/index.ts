import { type Calendar, calendarOf } from "./calendar.ts";
import { takeDate } from "./dates.ts";
import { invalid, Phrase } from "./phrase.ts";
import { repeats, takeMonthDay, takeRepeat } from "./repeats.ts";
import { nextOn, type Rule } from "./rule.ts";
import { takeTimes, type TimeOfDay } from "./times.ts";

export interface Zone {
  label: string;
  timeZone: string;
}

export interface When {
  at: number;
  rule?: Rule;
  /** The label of the zone, when it mattered. */
  zone?: string;
}

/** Finds the zone that a phrase names, or with no name the member's own, if they have one. */
export type FindZone = (named: string | undefined) => Promise<Zone | undefined>;

const NINE: TimeOfDay = { minutes: 9 * 60, isGuess: false };
const HALF_DAY = 12 * 60;
const WEEK = 14 * HALF_DAY;

const ABBREVIATION =
  "[ecmp][sd]?t|[bijk]st|[ce]es?t|ae[sd]?t|nz[sd]?t|ak[sd]t|hst|brt|sast|wat|pkt|hkt|pht|awst|msk|sgt|wib|eastern|central|mountain|pacific";
const NOT_A_PLACE = String.raw`(?!(?:the|an?|at|on|in|and|half|my|local|same|this|that|any|some|usual|breakfast|lunch|tea|dinner|bed|next|every|each|[ap]m|noon|midnight|morning|afternoon|evening|(?:to)?night|tomorrow|\w*days?|(?:minute|hour|week|month|year)s?|january|february|march|april|may|june|july|august|september|october|november|december)\b)`;
const PLACE = String.raw`${NOT_A_PLACE}\p{L}[\p{L}.'-]+(?:,? ${NOT_A_PLACE}\p{L}[\p{L}.'-]+){0,3}`;
const ZONES = [
  /(?:\bin )?\b((?:africa|america|antarctica|asia|atlantic|australia|europe|indian|pacific|etc|us)\/[\w/+-]+)(?: time)?/i,
  /(?:\bin )?\b((?:utc|gmt)(?: ?[+−-] ?\d\d?(?::?\d\d)?)?)\b(?: time)?/i,
  /(?<=:\d\d|[ap]m) ?(\+\d\d:?\d\d|(?<= )-(?:0\d|1[01]):?[03]0)$/i,
  new RegExp(String.raw`(?:\bin )?\b(${ABBREVIATION})\b(?: time)?`, "i"),
  new RegExp(String.raw`(?<=^|[ (])(?:in )?(${PLACE}) time\b`, "iu"),
  new RegExp(String.raw`(?<=\S )in (${PLACE})(?= |$)`, "iu"),
];

/** Reads a phrase such as "Friday 6pm" or "every weekday at 8". Throws a `Refusal` unless it understands all of it. */
export async function parseWhen(text: string, now: number, findZone: FindZone): Promise<When> {
  const [, bare] = /^\s*(\d+)\s*$/.exec(text) ?? [];
  if (bare) throw invalid(`Say "in ${bare} minutes" or "at ${bare}".`);
  const exact = exactTime(text.trim());
  if (exact !== undefined) return coming({ at: exact }, now);

  const spaced = text.replaceAll(/\s+/g, " ").replace(/(?<=\d{4}-\d\d-\d\d)T/i, " ");
  const [found = "", named] = ZONES.map((pattern) => pattern.exec(spaced.trim())).find(Boolean) ?? [];
  const words = spaced.replace(found, " ").replaceAll(/\b(?:my|local) time\b|[()]/gi, " ");
  // A first reading finds any fault, and whether the zone matters, before anything is looked up or asked.
  const draft = await read(new Phrase(words), now, "UTC");
  const zone = draft.needs === "nothing" && !named ? undefined : await findZone(named);
  if (zone) {
    const { at, rule } = await read(new Phrase(words), now, zone.timeZone);
    return coming({ at, rule, zone: zone.label }, now);
  }
  if (draft.needs === "zone")
    throw invalid('Which time zone is that in? Add a town or a zone, such as "6pm Lisbon time" or "6pm UTC".');
  return coming({ at: draft.at, rule: draft.rule }, now);
}

/** The first time after `after` of a schedule that was last due at `dueAt`. */
export async function nextTime(rule: Rule, dueAt: number, after: number): Promise<number> {
  if ("everyMs" in rule) return dueAt + (Math.floor((after - dueAt) / rule.everyMs) + 1) * rule.everyMs;
  return nextOn(await calendarOf(rule.timeZone), rule, rule.times, after).at;
}

/** A Discord timestamp, or an ISO time with its offset. */
function exactTime(text: string): number | undefined {
  const [, seconds] = /^<t:(\d{1,12})(?::\w)?>$/.exec(text) ?? [];
  if (seconds) return Number(seconds) * 1000;
  const [, date] = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)$/.exec(text) ?? [];
  if (!date) return undefined;
  // Date takes 30 February for a day in March.
  if (Number.isNaN(Date.parse(text)) || !new Date(date).toISOString().startsWith(date))
    throw invalid(`There is no such time as ${text}.`);
  return Date.parse(text);
}

function coming(when: When, now: number): When {
  if (when.at > now) return when;
  throw invalid("That time has passed. Give one that is yet to come.");
}

/** "In 3 days" keeps the time of day if the zone is known, and can do without. */
type Reading = Omit<When, "zone"> & { needs: "nothing" | "zone if known" | "zone" };

async function read(phrase: Phrase, now: number, timeZone: string): Promise<Reading> {
  const calendar = await calendarOf(timeZone);
  const today = calendar.dayOf(now);
  if (/^(?:every|each)$/.test(phrase.rest)) throw invalid('Say how often, such as "every day at 8".');
  const isRepeating = repeats(phrase);
  const times = takeTimes(phrase);
  if (!isRepeating) return readOnce(phrase, times, calendar, now);

  const pattern = await takeRepeat(phrase, today);
  phrase.finish();
  if ("everyMs" in pattern) {
    if (times.length > 0) throw invalid('Give an interval ("every 2 hours") or times of day ("daily at 8 and 14").');
    return { at: now + Math.max(1, pattern.everyMs), rule: pattern, needs: "nothing" };
  }
  const minutes = [...new Set((times.length > 0 ? times : [NINE]).map((time) => time.minutes))];
  // "Every other Friday" counts from the next Friday. A yearly date has its own month.
  const isYearly = pattern.unit === "month" && pattern.every % 12 === 0;
  const { day, at } = nextOn(calendar, { ...pattern, every: isYearly ? 12 : 1 }, minutes, now);
  return { at, rule: { ...pattern, anchor: day, timeZone, times: minutes }, needs: "zone" };
}

async function readOnce(phrase: Phrase, times: TimeOfDay[], calendar: Calendar, now: number): Promise<Reading> {
  const today = calendar.dayOf(now);
  const dated = await takeDate(phrase, today);
  const monthDay = dated ? undefined : takeMonthDay(phrase);
  phrase.finish();
  const [given, another] = times;
  if (another || (given && dated?.kind === "elapsed")) throw invalid("That names more than one time. Give one.");
  if (dated?.kind === "elapsed") return { at: now + dated.ms, needs: "nothing" };
  if (dated?.kind === "relative" && !given)
    return { at: calendar.instant(dated.day, calendar.minutesOf(now)), needs: "zone if known" };
  if (!dated && !given && !monthDay) throw invalid('Say when, such as "in 20 minutes" or "Friday 6pm".');

  const { minutes, isGuess } = given ?? NINE;
  const either = isGuess ? [minutes % HALF_DAY, (minutes % HALF_DAY) + HALF_DAY] : [minutes];
  if (!dated) {
    const pattern = { unit: "day", every: 1, anchor: today, monthDay } as const;
    return { at: nextOn(calendar, pattern, monthDay ? [minutes] : either, now).at, needs: "zone" };
  }
  const choices = [minutes, dated.kind === "weekday" ? minutes + WEEK : either.at(-1)!];
  // Said after midnight, "tonight at 1" is the night under way.
  if (dated.kind === "date" && dated.day === today) choices.unshift(minutes % (2 * HALF_DAY));
  const instants = choices.map((choice) => calendar.instant(dated.day, choice));
  return { at: instants.find((at) => at > now) ?? now, needs: "zone" };
}
