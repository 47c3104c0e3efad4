import type { ToolCall } from "../../agent/transcript.ts";
import type { SentMessage, SentReply } from "../request/history.ts";
import { dataUrl } from "../request/prompt.ts";
import type { Api } from "./api.ts";
import { layoutSchema, ResponsesReader } from "./responses-reader.ts";

const LOWEST_OUTPUT_LIMIT = 16;

export const responses: Api = {
  path: "/responses",
  reader: (onText) => new ResponsesReader(onText),
  transcript: "input",
  fields(prompt) {
    const { instructions, breakpoint, format, reasoningEffort, maxOutputTokens } = prompt;
    return {
      model: prompt.model,
      store: false,
      instructions: breakpoint ? undefined : instructions || undefined,
      text: format && { format: { type: "json_schema", ...format } },
      temperature: prompt.temperature,
      top_p: prompt.topP,
      reasoning: reasoningEffort && { effort: reasoningEffort },
      max_output_tokens: maxOutputTokens && Math.max(maxOutputTokens, LOWEST_OUTPUT_LIMIT),
      stream: prompt.stream || undefined,
    };
  },
  // The `instructions` field cannot carry a breakpoint.
  opening: ({ instructions: text, breakpoint }) =>
    breakpoint && text
      ? [{ role: "developer", content: [{ type: "input_text", text, prompt_cache_breakpoint: breakpoint }] }]
      : [],
  items: (messages) => messages.flatMap(toItems),
  // Without `strict: false` the model fills in every optional argument.
  tool: ({ name, description, parameters }) => ({ type: "function", name, description, parameters, strict: false }),
};

function toItems(message: SentMessage): object[] {
  if (message.role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  if (message.role === "assistant")
    return (
      replay(message) ?? [...(message.text ? [said(message.text)] : []), ...message.calls.map((call) => called(call))]
    );
  if (!message.pictures?.length) return [{ role: "user", content: message.text }];
  const pictures = message.pictures.map((each) => ({ type: "input_image", image_url: dataUrl(each), detail: "auto" }));
  return [{ role: "user", content: [{ type: "input_text", text: message.text }, ...pictures] }];
}

/** The reply's items in their first order, unless the message has changed so that they no longer fit it. */
function replay({ text, calls, state }: SentReply): object[] | undefined {
  const layout = state ? layoutSchema.safeParse(state).data : undefined;
  if (!layout) return undefined;
  const texts = layout.filter((slot) => slot.type === "message").map((slot) => slot.text ?? text);
  const callSlots = layout.filter((slot) => slot.type === "function_call");
  if (texts.join("\n\n") !== text || texts.includes("") || callSlots.length !== calls.length) return undefined;
  return layout.map((slot) => {
    if (slot.type === "message") return said(slot.text ?? text, slot.id, slot.phase);
    return slot.type === "function_call" ? called(calls[callSlots.indexOf(slot)]!, slot.id) : slot;
  });
}

function said(text: string, id?: string, phase?: string): object {
  const content = [{ type: "output_text", text, annotations: [], logprobs: [] }];
  return id
    ? { type: "message", id, role: "assistant", status: "completed", content, phase }
    : { type: "message", role: "assistant", content: text, phase };
}

function called(call: ToolCall, id?: string): object {
  return { type: "function_call", id, call_id: call.id, name: call.name, arguments: call.arguments };
}
