import type { ModelRequest, ModelSettings } from "../agent/model.ts";
import { BAD_PICTURE, BAD_SCHEMA, type Failure, MALFORMED_CALL, NO_VISION } from "./failure.ts";

type Effort = NonNullable<ModelSettings["reasoningEffort"]>;

/** A way in which a request must differ from the usual, for one model on one server. */
export type Quirk =
  | "other_token_limit"
  | "tools_need_no_effort"
  | `no_effort_${Effort}`
  | "no_temperature"
  | "no_top_p"
  | "no_stream_options"
  | "no_stream"
  | "no_cache_breakpoint"
  | "no_output_format"
  | "no_vision"
  | "simple_schemas"
  | "flat_schemas"
  | "needs_reasoning_content"
  | "needs_signature"
  | "calls_as_text"
  | "bad_picture"
  | "no_opaque"
  | "miswrote_call"
  | "miswrote_call_again";

export type Quirks = ReadonlySet<Quirk>;

/** These come of one request's content, so they say nothing about the next request. */
const PASSING = new Set<Quirk>(["bad_picture", "no_opaque", "miswrote_call", "miswrote_call_again"]);

export function isLasting(quirk: Quirk): boolean {
  return !PASSING.has(quirk);
}

/** GPT-5.6 and later, which reason at length unless told not to, and cache only up to a marked point. */
export const RECENT_GPT = /^gpt-(5\.[6-9]|[6-9])/;

/** Reasoning is waited for, billed, and taken from the reply's token limit. Not every larger model can do without. */
export function defaultEffort(model: string): Effort | undefined {
  if (!RECENT_GPT.test(model)) return undefined;
  return model.includes("luna") ? "none" : "low";
}

const NEAREST_EFFORT: Partial<Record<Effort, Effort>> = { none: "low", minimal: "low", xhigh: "high", max: "high" };

/** The effort to ask for: the agent's, or the nearest that this model has not refused. */
export function effortFor({ settings, tools }: ModelRequest, quirks: Quirks): Effort | undefined {
  if (tools.length && quirks.has("tools_need_no_effort") && !quirks.has("no_effort_none")) return "none";
  let effort = settings.reasoningEffort;
  while (effort && quirks.has(`no_effort_${effort}`)) effort = NEAREST_EFFORT[effort];
  return effort;
}

/** A change that answers the server's complaint and has not been tried. `sent` has the fields of the request that it refused. */
export function mendFor(
  failure: Failure,
  request: ModelRequest,
  sent: Record<string, unknown>,
  quirks: Quirks,
): Quirk | undefined {
  if (failure.kind !== "rejected") return undefined;
  const { messages, tools } = request;
  const effort = effortFor(request, quirks);
  const hasPictures = messages.some((message) => message.role === "user" && message.pictures?.length);
  const hasCalls = messages.some((message) => message.role === "tool");
  const hasOpaque = messages.some((message) => message.role === "assistant" && message.opaque);
  const format = sent.response_format ?? sent.text;

  // The mend, whether this request has what it would change, and the complaint that calls for it.
  const mends: [Quirk, unknown, RegExp][] = failure.says(MALFORMED_CALL)
    ? [
        ["miswrote_call", true, MALFORMED_CALL],
        ["miswrote_call_again", true, MALFORMED_CALL],
      ]
    : [
        ["no_vision", hasPictures, NO_VISION],
        ["bad_picture", hasPictures, BAD_PICTURE],
        ["tools_need_no_effort", tools.length, /function tools with reasoning_effort/i],
        ["no_temperature", sent.temperature !== undefined, /temperature/i],
        ["no_top_p", sent.top_p !== undefined, /top_p/i],
        [`no_effort_${effort ?? "none"}`, effort, /reasoning[_. ]effort|support (thinking|reasoning)|think value/i],
        [
          "other_token_limit",
          sent.max_tokens ?? sent.max_completion_tokens,
          /^(?=.*max_(completion_)?tokens).*(unsupported|not supported|unknown|unrecognized|extra)/is,
        ],
        ["no_stream_options", sent.stream_options, /stream_options|include_usage/i],
        ["no_stream", sent.stream, /\bstream(ing)?\b/i],
        ["no_cache_breakpoint", true, /prompt_cache_breakpoint/i],
        ["no_output_format", format, /response.format|json.schema|text\.format|structured output|json mode|grammar/i],
        ["simple_schemas", tools.length, BAD_SCHEMA],
        ["flat_schemas", tools.length, BAD_SCHEMA],
        ["needs_reasoning_content", hasCalls, /^(?=.*reasoning_content).*(missing|passed back|required)/is],
        ["needs_signature", hasCalls, /missing.{0,10}thought.signature/i],
        ["no_opaque", hasOpaque, /reasoning|encrypted.content|signature|extra_content|item with id|\bphase\b/i],
        ["calls_as_text", hasCalls && !tools.length, /toolConfig|without .?tools|tools.{0,20}(must be|required)/i],
      ];
  return mends.find(([quirk, applies, complaint]) => applies && !quirks.has(quirk) && failure.says(complaint))?.[0];
}
