import type { RunContext } from "../agent/context.ts";
import { preciseNow } from "../agent/clock.ts";
import { StoreError } from "../store/table.ts";
import { mayReset } from "./access.ts";
import { Refusal } from "./gate.ts";
import type { ConversationOptions } from "./options.ts";
import { surroundings } from "./questions/answer.ts";
import { Controls } from "./questions/controls.ts";
import { Docket } from "./questions/docket.ts";
import { Forgetting } from "./questions/forgetting.ts";
import type { Job } from "./questions/job.ts";
import { speech } from "./questions/prompt.ts";
import { STORE_FAILED } from "./questions/replies.ts";
import { createServices, findAgent, type Services } from "./services.ts";
import type { Question, Surface } from "./surface.ts";
import type { Visit } from "./visit.ts";

const MAX_OPEN = { member: 30, channel: 200, total: 5000 };
const TOO_MANY = {
  member: `You have ${MAX_OPEN.member} questions waiting already. Ask again once they are answered.`,
  channel: "Too many questions are waiting in this channel. Ask again in a moment.",
  total: "I have too many questions waiting. Ask again in a moment.",
};
const MAX_QUESTION_CHARS = 20_000;
const UPKEEP_MS = 2000;
const GRACE_MS = 6000;

export type Admission =
  /** It is saved. `done` settles when its first reply is out, or it was withdrawn or put aside by a shutdown. */
  | { status: "accepted"; done: Promise<void> }
  /** The refusal is logged, and the surface is to tell the member. */
  | { status: "refused"; refusal: Refusal }
  | { status: "duplicate" };

/** The one door: every question, whoever asks it, comes through `ask`. */
export class Conversation {
  readonly services: Services;
  readonly controls: Controls;
  readonly #docket: Docket;
  readonly #forgetting: Forgetting;
  readonly #surfaces = new Map<string, Surface>();
  #upkeep: NodeJS.Timeout | undefined;
  #isClosed = false;

