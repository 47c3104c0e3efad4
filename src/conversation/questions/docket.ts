import { setTimeout as sleep } from "node:timers/promises";
import type { Table } from "../../store/table.ts";
import type { Erasure, Holder } from "../privacy.ts";
import type { Services } from "../services.ts";
import type { Surface } from "../surface.ts";
import { DAY } from "../time.ts";
import { Job, type Saved, savedSchema } from "./job.ts";
import { notice } from "./replies.ts";
import { Worker } from "./worker.ts";

const MAX_CRASHES = 5;
const SUSPEND_MS = 1500;

/** The open questions: those that wait, run, or are parked until somebody presses a button. */
export class Docket implements Holder {
  readonly name = "openQuestions";
  readonly #services: Services;
  readonly #table: Table<Saved>;
  readonly #worker: Worker;
  readonly #jobs = new Map<string, Job>();
  /** By member: jobs that are not parked. */
  readonly #active = new Map<string, number>();
  #isClosing = false;

  constructor(services: Services) {
    this.#services = services;
    this.#table = services.store.table({ name: "questions", schema: savedSchema, ttlMs: 7 * DAY });
    this.#worker = new Worker(services);
  }

  get(id: string): Job | undefined {
    return this.#jobs.get(id);
  }

  /** Oldest first. */
  find(matches: (job: Job) => boolean): Job[] {
    return this.#jobs.values().filter(matches).toArray();
  }

