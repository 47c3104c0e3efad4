import { randomBytes } from "node:crypto";
import { preciseNow } from "../../agent/clock.ts";
import type { RunContext } from "../../agent/context.ts";
import type { Log } from "../../agent/log.ts";
import { messageOf } from "../../agent/text.ts";
import { type Store, StoreError } from "../../store/table.ts";
import type { Identity } from "../options.ts";
import type { Erasure, Holder } from "../privacy.ts";
import type { Place } from "../visit.ts";
import { Book, type Scope } from "./book.ts";
import type { Courier } from "./courier.ts";
import type { FiringParts } from "./firing.ts";
import { checkRoom, checkTiming, checkWords } from "./limits.ts";
import { Runner } from "./runner.ts";
import type { Schedule, Timed } from "./schedule.ts";
import { type FindSpells, type WatchQuery, watchSchema } from "./watch.ts";
import { parseWhen, type Zone } from "./when/index.ts";
import { invalid } from "./when/phrase.ts";
import { confirmation, subjectOf } from "./wording.ts";

/** Long enough for the answer that confirms a watch to come before its first alert. */
const FIRST_CHECK_MS = 10_000;

interface SchedulesOptions {
  store: Store;
  log: Log;
  weather: {
    /** Finds the zone meant by a place, an IANA name, an offset or an abbreviation. */
    locate(where: string, signal?: AbortSignal): Promise<Zone>;
    findSpells: FindSpells;
  };
}

interface Request {
  when: string;
  text: string;
  /** Run the text as a prompt, rather than repeat it. */
  isPrompt?: boolean;
  /** A zone or a place, in place of the member's own. */
  zone?: string;
}

/** Reminders, scheduled prompts and weather watches. What a member may not have is refused with a `Refusal`. */
export class Schedules implements Holder {
  readonly name = "schedules";
  readonly #book: Book;
  readonly #runner: Runner;
  readonly #weather: SchedulesOptions["weather"];

  constructor({ store, log, weather }: SchedulesOptions) {
    this.#book = new Book(store, log);
    this.#runner = new Runner(log);
    this.#weather = weather;
  }

  /** Call it once the courier's surface is attached, so that a prompt that is being answered is not asked again. */
  start(
    conversation: FiringParts["conversation"] & { services: { identity: Identity } },
    courier: Courier,
  ): Promise<void> {
    const findSpells: FindSpells = (query) => this.#weather.findSpells(query);
    this.#runner.start({ book: this.#book, conversation, courier, findSpells }, conversation.services.identity);
    return Promise.resolve();
  }

  close(): Promise<void> {
    return this.#runner.close();
  }

  /** Sets a reminder or a scheduled prompt, and gives a sentence that confirms it. */
  async set(context: RunContext, request: Request, signal?: AbortSignal): Promise<string> {
    const { member, place } = scopeOf(context);
    const [phrase, text] = [request.when.replaceAll(/\s+/g, " ").trim(), request.text.trim()];
    checkWords(phrase, text);
    const now = Date.now();
    const own = [request.zone?.trim(), context.timeZone, context.home].find(Boolean);
    const when = await parseWhen(phrase, now, async (where = own) => (where ? this.#zoneOf(where, signal) : undefined));
    const kind = request.isPrompt ? "prompt" : "reminder";
    checkTiming(kind, when, now);

    const repeat = when.rule && { rule: when.rule, words: when.zone ? `${phrase} (${when.zone})` : phrase };
    const schedule: Timed = { ...fresh(place, when.at), kind, text, repeat };
    signal?.throwIfAborted();
    await this.#add(member, schedule);
    return confirmation(schedule, when.zone);
  }

  async watch(context: RunContext, query: WatchQuery, signal?: AbortSignal): Promise<string> {
    const { member, place } = scopeOf(context);
    const units = query.units ?? context.units;
    const found = await this.#weather.findSpells({ ...query, units });
    const watch = watchSchema.parse({ ...query, units, unit: found.unit, place: found.place, told: [] });
    const schedule: Schedule = { ...fresh(place, Date.now() + FIRST_CHECK_MS), kind: "watch", watch };
    signal?.throwIfAborted();
    await this.#add(member, schedule);
    return `Watching for ${subjectOf(schedule)}. Each event is posted here once, up to 48 hours ahead.`;
  }

  /** Soonest first, with watches last. */
  async list(scope: Scope): Promise<Schedule[]> {
    const rank = ({ kind }: Schedule): number => Number(kind === "watch");
    return (await this.#book.list(scope)).toSorted((a, b) => rank(a) - rank(b) || a.dueAt - b.dueAt);
  }

  /** Gives the number cancelled. An id that is not this member's here is passed over. */
  async cancel(scope: Scope, ids: readonly string[]): Promise<number> {
    let cancelled: Schedule[] = [];
    await this.#book.change(scope, (schedules) => {
      cancelled = schedules.filter(({ id }) => ids.includes(id));
      return schedules.filter((schedule) => !cancelled.includes(schedule));
    });
    for (const { id } of cancelled) this.#runner.remove(id);
    return cancelled.length;
  }

  async export(member: string): Promise<Schedule[]> {
    const own: Schedule[] = [];
    for await (const entry of this.#book.all()) if (entry.member === member) own.push(entry.schedule);
    return own;
  }

  async erase(covers: Erasure): Promise<void> {
    for await (const { member, schedule } of this.#book.all()) {
      const { id, place, createdAt } = schedule;
      if (covers({ ...place, member, at: createdAt })) await this.cancel({ member, place }, [id]);
    }
  }

  async #add(member: string, schedule: Schedule): Promise<void> {
    try {
      await this.#book.change({ member, place: schedule.place }, (schedules) => {
        if (schedules.some((other) => isSameWatch(other, schedule))) throw invalid("You have that watch here already.");
        checkRoom(schedules, schedule.kind);
        return [...schedules, schedule];
      });
    } catch (error) {
      // A write whose reply was lost may have landed.
      if (error instanceof StoreError) this.#runner.add(member, schedule);
      throw error;
    }
    this.#runner.add(member, schedule);
  }

  async #zoneOf(where: string, signal: AbortSignal | undefined): Promise<Zone> {
    try {
      return await this.#weather.locate(where, signal);
    } catch (error) {
      signal?.throwIfAborted();
      throw invalid(`I could not find the time zone of "${where}". ${messageOf(error)}`);
    }
  }
}

/** Who asks and where, provided that something may be posted there later. */
function scopeOf({ asker, place, isPrivate, isScheduled }: RunContext): { member: string; place: Place } {
  if (isScheduled) throw invalid("A scheduled prompt cannot set schedules. Do the task now.");
  if (!asker || !place || place.kind === "local" || place.kind === "personal")
    throw invalid("I cannot post here later. Schedules work in a Discord server that I am in, or in a DM with me.");
  if (isPrivate && place.kind !== "dm")
    throw invalid(
      "This was asked privately, and a schedule would post in public. Ask in the open, or in a DM with me.",
    );
  return { member: asker.id, place };
}

function fresh(place: Place, dueAt: number): Pick<Schedule, "id" | "place" | "createdAt" | "dueAt"> {
  return { id: randomBytes(8).toString("hex"), place, createdAt: preciseNow(), dueAt };
}

function isSameWatch(a: Schedule, b: Schedule): boolean {
  return (
    a.kind === "watch" && b.kind === "watch" && a.place.channel === b.place.channel && subjectOf(a) === subjectOf(b)
  );
}
