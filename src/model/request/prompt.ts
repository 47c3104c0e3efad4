import type { JsonSchema, ModelRequest, ModelSettings, ToolSpec } from "../../agent/model.ts";
import type { Message, Picture } from "../../agent/transcript.ts";
import { effortFor, type Quirks, RECENT_GPT } from "../quirks.ts";
import { callsAsText } from "./history.ts";
import { toolsFor } from "./schemas.ts";

/** Who is asked. */
export interface Target {
  model: string;
  /** Names this model, server and API in a transcript's opaque fields. */
  origin: string;
  isOpenAI: boolean;
  stream: boolean;
}

/** A request with everything decided that does not depend on the API. */
export interface Prompt extends Target, ModelSettings {
  instructions: string;
  /** Marks the end of the instructions as a prefix that every conversation shares. */
  breakpoint: { mode: "explicit" } | undefined;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  format: { name: string; schema: JsonSchema; strict: false } | undefined;
  quirks: Quirks;
}

export function promptFor(request: ModelRequest, target: Target, quirks: Quirks): Prompt {
  const { settings, tools, outputSchema: schema } = request;
  // Elsewhere a format is a grammar over the whole reply: the model never sees it, and can call no tool under it.
  const enforced = schema && !quirks.has("no_output_format") && (target.isOpenAI || !tools.length);
  const instructions = [
    request.instructions,
    schema &&
      !(enforced && target.isOpenAI) &&
      `Give your final answer as JSON alone, to this schema: ${JSON.stringify(schema)}`,
    quirks.has("miswrote_call") &&
      (tools.length
        ? "Your last tool call was malformed. Call only the listed tools, with JSON arguments that fit their schemas."
        : "No tools are available now. Answer in words."),
  ];
  const inWords = !tools.length && (quirks.has("calls_as_text") || quirks.has("miswrote_call_again"));
  return {
    ...target,
    stream: target.stream && !quirks.has("no_stream"),
    instructions: instructions.filter(Boolean).join("\n\n"),
    breakpoint: RECENT_GPT.test(target.model) && !quirks.has("no_cache_breakpoint") ? { mode: "explicit" } : undefined,
    messages: inWords ? callsAsText(request.messages) : request.messages,
    tools: toolsFor(tools, quirks),
    format: enforced ? { name: "answer", schema, strict: false } : undefined,
    temperature: quirks.has("no_temperature") ? undefined : settings.temperature,
    topP: quirks.has("no_top_p") ? undefined : settings.topP,
    maxOutputTokens: settings.maxOutputTokens,
    reasoningEffort: effortFor(request, quirks),
    quirks,
  };
}

export function dataUrl({ mediaType, base64 }: Picture): string {
  return `data:${mediaType};base64,${base64}`;
}
