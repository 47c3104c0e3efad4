import { Refusal } from "../gate.ts";
import type { Services } from "../services.ts";
import type { Reply } from "../surface.ts";
import type { Visit } from "../visit.ts";
import type { Docket } from "./docket.ts";
import type { Job } from "./job.ts";

const MAX_EDITS = 10;

/** A press of a button on one of a question's replies. */
export interface Press {
  visit: Visit;
  questionId: string;
  /** The round of the reply that the button is on. A button of an earlier round does nothing. */
  round: number;
  /** Gives the route for what follows, from the present one. */
  reroute?: (route: unknown) => unknown;
}

/** What people can do to an open question. Each method throws a `Refusal`, whose message says why not. */
export class Controls {
  readonly #services: Services;
  readonly #docket: Docket;

  constructor(services: Services, docket: Docket) {
    this.#services = services;
    this.#docket = docket;
  }

  /** Stops one question. With none named: the member's own in this channel, else a moderator stops the running one. */
  stop({ asker, place }: Visit, questionId?: string): void {
    const open = this.#docket.find(
      ({ question, saved, interruption }) =>
        interruption !== "withdrawn" &&
        (questionId === undefined ? question.visit.place.channel === place.channel : question.id === questionId) &&
        (!saved.reply || (saved.parked === true && saved.reply.kind === "approval")),
    );
    if (open.length === 0) throw new Refusal("invalid", "Nothing is running here.");
    const own = open.filter(({ question }) => question.visit.asker.id === asker.id);
    if (own.length === 0 && !asker.moderator)
      throw new Refusal("access", "Only the asker or a moderator can stop this.");

    for (const job of own.length > 0 ? own : [open.find(({ attempt }) => attempt) ?? open[0]!]) {
      if (job.saved.parked) this.#docket.conclude(job, "Stopped. It did not run.");
      else job.interrupt("stopped");
    }
  }

  /** Gives its new text to a question that waits, runs or can be retried. Does nothing to any other. */
  async edit(questionId: string, text: string): Promise<void> {
    const job = this.#docket.get(questionId);
    if (!job || (job.saved.reply && job.saved.reply.kind !== "failure")) return;
    if (job.question.text === text || ++job.edits > MAX_EDITS) return;
    job.question.text = text;
    job.saved.edited = true;
    job.attempt?.abort();
    await this.#docket.saveQuietly(job);
  }

  /** Resolves once the decision is saved. Of two presses, the second is refused. */
  async decide(press: Press, approved: boolean): Promise<void> {
    const job = await this.#settled(press);
    const reply = parkedReply(job, press, "approval");
    const { asker } = press.visit;
    if (!job?.saved.run || !reply)
      throw new Refusal("invalid", "This request has been decided already, or has expired.");
    if (asker.id !== job.question.visit.asker.id && !asker.admin)
      throw new Refusal("access", "Only the asker or an administrator can decide this.");
    for (const { callId } of reply.approvals) job.saved.run.state.decisions[callId] = approved;
    await this.#resume(job, press);
  }

  /** Goes on from a failed run's last completed step. It counts as a run. */
  async retry(press: Press): Promise<void> {
    const job = await this.#settled(press);
    const gone = new Refusal("invalid", "This can no longer be retried. Please ask again.");
    if (!job || !parkedReply(job, press, "failure")) throw gone;
    if (press.visit.asker.id !== job.question.visit.asker.id)
      throw new Refusal("access", "Only the asker can retry this.");
    const { budget, gate } = this.#services;
    const receipt = await budget.admit(press.visit).catch((error: unknown) => {
      throw error instanceof Refusal ? gate.turnAway(press.visit, error) : error;
    });
    if (!parkedReply(job, press, "failure")) {
      await budget.refund(press.visit, receipt);
      throw gone;
    }
    job.saved.receipt = receipt;
    await this.#resume(job, press);
  }

  /** A button can be pressed before the job that sent it has been parked. */
  async #settled({ questionId, round }: Press): Promise<Job | undefined> {
    const job = this.#docket.get(questionId);
    if (job?.saved.reply?.round === round) await job.working;
    return job;
  }

  async #resume(job: Job, { visit, reroute }: Press): Promise<void> {
    const { question } = job;
    job.nextRound();
    // The asker's roles may have changed while the question was parked.
    if (visit.asker.id === question.visit.asker.id) question.visit.asker = visit.asker;
    if (reroute) question.route = reroute(question.route);
    await this.#docket.resume(job);
  }
}

function parkedReply(job: Job | undefined, { round }: Press, kind: Reply["kind"]): Reply | undefined {
  if (!job?.saved.parked || job.interruption) return undefined;
  const { reply } = job.saved;
  return reply?.kind === kind && reply.round === round && Date.now() < (reply.openUntil ?? 0) ? reply : undefined;
}
