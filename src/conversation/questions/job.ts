import { z } from "zod";
import { lull } from "../../agent/lull.ts";
import { runStateSchema } from "../../agent/state.ts";
import { spanSchema } from "../../agent/trace.ts";
import type { Table } from "../../store/table.ts";
import { receiptSchema } from "../budget/accounts.ts";
import type { Opening } from "../history/summaries.ts";
import { type Question, questionSchema, replySchema, type Surface, type Ticket } from "../surface.ts";

/** A question from its admission until it is done with: all that another process needs to finish it. */
export const savedSchema = z.object({
  question: questionSchema,
  admittedAt: z.number(),
  /** For its latest run. */
  receipt: receiptSchema.optional(),
  round: z.number(),
  crashes: z.number(),
  /** It was put aside by an orderly stop, which does not count as a crash. */
  suspended: z.boolean().optional(),
  /** Something that it quotes was deleted while it ran, so it is answered and not recorded. */
  unrecorded: z.boolean().optional(),
  /** Its text has changed since `run` was made. */
  edited: z.boolean().optional(),
  run: z
    .object({
      agent: z.string(),
      /** The question as the history will hold it: without pictures or the asker's facts. */
      prompt: z.string(),
      members: z.array(z.string()),
      sources: z.array(z.string()),
      /** It called a tool that not every member may use. */
      usedLimitedTool: z.boolean().optional(),
      state: runStateSchema,
      spans: z.array(spanSchema),
    })
    .optional(),
  reply: replySchema.optional(),
  /** The reply is out, and waits for a decision or a retry. */
  parked: z.boolean().optional(),
});

export type Saved = z.infer<typeof savedSchema>;
export type Run = NonNullable<Saved["run"]>;

export type Interruption = "stopped" | "withdrawn" | "suspended";

/** Every job ends with an abort, and making an error for each would cost a stack trace. */
const INTERRUPTED = new DOMException("The question was interrupted.", "AbortError");

/** An open question in this process. */
export class Job implements Ticket {
  readonly saved: Saved;
  readonly surface: Surface;
  maybeSent: boolean;
  interruption: Interruption | undefined;
  /** Settles when the work in hand has ended: the job is then done with, parked or suspended. */
  working: Promise<void> = Promise.resolve();
  /** Set while the agent runs. Aborting it alone starts the run over, as after an edit. */
  attempt: AbortController | undefined;
  /** Settles when a write of its reply to the history and the traces has ended. */
  recording: Promise<unknown> = Promise.resolve();
  /** Ids of the messages that were deleted in its channel while it was under way. */
  readonly deletedMeanwhile = new Set<string>();
  /** Also after a failed write, since one whose reply was lost may have landed. */
  mayBeStored: boolean;
  /** How its first model request began, for a summary that follows it. */
  opening: Opening | undefined;
  edits = 0;
  expiry: NodeJS.Timeout | undefined;
  readonly #table: Table<Saved>;
  #controller = new AbortController();
  #isSaveDue = false;

  constructor(saved: Saved, surface: Surface, table: Table<Saved>, isRecovered: boolean) {
    this.saved = saved;
    this.surface = surface;
    this.#table = table;
    this.maybeSent = isRecovered;
    this.mayBeStored = isRecovered;
  }

  get question(): Question {
    return this.saved.question;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  interrupt(why: Interruption): void {
    if (this.interruption !== "withdrawn") this.interruption = why;
    this.#controller.abort(INTERRUPTED);
    this.attempt?.abort();
  }

  /** Lets work go on after a stop, which still has its notice to deliver. */
  acknowledgeStop(): void {
    if (this.interruption !== "stopped") return;
    this.interruption = undefined;
    this.#controller = new AbortController();
  }

  /** Takes a parked job up again. */
  nextRound(): void {
    clearTimeout(this.expiry);
    Object.assign(this.saved, { round: this.saved.round + 1, reply: undefined, parked: undefined, crashes: 0 });
    this.maybeSent = false;
  }

  /** Saves as soon as the process next waits, so the write overlaps the next call, and quick steps share one. */
  saveSoon(onError: (error: unknown) => void): void {
    this.#isSaveDue = true;
    void lull().then(() => (this.#isSaveDue ? this.save().catch(onError) : undefined));
  }

  async save(): Promise<void> {
    this.#isSaveDue = false;
    if (this.interruption === "withdrawn") return;
    this.mayBeStored = true;
    await this.#table.set(this.question.id, this.saved);
  }

  reroute(route: unknown): Promise<void> {
    this.question.route = route;
    return this.save();
  }
}
