import { unlessAborted } from "../agent/abort.ts";
import type { Agent } from "../agent/agent.ts";
import { preciseNow } from "../agent/clock.ts";
import type { RunContext } from "../agent/context.ts";
import type { RunEvent } from "../agent/events.ts";
import { advance } from "../agent/loop.ts";
import type { Model } from "../agent/model.ts";
import { OutputError } from "../agent/output.ts";
import type { Answer, Outcome, Pause } from "../agent/scope.ts";
import { type Approval, noticesOf } from "../agent/state.ts";
import { messageOf } from "../agent/text.ts";
import { shorten, SpanRecorder, type Trace } from "../agent/trace.ts";
import { withReplyLast } from "../agent/transcript.ts";
import { redact } from "./environment.ts";
import { resolveModel } from "./models.ts";
import { ApprovalError, type PausedRun, type RunResult } from "./results.ts";
import { openCallIds, type SavedRun, snapshot } from "./saved-run.ts";
import { exportRun } from "./tracing.ts";

export interface RunOptions {
  /** Reaches tools, guardrails and instruction functions. The model does not see it. */
  context?: RunContext;
  /** Stops the run, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** For the agents that name no model of their own. The environment's model unless given. */
  model?: string | Model;
  /** Hears each event as it happens, the answer's text included. */
  onEvent?: (event: RunEvent) => void;
  /** Decides each call that needs approval, one at a time. Without it, such a call ends in an `ApprovalError`. */
  approve?: (approval: Approval) => boolean | Promise<boolean>;
  /** Gets the state after each step, and before and after each side effect. Store it to `resume` after a crash. */
  save?: (state: SavedRun) => void | Promise<void>;
}

/** With `approve: "later"`, a call that needs approval makes the result a `PausedRun`. */
export interface PausableOptions extends Omit<RunOptions, "approve"> {
  approve?: RunOptions["approve"] | "later";
}

/** Who began each side effect of a resumed run: two presses of a button resume two copies of one state. */
const claims = new Map<string, symbol>();

/** Takes one run, new or saved, to its answer or its next pause. */
export class Runner<Output> {
  readonly #agent: Agent<Output>;
  readonly #run: SavedRun;
  readonly #options: PausableOptions;
  readonly #recorder: SpanRecorder;
  readonly #failure = new AbortController();
  readonly #signal: AbortSignal;
  readonly #claimant = Symbol();
  readonly #toClaim: string[];
  #saving: Promise<unknown> = Promise.resolve();

  constructor(agent: Agent<Output>, run: SavedRun, options: PausableOptions) {
    this.#agent = agent;
    this.#run = run;
    this.#options = options;
    this.#recorder = new SpanRecorder(run.spans, redact);
    this.#signal = AbortSignal.any([this.#failure.signal, ...(options.signal ? [options.signal] : [])]);
    this.#toClaim = openCallIds(run.state.frame).filter((callId) => !run.state.unsettled[callId]);
  }

  async finish(): Promise<RunResult<Output> | PausedRun> {
    let result: RunResult<Output> | PausedRun;
    try {
      const outcome = await this.#advance();
      result = outcome.status === "paused" ? this.#paused(outcome) : this.#answered(outcome);
    } catch (error) {
      this.#recorder.close(true);
      await exportRun(this.#trace(this.#options.signal?.aborted ? "stopped" : "failed", this.#agent, messageOf(error)));
      throw error;
    }
    if (result.status === "answered") await exportRun(result.trace);
    else if (this.#options.approve !== "later") throw new ApprovalError(result);
    return result;
  }

  async #advance(): Promise<Outcome> {
    const { context = {}, model, onEvent, approve } = this.#options;
    const { state } = this.#run;
    for (;;) {
      const outcome = await advance(this.#agent, state, {
        context,
        history: [],
        signal: this.#signal,
        model: (choice) => resolveModel(choice ?? model),
        emit: (event) => this.#emit(event),
        stream: onEvent !== undefined,
        redact,
        save: () => this.#save(),
      });
      this.#signal.throwIfAborted();
      this.#recorder.close(false);
      if (outcome.status === "answered") return outcome;
      await this.#save();
      if (typeof approve !== "function") return outcome;
      // A person may never decide, and the run must still be able to stop. Anything but `true` is a denial.
      for (const approval of outcome.approvals)
        state.decisions[approval.callId] = (await unlessAborted<unknown>(approve(approval), this.#signal)) === true;
    }
  }

  /** A listener's error ends the run. Thrown into the loop, it would pass for a tool's. */
  #emit(event: RunEvent): void {
    if (this.#signal.aborted) return;
    this.#recorder.record(event);
    try {
      this.#options.onEvent?.(event);
    } catch (error) {
      this.#failure.abort(error);
    }
  }

  /** The loop saves just before each side effect, so this is also where a second copy of a run is stopped. */
  async #save(): Promise<void> {
    const begun = this.#toClaim.filter((callId) => this.#run.state.unsettled[callId]);
    const keys = begun.map((callId) => `${this.#run.id} ${callId}`);
    const fresh = keys.filter((key) => claims.get(key) !== this.#claimant);
    if (fresh.some((key) => claims.has(key)))
      this.#failure.abort(new Error("This state was resumed already, and its calls do not run twice."));
    this.#failure.signal.throwIfAborted();
    for (const key of fresh) claims.set(key, this.#claimant);

    const { save } = this.#options;
    try {
      // One at a time, or the calls of a turn could leave an older state on top of a newer one.
      if (save) await (this.#saving = this.#saving.then(() => save(snapshot(this.#run))));
      if (fresh.length > 0) this.#signal.throwIfAborted();
    } catch (error) {
      for (const key of fresh) claims.delete(key);
      this.#failure.abort(error);
      throw error;
    }
  }

  #paused({ agent, approvals }: Pause): PausedRun {
    const { state } = this.#run;
    return {
      status: "paused",
      approvals,
      state: snapshot(this.#run),
      lastAgent: agent,
      usage: state.usage,
      notices: noticesOf(state),
      trace: this.#trace("paused", agent, ""),
    };
  }

  #answered({ agent, text, value }: Answer): RunResult<Output> {
    const { state } = this.#run;
    const { finish, messages } = state.frame;
    const endsInResult = messages.at(-1)?.role === "tool";
    if (finish === "refusal") throw new OutputError(`The model declined: ${text}`);
    if (!endsInResult && !text.trim())
      throw new OutputError(`The model gave no answer${finish === "length" ? " within its length limit" : ""}.`);
    return {
      status: "answered",
      // The agent that took over may have an `outputType` of its own, of which the caller's types know nothing.
      finalOutput: (this.#agent.options.outputType ? value : text) as Output,
      lastAgent: agent,
      usage: state.usage,
      history: withReplyLast(messages),
      attachments: state.attachments,
      credits: state.credits,
      notices: noticesOf(state),
      trace: this.#trace("answered", agent, text),
    };
  }

  #trace(status: Trace["status"], agent: Agent<unknown>, output: string): Trace {
    const { id, workflow, groupId, startedAt, spans, state } = this.#run;
    return {
      id,
      workflow,
      groupId,
      asker: this.#options.context?.asker,
      agent: agent.name,
      status,
      startedAt,
      endedAt: preciseNow(),
      input: shorten(redact(state.frame.messages[state.frame.start - 1]?.text ?? "")),
      output: shorten(redact(output)),
      usage: state.usage,
      spans,
    };
  }
}