  load(member: string, channel: string): { member: number; channel: number; total: number } {
    return { member: this.#active.get(member) ?? 0, channel: this.#worker.waitingIn(channel), total: this.#jobs.size };
  }

  open(saved: Saved, surface: Surface, maybeSent = false): Job {
    const job = new Job(saved, surface, this.#table, maybeSent);
    this.#jobs.set(saved.question.id, job);
    return job;
  }

  /** A job whose `admitted` comes out false is dropped. */
  start(job: Job, admitted: Promise<boolean> = Promise.resolve(true)): void {
    const { id, visit } = job.question;
    if (this.#isClosing) job.interrupt("suspended");
    this.#count(visit.asker.id, 1);
    job.working = this.#worker
      .work(job, admitted)
      .then(async (isDelivered) => {
        if (isDelivered) await this.#settle(job);
        else if (!(await admitted)) this.#jobs.delete(id);
      })
      .catch((err: unknown) => {
        if (job.interruption === "suspended" || job.interruption === "withdrawn") return;
        this.#jobs.delete(id);
        this.#services.log.error(
          { err, question: id },
          "A question could not be finished. The next start takes it up.",
        );
      })
      .finally(() => this.#count(visit.asker.id, -1));
  }

  /** Ends a parked job with a notice. */
  conclude(job: Job, text: string): void {
    job.nextRound();
    job.saved.reply = notice(job, "stopped", text);
    this.start(job, this.saveQuietly(job));
  }

  /** For a job that is saved already, and can go on from memory if this write fails. */
  async saveQuietly(job: Job): Promise<true> {
    await job.save().catch((err: unknown) => this.#services.log.error({ err }, "A question could not be saved."));
    return true;
  }

  /** Drops a job without a reply, and resolves when nothing more will be written for it. */
  async withdraw(job: Job): Promise<void> {
    job.interrupt("withdrawn");
    await Promise.all([job.discard(), job.working]);
    this.#jobs.delete(job.question.id);
    await job.surface.retract?.(job).catch((err: unknown) => this.#services.log.warn({ err }, "Could not tidy up."));
  }

  /** Takes up what an earlier process left of a surface's questions, in the order that they were admitted. */
  async recover(surface: Surface): Promise<void> {
    const { log } = this.#services;
    const found: Saved[] = [];
    const skip = (question: string, err: unknown): void =>
      log.error({ err, question }, "A saved question is unreadable.");
    for await (const [id, saved] of this.#table.entries(skip)) {
      const { surface: name, visit } = saved.question;
      if (name === surface.name && surface.owns(visit.place) && !this.#jobs.has(id)) found.push(saved);
    }
    found.sort((a, b) => a.admittedAt - b.admittedAt);

    const seenChannels = new Set<string>();
    for (const saved of found) {
      const job = this.open(saved, surface, true);
      if (saved.parked) {
        this.#park(job);
        continue;
      }
      // Only a channel's first question was in progress. Those behind it merely waited, and are not to blame.
      const { channel } = saved.question.visit.place;
      if (!saved.suspended && (saved.run || !seenChannels.has(channel))) saved.crashes += 1;
      seenChannels.add(channel);
      saved.suspended = undefined;
      if (saved.crashes >= MAX_CRASHES)
        saved.reply ??= notice(job, "failure", `I crashed ${MAX_CRASHES} times while working on this, so I gave up.`);
      this.start(job, this.saveQuietly(job));
    }
    if (found.length > 0) log.info({ questions: found.length }, "Took up questions from before the restart.");
  }

  /** Gives running questions `graceMs` to finish, and saves the rest for the next start. */
  async close(graceMs: number): Promise<void> {
    this.#isClosing = true;
    const working = (ms: number): Promise<unknown> =>
      Promise.race([
        Promise.all(this.find(() => true).map((job) => job.working)),
        sleep(ms, undefined, { ref: false }),
      ]);
    for (const job of this.#jobs.values()) {
      clearTimeout(job.expiry);
      if (!job.attempt && !job.saved.reply && !job.interruption) job.interrupt("suspended");
    }
    await working(graceMs);
    for (const job of this.#jobs.values()) job.interrupt("suspended");
    await working(SUSPEND_MS);
    const unfinished = this.find(({ saved }) => !saved.parked);
    for (const { saved } of unfinished) saved.suspended = true;
    await Promise.all(unfinished.map((job) => this.saveQuietly(job)));
  }

  async export(member: string): Promise<unknown[]> {
    const open: unknown[] = [];
    for await (const [, { question }] of this.#table.entries())
      if (question.visit.asker.id === member) open.push({ channel: question.visit.place.channel, text: question.text });
    return open;
  }

  async erase(covers: Erasure): Promise<void> {
    const isCovered = ({ question, admittedAt: at }: Saved, member = question.visit.asker.id): boolean =>
      covers({ ...question.visit.place, member, at });
    for (const { saved } of this.#jobs.values())
      if (saved.run?.members.some((member) => isCovered(saved, member))) saved.unrecorded = true;
    await Promise.all(this.find(({ saved }) => isCovered(saved)).map((job) => this.withdraw(job)));
    // Those that an earlier process left, when their surface is not attached yet.
    for await (const [id, saved] of this.#table.entries(() => {})) if (isCovered(saved)) await this.#table.delete(id);
  }

  async eraseThreads(threads: readonly string[]): Promise<void> {
    const open = this.find(({ question }) => threads.includes(question.visit.place.channel));
    await Promise.all(open.map((job) => this.withdraw(job)));
  }

  async #settle(job: Job): Promise<void> {
    if (job.saved.reply?.openUntil === undefined) return this.#finish(job);
    job.saved.parked = true;
    this.#park(job);
    await this.saveQuietly(job);
  }

  #park(job: Job): void {
    const { kind, openUntil = 0 } = job.saved.reply ?? {};
    if (this.#isClosing) return;
    const expire = (): void => {
      if (kind === "approval") this.conclude(job, "Nobody approved this in time, so it did not run.");
      else this.#finish(job).catch((err: unknown) => this.#services.log.warn({ err }, "Could not drop a question."));
    };
    job.expiry = setTimeout(
      () => void job.working.then(() => job.saved.parked && expire()),
      Math.max(0, openUntil - Date.now()),
    );
    job.expiry.unref();
  }

  async #finish(job: Job): Promise<void> {
    await job.discard();
    this.#jobs.delete(job.question.id);
  }

  #count(member: string, change: number): void {
    const count = (this.#active.get(member) ?? 0) + change;
    if (count > 0) this.#active.set(member, count);
    else this.#active.delete(member);
  }
}
