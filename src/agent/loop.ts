import { type Agent, isHandoff } from "./agent.ts";
import { runCalls } from "./calls.ts";
import { enforce } from "./guardrails.ts";
import { candidateAnswer, parseOutput } from "./output.ts";
import type { Outcome, RunEnvironment, Scope } from "./scope.ts";
import type { Frame, RunState } from "./state.ts";
import type { Tool } from "./tool.ts";
import { lastTurn, type Message, openCalls } from "./transcript.ts";
import { takeTurn } from "./turn.ts";

const MAX_HANDOFFS = 4;

/**
 * Takes a run from wherever `state` stands to an answer or a pause, and changes `state` as it goes.
 * Each step follows from the state alone, so a run that was saved at any point can go on from there.
 */
export function advance(agent: Agent<unknown>, state: RunState, environment: RunEnvironment): Promise<Outcome> {
  return loop(agent, { ...environment, state, frame: state.frame, depth: 0 });
}

async function loop(first: Agent<unknown>, scope: Scope): Promise<Outcome> {
  const { frame, context, emit } = scope;
  const saveStep = async (): Promise<void> => (scope.saveSoon ? scope.saveSoon() : scope.save?.());
  let announced: Agent<unknown> | undefined;

  for (;;) {
    scope.signal.throwIfAborted();
    const { agent, messages } = position(first, scope);
    const tools = agent.tools().filter((tool) => isOffered(tool, scope));
    if (agent !== announced) emit({ type: "agent_started", agent: agent.name });
    announced = agent;

    const justArrived = frame.messages.length === (frame.handoffs.at(-1)?.at ?? frame.start);
    // Also with no call open: a run can be saved between its last result and its handoff.
    if (!justArrived && lastTurn(frame.messages).calls.length > 0) {
      const hadWork = openCalls(frame.messages).length > 0;
      const approvals = await runCalls(tools, scope, loop);
      if (approvals.length > 0) return { status: "paused", agent, approvals };
      if (takeHandoff(agent, tools, scope) || hadWork) {
        await saveStep();
        continue;
      }
    }

    const outputType = first.options.outputType ?? agent.options.outputType;
    const text = justArrived ? undefined : candidateAnswer(agent, frame);
    if (text !== undefined) {
      const output = outputType ? parseOutput(outputType, text, frame) : { text };
      if (!output) continue;
      for (const speaker of new Set([first, agent])) await enforce(speaker.options.outputGuardrails, text, context);
      return { status: "answered", agent, ...output };
    }

    // Input can also come in the middle of a run, when the asker edits their question.
    const hearers = isInput(frame, frame.messages.length - 1) ? new Set([first, agent]) : justArrived ? [agent] : [];
    for (const { options } of hearers) await enforce(options.inputGuardrails, inputText(frame), context);
    // Text that a guardrail or a schema may yet reject is not shown as it forms.
    const checked = outputType || first.options.outputGuardrails?.length || agent.options.outputGuardrails?.length;
    await takeTurn({ agent, messages, tools, outputType, stream: !!scope.stream && !checked }, scope);
    if (openCalls(frame.messages).length > 0) await saveStep();
  }
}

/** Replays the handoffs taken, to find who speaks now and what they may see. */
function position(first: Agent<unknown>, { frame, history }: Scope): { agent: Agent<unknown>; messages: Message[] } {
  let agent = first;
  let messages = [...history];
  let seen = 0;
  for (const { tool: name, at } of frame.handoffs) {
    const handoff = agent.tools().find((tool) => tool.name === name);
    // The configuration changed while the run was saved: the agent reached so far carries on.
    if (!isHandoff(handoff)) continue;
    messages = messages.concat(frame.messages.slice(seen, at));
    // A filter may change what it is given, and these messages are shared with the history.
    if (handoff.filter) messages = handoff.filter(structuredClone(messages));
    agent = handoff.target;
    seen = at;
  }
  return { agent, messages: messages.concat(frame.messages.slice(seen)) };
}

function isOffered(tool: Tool, { frame, allows }: Scope): boolean {
  if (isHandoff(tool) && frame.handoffs.length >= MAX_HANDOFFS) return false;
  return allows?.(tool) ?? true;
}

/** Of several handoffs in one turn the first counts, and the others are told so. */
function takeHandoff(from: Agent<unknown>, tools: readonly Tool[], { frame, emit }: Scope): boolean {
  let taken = false;
  for (const result of lastTurn(frame.messages).results) {
    const tool = tools.find(({ name }) => name === result.name);
    if (result.failed || !isHandoff(tool)) continue;
    if (taken) {
      Object.assign(result, { text: "Ignored: another transfer came first.", failed: true });
      continue;
    }
    taken = true;
    frame.handoffs.push({ tool: tool.name, at: frame.messages.length });
    emit({ type: "handoff", from: from.name, to: tool.target.name });
  }
  return taken;
}

function isInput({ messages, mendedAt }: Frame, index: number): boolean {
  return messages[index]?.role === "user" && index !== mendedAt;
}

/** The newest input, which may be several messages in a row. */
function inputText(frame: Frame): string {
  const upToInput = frame.messages.slice(0, frame.messages.findLastIndex((_, index) => isInput(frame, index)) + 1);
  const input = upToInput.slice(upToInput.findLastIndex(({ role }) => role !== "user") + 1);
  return input.map(({ text }) => text).join("\n");
}
