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
  let announced: Agent<unknown> | undefined;

  for (;;) {
    scope.signal.throwIfAborted();
    const { agent, messages } = position(first, scope);
    const tools = agent.tools().filter((tool) => isOffered(tool, scope));
    if (agent !== announced) emit({ type: "agent_started", agent: agent.name });
    announced = agent;

    if (openCalls(frame.messages).length > 0) {
      const approvals = await runCalls(tools, scope, loop);
      if (approvals.length > 0) return { status: "paused", agent, approvals };
      takeHandoff(agent, tools, scope);
      await scope.save?.();
      continue;
    }

    const outputType = first.options.outputType ?? agent.options.outputType;
    const justArrived = frame.messages.length === (frame.handoffs.at(-1)?.at ?? frame.start);
    const text = justArrived ? undefined : candidateAnswer(agent, frame);
    if (text !== undefined) {
      const output = outputType ? parseOutput(outputType, text, frame) : { text };
      if (!output) continue;
      for (const speaker of new Set([first, agent])) await enforce(speaker.options.outputGuardrails, text, context);
      return { status: "answered", agent, ...output };
    }

    if (justArrived) await enforce(agent.options.inputGuardrails, inputText(frame), context);
    // Text that a guardrail or a schema may yet reject is not shown as it forms.
    const checked = outputType || first.options.outputGuardrails?.length || agent.options.outputGuardrails?.length;
    await takeTurn({ agent, messages, tools, outputType, stream: !!scope.stream && !checked }, scope);
    if (openCalls(frame.messages).length > 0) await scope.save?.();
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
    if (!isHandoff(handoff)) break;
    messages = messages.concat(frame.messages.slice(seen, at));
    messages = handoff.filter?.(messages) ?? messages;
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
function takeHandoff(from: Agent<unknown>, tools: readonly Tool[], { frame, emit }: Scope): void {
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
}

function inputText({ messages, start }: Frame): string {
  return messages.slice(0, start).findLast((message) => message.role === "user")?.text ?? "";
}
