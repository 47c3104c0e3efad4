import { setTimeout as sleep } from "node:timers/promises";
import type { Table } from "../../store/table.ts";
import type { Services } from "../services.ts";
import type { Surface } from "../surface.ts";
import { DAY } from "../../agent/durations.ts";
import { Job, type Saved, savedSchema } from "./job.ts";
import { leftBehind, recount } from "./recovery.ts";
import { notice } from "./replies.ts";
import { Worker } from "./worker.ts";

const MAX_CRASHES = 5;
const SUSPEND_MS = 1500;

/** The open questions: those that wait, run, or are parked until somebody presses a button. */
export class Docket {
  readonly table: Table<Saved>;
  readonly #services: Services;
  readonly #worker: Worker;
  readonly #jobs = new Map<string, Job>();
  /** By member: jobs that are not parked. */
  readonly #active = new Map<string, number>();
  #isClosing = false;

  constructor(services: Services) {
    this.#services = services;
    this.table = services.store.table({ name: "questions", schema: savedSchema, ttlMs: 7 * DAY });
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

  open(saved: Saved, surface: Surface, isRecovered = false): Job {
    const job = new Job(saved, surface, this.table, isRecovered);
    this.#jobs.set(saved.question.id, job);
    return job;
  }

  /** A job whose `admitted` comes out false is dropped. */
  start(job: Job, admitted: Promise<boolean>): void {
    const { id, visit } = job.question;
    if (this.#isClosing) job.interrupt("suspended");
    this.#count(visit.asker.id, 1);
    job.working = this.#worker
      .work(job, admitted)
      .then(async (isDelivered) => {
        if (isDelivered) await this.#settle(job);
        else if (!(await admitted)) await this.#drop(job);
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

  /** Goes on with a job that was admitted before. Resolves when it is saved. */
  async resume(job: Job): Promise<void> {
    const saved = this.saveQuietly(job).then(() => true);
    this.start(job, saved);
    await saved;
  }

  /** Ends a parked job with a notice. */
  conclude(job: Job, text: string): void {
    job.nextRound();
    job.saved.reply = notice(job, "stopped", text);
    void this.resume(job);
  }

  /** For a job that is saved already, and can go on from memory until the store takes this write. */
  saveQuietly(job: Job): Promise<void> {
    return this.#services.chores.do(() => job.save());
  }

  /** Drops a job without a reply, and resolves when nothing more will be written for it. */
  async withdraw(job: Job): Promise<void> {
    await Promise.all([this.#drop(job), job.working]);
    await job.surface.retract?.(job).catch((err: unknown) => this.#services.log.warn({ err }, "Could not tidy up."));
  }

  /** Something that a job quotes was deleted. It may finish, but is neither recorded nor kept waiting for a button. */
  async disown(job: Job): Promise<void> {
    job.saved.unrecorded = true;
    if (job.saved.parked) await this.#expire(job);
    await Promise.all([this.saveQuietly(job), job.recording]);
  }

  /** Takes up what an earlier process left of a surface's questions. */
  async recover(surface: Surface): Promise<void> {
    const { budget, log } = this.#services;
    const found = (await leftBehind(this.table, surface, log)).filter(({ question }) => !this.#jobs.has(question.id));
    await recount(found, budget, log);
    for (const saved of found) {
      const job = this.open(saved, surface, true);
      if (saved.crashes >= MAX_CRASHES)
        saved.reply ??= notice(job, "failure", `I crashed ${MAX_CRASHES} times while working on this, so I gave up.`);
      if (saved.parked) this.#park(job);
      else void this.resume(job);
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

  async #settle(job: Job): Promise<void> {
    const { saved } = job;
    if (job.interruption === "withdrawn") return this.#drop(job);
    if (saved.reply?.openUntil === undefined) return this.#drop(job, !saved.unrecorded);
    // Pictures are too large to keep for a Retry that may never come. One that does come reads them again.
    const { frame, hasActed } = saved.run?.state ?? {};
    const hasPictures = frame?.messages.some((message) => message.role === "user" && message.pictures);
    if (saved.reply.kind === "failure" && hasPictures && !hasActed) saved.run = undefined;
    saved.parked = true;
    this.#park(job);
    await this.saveQuietly(job);
  }

  #park(job: Job): void {
    if (this.#isClosing) return;
    const { reply, unrecorded } = job.saved;
    const waitMs = unrecorded ? 0 : Math.max(0, (reply?.openUntil ?? 0) - Date.now());
    job.expiry = setTimeout(() => void this.#expire(job), waitMs).unref();
  }

  async #expire(job: Job): Promise<void> {
    if (job.saved.reply?.kind !== "approval") return this.#drop(job);
    const why = job.saved.unrecorded ? "A message that this drew on is gone" : "Nobody approved this in time";
    this.conclude(job, `${why}, so it did not run.`);
  }

  /** Ends a job for good. Being withdrawn, it leaves its channel's queue, and a late `save` cannot bring it back. */
  async #drop(job: Job, mayLinger = false): Promise<void> {
    const { id } = job.question;
    clearTimeout(job.expiry);
    job.interrupt("withdrawn");
    const isReplaced = (): boolean => (this.#jobs.get(id) ?? job) !== job;
    // A question that the store refused can be asked again under its id before the chore is done.
    const remove = async (): Promise<void> => {
      // Until its run's count is stored, the question stands for it. But words that are to be forgotten cannot wait.
      await this.#services.budget.flush().catch((error: unknown) => {
        if (mayLinger) throw error;
      });
      if (!isReplaced()) await this.table.delete(id);
    };
    if (job.mayBeStored) await this.#services.chores.do(remove);
    if (!isReplaced()) this.#jobs.delete(id);
  }

  #count(member: string, change: number): void {
    const count = (this.#active.get(member) ?? 0) + change;
    if (count > 0) this.#active.set(member, count);
    else this.#active.delete(member);
  }
}
