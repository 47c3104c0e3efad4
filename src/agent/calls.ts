import { isDeepStrictEqual } from "node:util";
import { type Agent, isAgentTool, isHandoff } from "./agent.ts";
import type { Outcome, Scope } from "./scope.ts";
import { type Approval, type Frame, newFrame } from "./state.ts";
import { clip, messageOf, toJson } from "./text.ts";
import { attachmentSchema, type Tool, type ToolContext } from "./tool.ts";
import { lastTurn, openCalls, type ToolCall, type ToolMessage } from "./transcript.ts";

const DEFAULT_TIMEOUT_MS = 30_000;
/** A longer delay makes `setTimeout` fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_RESULT_CHARS = 12_000;
const MAX_CALLS_PER_TURN = 16;
const MAX_ATTACHMENTS = 8;
const MAX_DEPTH = 3;
const OUTCOME_UNKNOWN = "This call was interrupted, and its outcome is unknown. Do not repeat it: tell the user.";

type Loop = (agent: Agent<unknown>, scope: Scope) => Promise<Outcome>;

/** A call's result, or the approvals that it waits for. */
type Step = string | Approval[];

/**
 * Runs the open calls of the last turn side by side, and returns those that wait for approval.
 * Whatever goes wrong with a call becomes its result, for the model to act on. Only an abort or a failed save throws.
 */
