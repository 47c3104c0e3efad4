import type { z } from "zod";
import type { Agent } from "./agent.ts";
import type { Scope } from "./scope.ts";
import type { Frame } from "./state.ts";
import { type Tool, toJsonSchema } from "./tool.ts";
import type { Message } from "./transcript.ts";
import { addUsage } from "./usage.ts";

const MAX_TURNS = 10;
const MAX_IDENTICAL_TURNS = 3;
const LAST_TURN = "You cannot call tools any more. Answer with what you have, and say what is missing.";

interface Turn {
  agent: Agent<unknown>;
  messages: readonly Message[];
  tools: readonly Tool[];
  outputType: z.ZodType | undefined;
  stream: boolean;
}

/** One model call, whose reply joins the frame. */
export async function takeTurn({ agent, messages, tools, outputType, stream }: Turn, scope: Scope): Promise<void> {
  const { frame, state, emit } = scope;
  const isLast = frame.turns >= MAX_TURNS || isGoingInCircles(frame);
  const { instructions: own, modelSettings } = agent.options;
  const instructions = [typeof own === "function" ? await own(scope.context) : own, scope.instructions];
  if (isLast) instructions.push(LAST_TURN);

  const model = scope.model(agent.options.model);
  const unseen = frame.messages.slice(frame.messages.findLastIndex(({ role }) => role === "assistant") + 1);
  emit({ type: "model_started", model: model.name, input: unseen });
  const reply = await model.respond({
    instructions: instructions.filter(Boolean).join("\n\n"),
    messages,
    tools: isLast ? [] : tools,
    outputSchema: outputType && toJsonSchema(outputType),
    settings: modelSettings ?? {},
    signal: scope.signal,
    stream: stream
      ? { text: (delta) => emit({ type: "text", delta }), restart: () => emit({ type: "text_restarted" }) }
      : undefined,
  });
  emit({ type: "model_finished", reply });

  frame.messages.push(isLast ? { role: "assistant", text: reply.message.text } : reply.message);
  frame.turns += 1;
  frame.finish = reply.finish;
  state.usage = addUsage(state.usage, reply.usage);
  state.notices.push(...(reply.notices ?? []));
}

/** True once the same calls have got the same results in several turns. A call with a new result is progress. */
function isGoingInCircles({ messages, start, turns }: Frame): boolean {
  if (turns < MAX_IDENTICAL_TURNS) return false;
  const signatures: string[] = [];
  for (const message of messages.slice(start)) {
    if (message.role === "tool") signatures[signatures.length - 1] += message.text;
    else if (message.role === "assistant")
      signatures.push(message.calls?.map((call) => call.name + call.arguments.replaceAll(/\s/g, "")).join() ?? "");
  }
  return signatures.some((one) => signatures.filter((other) => other === one).length >= MAX_IDENTICAL_TURNS);
}
