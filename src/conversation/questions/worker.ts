import { keepTrying } from "../../agent/keep-trying.ts";
import { FairQueue, type Release } from "../fair-queue.ts";
import { dueForSummary } from "../history/window.ts";
import type { Services } from "../services.ts";
import type { Reply, Watcher } from "../surface.ts";
import { HOUR, MINUTE } from "../../agent/durations.ts";
import { answer, modelFor } from "./answer.ts";
import type { Job } from "./job.ts";
import { record } from "./recording.ts";
import { failure, notice, replyTo } from "./replies.ts";

const DELIVERY_PATIENCE_MS = 24 * HOUR;
const STORE_PATIENCE_MS = 10 * MINUTE;

/** Takes a job along its one path: wait for the channel's turn, run, save the reply, deliver it, record it. */
export class Worker {
  readonly #services: Services;
  readonly #channels = new Map<string, FairQueue>();

  constructor(services: Services) {
    this.#services = services;
  }

  waitingIn(channel: string): number {
    return this.#channels.get(channel)?.size ?? 0;
  }

  /**
   * Takes the job's place in its channel before anything is awaited, so that questions keep their order however long
   * `admitted` takes. Resolves to whether the reply went out and was recorded.
   */
  async work(job: Job, admitted: Promise<boolean>): Promise<boolean> {
    const { asker, place } = job.question.visit;
    const queue = this.#channels.get(place.channel) ?? new FairQueue(1);
    this.#channels.set(place.channel, queue);
    const hasReply = job.saved.reply !== undefined;
    const turn = queue.acquire(asker.id, job.signal).catch((): Release => () => {});
    try {
      if (!(await admitted)) return false;
      if (hasReply) {
        await turn;
        if (job.interruption) return false;
      }
      const reply = job.saved.reply ?? (await this.#produce(job, turn));
      if (!reply) return false;

      const send = (): Promise<string[]> => job.surface.deliver(job, reply).finally(() => (job.maybeSent = true));
      const messageIds = await this.#persist(job, "Delivery", DELIVERY_PATIENCE_MS, send);
      if (job.interruption === "withdrawn") return false;
      await this.#persist(job, "Recording", STORE_PATIENCE_MS, () => {
        const recording = record(this.#services, job, reply, messageIds);
        job.recording = recording.catch(() => {});
        return recording;
      });
      await this.#summariseIfDue(job).catch((err: unknown) =>
        this.#services.log.warn({ err }, "No summary was begun."),
      );
      return true;
    } finally {
      void turn.then((release) => {
        release();
        if (queue.size === 0 && this.#channels.get(place.channel) === queue) this.#channels.delete(place.channel);
      });
    }
  }

  /** The job's reply, saved; or none if the job was withdrawn or suspended. */
  async #produce(job: Job, turn: Promise<Release>): Promise<Reply | undefined> {
    const { log } = this.#services;
    let watcher: Watcher | undefined;
    let reply: Reply | undefined;
    try {
      if (!job.signal.aborted) watcher = job.surface.watch?.(job);
      await turn;
      reply = replyTo(this.#services, job, await answer(this.#services, job, (event) => watcher?.event(event)));
    } catch (error) {
      if (job.interruption === "stopped") reply = notice(job, "stopped", "Stopped.");
      else if (!job.interruption) reply = failure(this.#services, job, error);
    }
    job.acknowledgeStop();
    job.saved.reply = reply;
    // An answer in hand is worth delivering even when the store has failed.
    const saving = reply && job.save().catch((err: unknown) => log.error({ err }, "A reply could not be saved."));
    try {
      await watcher?.end();
    } catch (err) {
      log.warn({ err }, "Could not end a question's progress display.");
    }
    await saving;
    return job.interruption === "withdrawn" ? undefined : reply;
  }

  /** Tries a step until it works. If it never does, the job stays saved, and the next start takes it up. */
  #persist<T>(job: Job, what: string, patienceMs: number, step: () => Promise<T>): Promise<T> {
    const onFailure = (err: unknown): void =>
      this.#services.log.warn({ err, question: job.question.id }, `${what} failed, and will be tried again.`);
    return keepTrying(step, { patienceMs, signal: job.signal, onFailure });
  }

  async #summariseIfDue({ question: { visit }, opening }: Job): Promise<void> {
    const { histories, summaries, settings, agents } = this.#services;
    const { channel } = visit.place;
    if (dueForSummary((await histories.read(channel)).exchanges, summaries.limitOf(channel)).length === 0) return;
    const model = modelFor(this.#services, visit, await settings.inForce(visit.place), agents[0].options.model);
    summaries.startIfDue(channel, model, opening);
  }
}