export async function runCalls(tools: readonly Tool[], scope: Scope, loop: Loop): Promise<Approval[]> {
  const { messages } = scope.frame;
  const { calls } = lastTurn(messages);
  const settled = await Promise.allSettled(
    openCalls(messages).map((call) => runCall(call, calls.indexOf(call), tools, scope, loop)),
  );
  // Results were added as they came, so that each could be saved. Some chat templates pair them by order.
  const rank = (result: ToolMessage): number => calls.findIndex(({ id }) => id === result.callId);
  const results = lastTurn(messages).results.sort((a, b) => rank(a) - rank(b));
  messages.splice(messages.length - results.length, results.length, ...results);

  return settled.flatMap((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

async function runCall(
  call: ToolCall,
  index: number,
  tools: readonly Tool[],
  scope: Scope,
  loop: Loop,
): Promise<Approval[]> {
  const { state, emit } = scope;
  const finish = (text: string, failed: boolean): [] => {
    const result: ToolMessage = { role: "tool", callId: call.id, name: call.name, text: present(text, scope) };
    if (failed) result.failed = true;
    scope.frame.messages.push(result);
    delete scope.frame.nested[call.id];
    // A decision covers one call, even when a model gives a later one the same id.
    delete state.decisions[call.id];
    emit({ type: "tool_finished", result });
    return [];
  };

  const checked = check(call, index, tools, scope);
  if (typeof checked !== "string" && checked.tool.needsApproval && state.decisions[call.id] !== true)
    return [{ callId: call.id, tool: call.name, input: checked.input }];
  emit({ type: "tool_started", call });
  if (typeof checked === "string") return finish(checked, true);

  const { tool, input } = checked;
  const hasEffects = (tool.needsApproval || tool.sideEffects) && !isAgentTool(tool);
  if (hasEffects) {
    state.hasActed = true;
    state.unsettled[call.id] = { name: call.name, arguments: call.arguments };
    try {
      await scope.save?.();
      scope.signal.throwIfAborted();
    } catch (error) {
      delete state.unsettled[call.id];
      throw error;
    }
  }
  if (!isHandoff(tool) && !state.toolsUsed.includes(tool.name)) state.toolsUsed.push(tool.name);

  try {
    const step = await withinLimit(tool, scope.signal, (signal) =>
      execute(tool, input, call, { ...scope, signal }, loop),
    );
    if (typeof step !== "string") return step;
    delete state.unsettled[call.id];
    finish(step, false);
  } catch (error) {
    scope.signal.throwIfAborted();
    const interrupted = hasEffects && error instanceof ToolTimeout;
    if (!interrupted) delete state.unsettled[call.id];
    finish(interrupted ? OUTCOME_UNKNOWN : `Error: ${messageOf(error)}${workDone(scope.frame.nested[call.id])}`, true);
  }
  if (hasEffects) await scope.save?.();
  return [];
}

/** The tool and its parsed arguments, or why the call may not run. */
function check(
  call: ToolCall,
  index: number,
  tools: readonly Tool[],
  { state }: Scope,
): { tool: Tool; input: unknown } | string {
  if (Object.values(state.unsettled).some((begun) => isSameCall(begun, call)))
    return call.id in state.unsettled ? OUTCOME_UNKNOWN : "Not run: the same call was begun already. Do not repeat it.";
  if (state.decisions[call.id] === false) return "The user denied this call. It was not run.";
  if (index >= MAX_CALLS_PER_TURN) return `Not run: at most ${MAX_CALLS_PER_TURN} calls run in one turn.`;
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return `There is no such tool for this user. Available: ${tools.map(({ name }) => name).join(", ")}.`;
  if (call.cut) return "Not run: the arguments were cut off. Call again with shorter ones.";

  const json = argumentsOf(call);
  if (!json) return "Not run: the arguments are not a valid JSON object. Call again with one.";
  try {
    return { tool, input: tool.parse(json) };
  } catch (error) {
    return `Not run: wrong arguments. ${messageOf(error)}`;
  }
}

function argumentsOf(call: Pick<ToolCall, "arguments">): object | undefined {
  try {
    const json: unknown = JSON.parse(call.arguments.trim() || "{}") ?? {};
    return typeof json === "object" && json && !Array.isArray(json) ? json : undefined;
  } catch {
    return undefined;
  }
}

/** A model that repeats a call may space or order its arguments another way. */
function isSameCall(begun: Pick<ToolCall, "name" | "arguments">, call: ToolCall): boolean {
  return begun.name === call.name && isDeepStrictEqual(argumentsOf(begun), argumentsOf(call));
}

/** What an agent used as a tool had done when it failed, lest its caller have it done again. */
function workDone(frame: Frame | undefined): string {
  const names = frame?.messages.flatMap((message) =>
    message.role === "tool" && !message.failed ? [message.name] : [],
  );
  return names?.length ? `\nTools that had run: ${names.join(", ")}.` : "";
}

async function execute(tool: Tool, input: unknown, call: ToolCall, scope: Scope, loop: Loop): Promise<Step> {
  const output = await tool.execute(input, toolContext(scope));
  const text = typeof output === "string" ? output : toJson(output);
  if (!isAgentTool(tool)) return text;

  if (scope.depth >= MAX_DEPTH) throw new Error(`Agents nest at most ${MAX_DEPTH} deep.`);
  const outcome = await loop(tool.delegate, {
    ...scope,
    frame: (scope.frame.nested[call.id] ??= newFrame([{ role: "user", text }])),
    depth: scope.depth + 1,
    history: [],
    instructions: undefined,
    stream: false,
    emit: (event) => scope.emit({ parent: call.id, ...event }),
  });
  return outcome.status === "paused" ? outcome.approvals : outcome.text;
}

function toolContext({ context, signal, state, emit }: Scope): ToolContext {
  return {
    context,
    signal,
    attach(given) {
      const file = attachmentSchema.parse(given);
      const isKnown = state.attachments.some(({ base64 }) => base64 === file.base64);
      if (signal.aborted || isKnown) return;
      if (state.attachments.length >= MAX_ATTACHMENTS) {
        state.notices.push(`Only the first ${MAX_ATTACHMENTS} files are attached.`);
        return;
      }
      state.attachments.push(file);
      emit({ type: "attachment", file });
    },
    credit({ text, url }) {
      if (!state.credits.some((known) => known.text === text)) state.credits.push({ text, url });
    },
  };
}

class ToolTimeout extends Error {}

/** Ends at the time limit or the abort, even when the tool pays no heed to its signal. */
async function withinLimit(tool: Tool, run: AbortSignal, work: (signal: AbortSignal) => Promise<Step>): Promise<Step> {
  run.throwIfAborted();
  const limit = Math.min(tool.timeoutMs ?? DEFAULT_TIMEOUT_MS, LONGEST_TIMER_MS);
  const controller = new AbortController();
  const ended = Promise.withResolvers<never>();
  const end = (reason: unknown): void => {
    ended.reject(reason);
    controller.abort(reason);
  };
  const onAbort = (): void => end(run.reason);
  const timer = setTimeout(() => end(new ToolTimeout(`The tool took more than ${limit / 1000} seconds.`)), limit);
  run.addEventListener("abort", onAbort);
  try {
    return await Promise.race([ended.promise, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    run.removeEventListener("abort", onAbort);
  }
}

/** Redacts before it cuts, so that a cut cannot leave half of a secret behind. */
function present(text: string, { redact }: Scope): string {
  return clip(redact?.(text) ?? text, MAX_RESULT_CHARS, "\n[The result was cut here.]");
}
