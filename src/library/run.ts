import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Agent } from "../agent/agent.ts";
import { preciseNow } from "../agent/clock.ts";
import { newRunState } from "../agent/state.ts";
import { type Message, messageSchema, withCallsClosed } from "../agent/transcript.ts";
import type { PausedRun, RunResult } from "./results.ts";
import { type PausableOptions, Runner, type RunOptions } from "./runner.ts";
import { openCallIds, parseSavedRun, type SavedRun } from "./saved-run.ts";
import { groupFor } from "./tracing.ts";

/** By `callId`: approved or denied. A call that is left out goes on waiting. */
export type Decisions = Readonly<Record<string, boolean>>;

/**
 * Runs an agent until it answers: calls the model, runs the tools that it asks for, and follows its handoffs.
 *
 * ```ts
 * const first = await run(agent, "Which city has the Golden Gate Bridge?");
 * const second = await run(agent, [...first.history, { role: "user", text: "Which state is that in?" }]);
 * console.log(second.finalOutput);
 * ```
 *
 * Rejects with a `ModelError`, `GuardrailError`, `OutputError` or `ApprovalError`. A tool's error goes to the model.
 */
export function run<Output>(
  agent: Agent<Output>,
  input: string | readonly Message[],
  options?: RunOptions,
): Promise<RunResult<Output>>;
/** With `approve: "later"` the run may pause, so look at the result's `status`. */
export function run<Output>(
  agent: Agent<Output>,
  input: string | readonly Message[],
  options: PausableOptions,
): Promise<RunResult<Output> | PausedRun>;
export async function run<Output>(
  agent: Agent<Output>,
  input: string | readonly Message[],
  options: PausableOptions = {},
): Promise<RunResult<Output> | PausedRun> {
  const fresh: SavedRun = {
    version: 1,
    id: randomUUID(),
    ...groupFor(agent.name),
    agent: agent.name,
    startedAt: preciseNow(),
    spans: [],
    state: newRunState(messagesOf(input)),
  };
  return new Runner(agent, fresh, options).finish();
}

/**
 * Goes on with a paused or saved run, in this process or another. `agent` is the one that the run began with.
 * Options are not saved, so pass `context` again.
 *
 * ```ts
 * const result = await run(agent, "Book a table for two.", { approve: "later" });
 * if (result.status === "paused") {
 *   const decisions = Object.fromEntries(result.approvals.map(({ callId }) => [callId, true]));
 *   await resume(agent, result.state, { decisions });
 * }
 * ```
 */
export function resume<Output>(
  agent: Agent<Output>,
  state: SavedRun,
  options?: RunOptions & { decisions?: Decisions },
): Promise<RunResult<Output>>;
/** With `approve: "later"` the run may pause again, so look at the result's `status`. */
export function resume<Output>(
  agent: Agent<Output>,
  state: SavedRun,
  options: PausableOptions & { decisions?: Decisions },
): Promise<RunResult<Output> | PausedRun>;
export async function resume<Output>(
  agent: Agent<Output>,
  state: SavedRun,
  { decisions = {}, ...options }: PausableOptions & { decisions?: Decisions } = {},
): Promise<RunResult<Output> | PausedRun> {
  const saved = parseSavedRun(state);
  if (saved.agent !== agent.name)
    throw new Error(`This run began with the agent "${saved.agent}", so "${agent.name}" cannot resume it.`);
  const open = openCallIds(saved.state.frame);
  for (const [callId, approved] of Object.entries(decisions)) {
    if (!open.includes(callId)) throw new Error(`The call "${callId}" does not wait for a decision in this run.`);
    if (typeof approved !== "boolean") throw new TypeError(`The decision on "${callId}" must be true or false.`);
    saved.state.decisions[callId] = approved;
  }
  return new Runner(agent, saved, options).finish();
}

function messagesOf(input: string | readonly Message[]): Message[] {
  if (typeof input === "string") return [{ role: "user", text: input }];
  const { data, error } = z.array(messageSchema).min(1).safeParse(input);
  if (error)
    throw new TypeError(
      `The input must be a string, or messages such as { role: "user", text: "Hi" }.\n${z.prettifyError(error)}`,
    );
  return withCallsClosed(data, "Not run.");
}
