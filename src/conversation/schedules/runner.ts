import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { Log } from "../../agent/log.ts";
import type { Identity } from "../options.ts";
import { MINUTE } from "../../agent/durations.ts";
import { Agenda } from "./agenda.ts";
import type { Scope } from "./book.ts";
import { fire, type FiringParts } from "./firing.ts";
import type { Schedule } from "./schedule.ts";

const RETRY = { first: 1000, longest: MINUTE };
const WATCH_RETRY = { first: 15_000, longest: 30 * MINUTE };
const RELOAD_MS = 5000;
const GRACE_MS = 1500;

/** All that stays in memory of a waiting schedule. The store has the rest, and the last word. */
interface Entry extends Scope {
  id: string;
  isWatch: boolean;
  failures: number;
}

/** Fires this process's schedules as they fall due. */
export class Runner {
  readonly #log: Log;
  readonly #agenda = new Agenda<Entry>();
  readonly #posts = new PQueue({ concurrency: 16 });
  /** Apart, so that a slow weather service delays no reminder, and paced, so that a restart does not flood it. */
  readonly #checks = new PQueue({ concurrency: 4, intervalCap: 5, interval: 1000 });
  readonly #firing = new Set<string>();
  #reload: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(log: Log) {
    this.#log = log;
  }

  /** Reads the store in the background, so that the bot's start does not wait for it. */
  start(parts: FiringParts, identity: Identity): void {
    if (this.#isClosed) return;
    this.#agenda.start((entry) => {
      if (this.#firing.has(entry.id)) return;
      this.#firing.add(entry.id);
      void (entry.isWatch ? this.#checks : this.#posts).add(() => this.#run(parts, entry));
    });
    this.#load(parts, identity);
  }

  add(member: string, { id, kind, dueAt, place: { server, channel } }: Schedule): void {
    this.#agenda.set(id, dueAt, { id, member, place: { server, channel }, isWatch: kind === "watch", failures: 0 });
  }

  remove(id: string): void {
    this.#agenda.delete(id);
  }

  /** A firing that is cut off is finished by the next start. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#agenda.stop();
    clearTimeout(this.#reload);
    const queues = [this.#posts, this.#checks];
    for (const queue of queues) queue.clear();
    await Promise.race([
      Promise.all(queues.map((queue) => queue.onIdle())),
      sleep(GRACE_MS, undefined, { ref: false }),
    ]);
  }

  #load(parts: FiringParts, identity: Identity): void {
    const read = async (): Promise<void> => {
      let count = 0;
      for await (const { member, schedule } of parts.book.all()) {
        if (this.#isClosed) return;
        if (!identity.owns(schedule.place.server)) continue;
        this.add(member, schedule);
        count++;
      }
      if (count > 0) this.#log.info({ schedules: count }, "Took up the waiting schedules.");
    };
    read().catch((err: unknown) => {
      if (this.#isClosed) return;
      this.#log.error({ err }, "The schedules could not be read, and will be tried again.");
      this.#reload = setTimeout(() => this.#load(parts, identity), RELOAD_MS).unref();
    });
  }

  async #run(parts: FiringParts, entry: Entry): Promise<void> {
    const { id, member, isWatch, failures } = entry;
    try {
      const stored = (await parts.book.list(entry)).find((schedule) => schedule.id === id);
      const next = stored && stored.dueAt <= Date.now() ? await fire(parts, member, stored) : stored;
      if (next) this.add(member, next);
    } catch (err) {
      if (this.#isClosed) return;
      // Once for each outage, since thousands of schedules may be waiting it out.
      this.#log[failures === 0 ? "warn" : "debug"](
        { err, schedule: id },
        "A schedule failed, and will be tried again.",
      );
      const { first, longest } = isWatch ? WATCH_RETRY : RETRY;
      this.#agenda.set(id, Date.now() + Math.min(first * 2 ** failures, longest), { ...entry, failures: failures + 1 });
    } finally {
      this.#firing.delete(id);
    }
  }
}