  private constructor(options: ConversationOptions) {
    this.services = createServices(options);
    this.#docket = new Docket(this.services);
    this.controls = new Controls(this.services, this.#docket);
    this.#forgetting = new Forgetting(this.#docket);
    this.services.privacy.include(this.#forgetting);
  }

  static async open(options: ConversationOptions): Promise<Conversation> {
    const conversation = new Conversation(options);
    await conversation.services.processes.refresh();
    conversation.#scheduleUpkeep();
    return conversation;
  }

  /** Lets a surface ask, and takes up its unfinished questions. Await it before the surface's first `ask`. */
  async attach(surface: Surface): Promise<void> {
    this.#surfaces.set(surface.name, surface);
    await this.services.privacy.carryOutOrders();
    await this.#docket.recover(surface);
  }

  /** Admits and saves a question. Its reply goes to its surface. Questions in one channel keep the order of these calls. */
  async ask(question: Question): Promise<Admission> {
    const surface = this.#surfaces.get(question.surface);
    if (!surface) throw new Error(`The surface "${question.surface}" is not attached.`);
    if (this.#docket.get(question.id)) return { status: "duplicate" };
    const refusal = this.#refusalAtOnce(question);
    if (refusal) return this.#refuse(question, refusal);

    const job = this.#docket.open({ question, admittedAt: preciseNow(), round: 0, crashes: 0 }, surface);
    const admission = this.#admit(job);
    this.#docket.start(
      job,
      admission.catch(() => false),
    );
    try {
      return (await admission) ? { status: "accepted", done: job.working } : { status: "duplicate" };
    } catch (error) {
      if (error instanceof Refusal) return this.#refuse(question, error);
      if (!(error instanceof StoreError)) throw error;
      this.services.log.error({ err: error }, "A question could not be saved.");
      return this.#refuse(question, new Refusal("store", STORE_FAILED));
    }
  }

  /** Why a question from this member would be turned away here and now. Counts and logs nothing. */
  async wouldRefuse(visit: Visit): Promise<Refusal | undefined> {
    return this.services.gate.check(visit) ?? this.#overload(visit) ?? (await this.services.budget.check(visit));
  }

  /** What tools know of a member, for a command that calls them without a model. */
  async contextOf(visit: Visit): Promise<RunContext> {
    return (await surroundings(this.services, visit)).context;
  }

  /** Tells the channel's history what a command showed, so that a question can follow it up. */
  async note(
    visit: Visit,
    note: { id: string; command: string; result: string; messageIds?: string[] },
  ): Promise<void> {
    const { histories, summaries, redact } = this.services;
    const now = preciseNow();
    await histories.record(visit.place, {
      id: note.id,
      members: [visit.asker.id],
      sources: note.messageIds ?? [],
      startedAt: now,
      isNote: true,
      limit: summaries.limitOf(visit.place.channel),
      messages: [
        { role: "user", text: redact(speech(visit.asker.name, now, note.command)) },
        { role: "assistant", text: redact(note.result) },
      ],
    });
  }

  /** Clears a channel's history, or throws a `Refusal`. */
  async reset(visit: Visit): Promise<void> {
    if (!mayReset(visit)) throw new Refusal("access", "Clearing a shared channel's history needs Manage Messages.");
    await this.services.histories.reset(visit.place);
  }

  /** Messages were deleted: cancels those that are open questions, and removes what was made from any of them. */
  async forgetMessages(channel: string, messages: readonly { id: string; at: number }[]): Promise<void> {
    const ids = new Set(messages.map(({ id }) => id));
    const oldestAt = Math.min(...messages.map(({ at }) => at));
    await this.#forgetting.forgetMessages(channel, ids);
    await this.services.chores.do(() => this.services.histories.forgetMessages(channel, ids, oldestAt));
  }

  /** Finishes or saves what is running, within eight seconds. A question asked meanwhile is saved for the next start. */
  async close(graceMs = GRACE_MS): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#upkeep);
    await this.#docket.close(graceMs);
    await Promise.all([this.services.summaries.close(), this.services.chores.retry()]);
    await this.services.budget.flush().catch(() => {});
  }

  #refusalAtOnce({ visit, text, agent }: Question): Refusal | undefined {
    const refusal = this.services.gate.check(visit) ?? this.#overload(visit);
    if (refusal) return refusal;
    if (text.length > MAX_QUESTION_CHARS)
      return new Refusal("invalid", `A question can have at most ${MAX_QUESTION_CHARS} characters.`);
    if (agent === undefined || findAgent(this.services, agent)) return undefined;
    return new Refusal(
      "invalid",
      `There is no such agent. Choose from: ${this.services.agents.map(({ name }) => name).join(", ")}.`,
    );
  }

  #overload({ asker, place }: Visit): Refusal | undefined {
    const load = this.#docket.load(asker.id, place.channel);
    const full = (["member", "channel", "total"] as const).find((scope) => load[scope] >= MAX_OPEN[scope]);
    return full && new Refusal("busy", TOO_MANY[full]);
  }

  /** False for a question that was answered before. */
  async #admit(job: Job): Promise<boolean> {
    const { id, askedAt, visit } = job.question;
    if (await this.services.histories.hasRecorded(visit.place.channel, id, askedAt)) return false;
    const { budget } = this.services;
    const receipt = (job.saved.receipt = await budget.admit(visit));
    await job.save().catch((error: unknown) => {
      void budget.refund(visit, receipt).catch(() => {});
      throw error;
    });
    return true;
  }

  #refuse({ visit }: Question, refusal: Refusal): Admission {
    return { status: "refused", refusal: this.services.gate.turnAway(visit, refusal) };
  }

  /** Makes up for failed writes, keeps up with the other processes, and warns the owner of the total. */
  #scheduleUpkeep(wasFailing = false): void {
    if (this.#isClosed) return;
    const { processes, privacy, alerts, chores, log } = this.services;
    const run = async (): Promise<void> => {
      await chores.retry();
      await processes.refresh();
      // Until a surface is attached, not everything that holds members' data may have been included.
      if (this.#surfaces.size > 0) await privacy.carryOutOrders();
      await alerts.review();
    };
    this.#upkeep = setTimeout(() => {
      run().then(
        () => this.#scheduleUpkeep(),
        (err: unknown) => {
          if (!wasFailing && !this.#isClosed) log.warn({ err }, "Upkeep failed, and will be tried again.");
          this.#scheduleUpkeep(true);
        },
      );
    }, UPKEEP_MS).unref();
  }
}
