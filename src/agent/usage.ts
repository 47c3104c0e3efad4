import { z } from "zod";
import type { ModelRequest, ToolSpec } from "./model.ts";
import { passagesOf } from "./passages.ts";
import { remembered } from "./remembered.ts";
import type { Message } from "./transcript.ts";

/** Token counts. `input` includes `cached`, and `output` includes reasoning. */
export const usageSchema = z.object({ input: z.number(), cached: z.number(), output: z.number() });
export type Usage = z.infer<typeof usageSchema>;

export const NO_USAGE: Usage = Object.freeze({ input: 0, cached: 0, output: 0 });

export function addUsage(a: Usage, b: Usage): Usage {
  return { input: a.input + b.input, cached: a.cached + b.cached, output: a.output + b.output };
}

const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;
const TOKENS_PER_PICTURE = 1000;

/** Counts bytes, not characters, so that scripts which cost more tokens a character are not undercounted. */
function estimateText(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** A tokenizer-free estimate: every server has its own vocabulary, so an exact count is not to be had. */
export function estimateMessages(messages: readonly Message[]): number {
  let tokens = 0;
  for (const message of messages) {
    tokens += TOKENS_PER_MESSAGE + estimateText(message.text);
    if (message.role === "user") tokens += TOKENS_PER_PICTURE * (message.pictures?.length ?? 0);
    if (message.role === "assistant")
      for (const call of message.calls ?? []) tokens += estimateText(call.name) + estimateText(call.arguments);
  }
  return tokens;
}

const estimatePassage = remembered(estimateMessages);
const estimateTool = remembered(({ name, description, parameters }: ToolSpec) =>
  estimateText(JSON.stringify([name, description, parameters])),
);

export function estimateRequest({ instructions, messages, tools }: ModelRequest): number {
  const { passages, rest } = passagesOf(messages);
  let tokens = estimateText(instructions) + estimateMessages(rest);
  for (const passage of passages) tokens += estimatePassage(passage);
  for (const tool of tools) tokens += estimateTool(tool);
  return tokens;
}
