import { randomUUID } from "node:crypto";
import { preciseNow } from "../../agent/clock.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import { Refusal } from "../../conversation/gate.ts";
import type { Reply, Surface, Ticket, Watcher } from "../../conversation/surface.ts";
import { localVisit, type Place, type Visit } from "../../conversation/visit.ts";
import { Transcript } from "./transcript.ts";
import { newTurn, type Turn, withEvent } from "./turn.ts";

/** The playground's side of the conversation. Replies go to the transcript, whether or not a page is open. */
export class Chat implements Surface {
  readonly name = "playground";
  readonly streams = true;
  readonly visit: Visit;
  readonly transcript: Transcript;
  readonly #conversation: Conversation;
  readonly #ready: Promise<void> | undefined;
  /** Questions that a new chat left behind. Their last word, that they were stopped, has no place in it. */
  readonly #abandoned = new Set<string>();
  #attaching: Promise<void> | undefined;

  constructor(conversation: Conversation, ready?: Promise<void>) {
    const { services } = conversation;
    this.#conversation = conversation;
    this.#ready = ready;
    this.visit = localVisit(`playground:${services.identity.name}`);
    this.transcript = new Transcript(services, this.visit.place.channel);
    this.#attach().catch((err: unknown) => services.log.error({ err }, "The playground's questions are unreadable."));
  }

  /** Await it before any of the owner's actions. */
  async open(): Promise<void> {
    await Promise.all([this.#attach(), this.transcript.load()]);
  }

  async ask(text: string, agent: string | undefined): Promise<string> {
    const id = randomUUID();
    const question = { id, askedAt: preciseNow(), visit: this.visit, text, agent, route: null };
    const admission = await this.#conversation.ask({ ...question, surface: this.name, workflow: "Playground" });
    if (admission.status === "refused") throw admission.refusal;
    return id;
  }

  stop(questionId: string): void {
    this.#conversation.controls.stop(this.visit, questionId);
  }

  retry(questionId: string, round: number): Promise<void> {
    return this.#conversation.controls.retry({ visit: this.visit, questionId, round });
  }

  async decide(questionId: string, round: number, approved: boolean): Promise<void> {
    const asked = this.transcript.get(questionId);
    await this.#conversation.controls.decide({ visit: this.visit, questionId, round }, approved);
    const turn = this.transcript.get(questionId);
    if (!asked?.reply || !turn) return;
    const tools = asked.reply.approvals.map(({ tool }) => tool);
    const steps = turn.steps.toSpliced(asked.steps.length, 0, { kind: "decision", approved, tools });
    await this.transcript.keep({ ...turn, steps });
  }

  /** Stops what is open, and clears both the page and the model's history. */
  async startOver(): Promise<void> {
    await this.#conversation.reset(this.visit);
    const turns = this.transcript.turns();
    for (const { id, reply, report } of turns)
      if (!report && (!reply || reply.kind === "approval")) this.#abandoned.add(id);
    try {
      this.#conversation.controls.stop(this.visit);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    await this.transcript.remove(turns);
  }

  owns({ channel }: Place): boolean {
    return channel === this.visit.place.channel;
  }

  watch(ticket: Ticket): Watcher {
    const { redact } = this.#conversation.services;
    // After a restart the stored turns come first. If they cannot be read, `deliver` meets the same error.
    const loaded = this.transcript.load();
    const change = (next: (turn: Turn) => Turn): Promise<void> =>
      loaded.then(
        () => (this.#abandoned.has(ticket.question.id) ? undefined : this.transcript.show(next(this.#turnOf(ticket)))),
        () => {},
      );
    void change((turn) => ({ ...turn, reply: undefined, agent: undefined }));
    return {
      event: (event) => void change((turn) => withEvent(turn, event, redact)),
      end: () => change((turn) => turn),
    };
  }

  async deliver(ticket: Ticket, reply: Reply): Promise<string[]> {
    await this.transcript.load();
    if (this.#abandoned.delete(ticket.question.id)) return [];
    const turn = this.#turnOf(ticket);
    await this.transcript.keep({ ...turn, draft: "", reply });
    return [turn.id];
  }

  async retract(ticket: Ticket): Promise<void> {
    await this.transcript.load();
    await this.transcript.remove([this.#turnOf(ticket)]);
  }

  #turnOf({ question }: Ticket): Turn {
    const text = this.#conversation.services.redact(question.text);
    return this.transcript.get(question.id) ?? newTurn({ ...question, text });
  }

  #attach(): Promise<void> {
    return (this.#attaching ??= Promise.resolve(this.#ready)
      .then(() => this.#conversation.attach(this))
      .catch((error: unknown) => {
        this.#attaching = undefined;
        throw error;
      }));
  }
}
