import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import type { SentMessage, SentReply } from "../request/history.ts";
import { dataUrl } from "../request/prompt.ts";
import type { Api, Ways } from "./api.ts";
import { ChatReader, chatStateSchema } from "./chat-reader.ts";

/** Google's stated stand-in for the signature of a call that another model made. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

export const chat: Api = {
  path: "/chat/completions",
  reader: (onText) => new ChatReader(onText),
  transcript: "messages",
  fields(prompt) {
    const { format, stream, quirks } = prompt;
    // OpenAI's reasoning models refuse the old name. Ollama ignores the new one, and Mistral refuses it.
    const limit = prompt.isOpenAI === quirks.has("other_token_limit") ? "max_tokens" : "max_completion_tokens";
    return {
      model: prompt.model,
      response_format: format && { type: "json_schema", json_schema: format },
      temperature: prompt.temperature,
      top_p: prompt.topP,
      reasoning_effort: prompt.reasoningEffort,
      [limit]: prompt.maxOutputTokens,
      stream: stream || undefined,
      stream_options: stream && !quirks.has("no_stream_options") ? { include_usage: true } : undefined,
    };
  },
  opening({ instructions: text, breakpoint }) {
    const content = breakpoint ? [{ type: "text", text, prompt_cache_breakpoint: breakpoint }] : text;
    return text ? [{ role: "system", content }] : [];
  },
  items(messages, ways, isLast) {
    const asked = isLast ? messages.findLastIndex(({ role }) => role === "user") : Infinity;
    return messages.map((message, at) => toChat(message, ways, at > asked));
  },
  tool: ({ name, description, parameters }) => ({ type: "function", function: { name, description, parameters } }),
};

function toChat(message: SentMessage, ways: Ways, isCurrent: boolean): ChatCompletionMessageParam {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.role === "assistant")
    return message.calls.length ? withCalls(message, ways, isCurrent) : { role: "assistant", content: message.text };
  if (!message.pictures?.length) return { role: "user", content: message.text };
  const pictures = message.pictures.map((each) => ({ type: "image_url" as const, image_url: { url: dataUrl(each) } }));
  return { role: "user", content: message.text ? [{ type: "text", text: message.text }, ...pictures] : pictures };
}

function withCalls(
  { text, calls, state }: SentReply,
  { model, quirks }: Ways,
  isCurrent: boolean,
): ChatCompletionMessageParam {
  const { extras, ...fields } = (state ? chatStateSchema.safeParse(state).data : undefined) ?? {};
  // gpt-oss wants its reasoning only until it has answered. DeepSeek wants `reasoning_content` for good.
  if (!isCurrent) fields.reasoning = undefined;
  if (!isCurrent && model.includes("gpt-oss")) fields.reasoning_content = undefined;
  if (quirks.has("needs_reasoning_content")) fields.reasoning_content ??= "";
  return {
    role: "assistant",
    content: text,
    ...fields,
    tool_calls: calls.map(({ id, name, arguments: given }, at) => ({
      id,
      type: "function",
      function: { name, arguments: given },
      extra_content: extras?.[at] ?? (at === 0 && quirks.has("needs_signature") ? NO_SIGNATURE : undefined),
    })),
  };
}
