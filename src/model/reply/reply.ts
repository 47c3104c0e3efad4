import type { ModelReply, ModelRequest } from "../../agent/model.ts";
import type { AssistantMessage, ToolCall } from "../../agent/transcript.ts";
import { estimateMessages, estimateRequest } from "../../agent/usage.ts";
import type { Draft, DraftCall, Reader } from "../api/api.ts";
import { parseJson } from "../json.ts";
import { isBlind, type Kept, randomId } from "../request/history.ts";
import type { Prompt } from "../request/prompt.ts";
import { Markup } from "./markup.ts";
import { bareCalls, markedCalls, unfenced } from "./written-calls.ts";

/** Makes the reply from what was read. `isAllThought` says that its content never got past the reasoning. */
export function replyFrom(
  reader: Reader,
  markup: Markup,
  request: ModelRequest,
  prompt: Prompt,
  isAllThought: boolean,
): ModelReply {
  const { draft } = reader;
  const isRefusal = draft.refusal !== "" || draft.end === "filtered";
  const content = isAllThought ? "" : markup.text("text").trim();
  const { text, calls } = isRefusal
    ? { text: draft.refusal.trim(), calls: [] }
    : sortOut(content, draft, markup, request);

  const message: AssistantMessage = { role: "assistant", text };
  if (calls.length) message.calls = calls.map((call) => toCall(call, draft.end === "length"));
  const state = isRefusal ? undefined : reader.state(calls.length > 0);
  if (state) message.opaque = { origin: prompt.origin, data: { ids: calls.map(({ id }) => id), state } satisfies Kept };

  const written = (): string =>
    draft.reasoning + markup.text("reasoning") + (isAllThought ? markup.text("text") : text);
  const notice = pictureNotice(request, prompt);
  return {
    message,
    finish: isRefusal ? "refusal" : draft.end === "length" ? "length" : "stop",
    usage: draft.usage ?? {
      input: estimateRequest(request),
      cached: 0,
      output: estimateMessages([{ ...message, text: written() }]),
    },
    model: prompt.model,
    ...(notice && { notices: [notice] }),
  };
}

/** Finds the calls wherever the model put them. Real ones win, since a server may leave their markup in the text too. */
function sortOut(
  text: string,
  draft: Draft,
  markup: Markup,
  { tools, outputSchema }: ModelRequest,
): { text: string; calls: DraftCall[] } {
  const bare = bareCalls(text, tools);
  const real = draft.calls.length ? draft.calls : markedCalls(markup, tools);
  if (bare.length) return { text: "", calls: real.length ? real : bare };
  if (real.length || text) return { text: outputSchema ? unfenced(text) : text, calls: real };
  if (draft.end !== "stop") return { text, calls: [] };
  // A call in the reasoning counts only when the reply holds nothing else: otherwise the model merely weighed it.
  const thought = new Markup();
  thought.push(draft.reasoning + markup.text("reasoning"));
  thought.end(false);
  return { text, calls: markedCalls(thought, tools) };
}

/** Servers' ids can be empty or repeat, and approvals go by id, so each call gets a fresh one. */
function toCall(call: DraftCall, endedEarly: boolean): ToolCall {
  const id = randomId();
  const name = call.name
    .split("<|")[0]!
    .replace(/^functions\./, "")
    .trim();
  if (endedEarly && parseJson(call.arguments) === undefined) return { id, name, arguments: call.arguments, cut: true };
  return { id, name, arguments: ["", "null"].includes(call.arguments.trim()) ? "{}" : call.arguments };
}

function pictureNotice({ messages }: ModelRequest, { quirks }: Prompt): string | undefined {
  if (!isBlind(quirks) || !messages.findLast((message) => message.role === "user")?.pictures?.length) return undefined;
  return quirks.has("no_vision")
    ? "This model cannot see pictures, so I answered without them."
    : "The model could not read a picture, so I answered without pictures.";
}
