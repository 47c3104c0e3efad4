import { hash, randomInt } from "node:crypto";
import { z } from "zod";
import type { AssistantMessage, Message, ToolCall, UserMessage } from "../../agent/transcript.ts";
import { isObject, parseJson } from "../json.ts";
import type { Quirks } from "../quirks.ts";

/** What `opaque.data` holds: the server's own call ids, to which its state may refer, and that state. */
const keptSchema = z.object({ ids: z.array(z.string()), state: z.unknown() });
export type Kept = z.infer<typeof keptSchema>;

/** An assistant message as it is sent. `state` is present only for the server that gave it. */
export interface SentReply {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  state?: unknown;
}

export type SentMessage = Exclude<Message, AssistantMessage> | SentReply;

/** Mistral takes no other form, and every other server takes this one. */
const PORTABLE_ID = /^[a-zA-Z0-9]{9}$/;

export function portableId(seed: string): string {
  return hash("sha256", seed, "base64").replaceAll(/[+/]/g, "").slice(0, 9);
}

export function randomId(): string {
  return randomInt(36 ** 8, 36 ** 9).toString(36);
}

export function isBlind(quirks: Quirks): boolean {
  return quirks.has("no_vision") || quirks.has("bad_picture");
}

/**
 * The transcript in the shape that the strictest server wants: it opens with a user, roles alternate, and ids, names
 * and arguments are legal. A message's form depends on none after its neighbour, which keeps the prompt cache warm.
 * `taken` has the ids of the request's earlier calls, and gets these calls' too.
 */
export function historyFor(
  messages: readonly Message[],
  origin: string,
  quirks: Quirks,
  taken: Set<string>,
): SentMessage[] {
  const history: SentMessage[] = [];
  const sentIds = new Map<string, string>();

  function sendable(call: ToolCall, ownId: string | undefined): ToolCall {
    let id = ownId || (PORTABLE_ID.test(call.id) ? call.id : portableId(call.id));
    while (taken.has(id)) id = portableId(id + call.id + taken.size);
    taken.add(id);
    sentIds.set(call.id, id);
    const name = call.name.replaceAll(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    // Ollama refuses to replay arguments that are not JSON. The call's result says what was wrong with them.
    return { id, name, arguments: isObject(parseJson(call.arguments)) ? call.arguments : "{}" };
  }

  for (const message of messages) {
    if (message.role === "user") append(history, isBlind(quirks) ? withoutPictures(message) : message);
    else if (message.role === "tool")
      history.push({ ...message, callId: sentIds.get(message.callId) ?? message.callId });
    else if (message.text || message.calls?.length) {
      const isOwn = message.opaque?.origin === origin && !quirks.has("no_opaque");
      const kept = isOwn ? keptSchema.safeParse(message.opaque?.data).data : undefined;
      const calls = (message.calls ?? []).map((call, at) => sendable(call, kept?.ids[at]));
      append(history, { role: "assistant", text: message.text, calls, state: kept?.state });
    }
  }
  return history;
}

/** Servers refuse a prompt that ends with the assistant, or take it for a reply to complete. */
export function withQuestionLast(history: SentMessage[]): SentMessage[] {
  const isOpen = (history.at(-1)?.role ?? "assistant") !== "assistant";
  return isOpen ? history : [...history, { role: "user", text: "(Continue.)" }];
}

function append(history: SentMessage[], next: UserMessage | SentReply): void {
  const last = history.at(-1);
  if (last?.role === next.role) {
    const text = [last.text, next.text].filter(Boolean).join("\n\n");
    history[history.length - 1] =
      last.role === "user" && next.role === "user"
        ? { role: "user", text, pictures: [...(last.pictures ?? []), ...(next.pictures ?? [])] }
        : { ...next, text };
    return;
  }
  if (!last && next.role === "assistant") history.push({ role: "user", text: "(Start.)" });
  if (last?.role === "tool" && next.role === "user")
    history.push({ role: "assistant", text: "(No answer.)", calls: [] });
  history.push(next);
}

function withoutPictures(message: UserMessage): UserMessage {
  if (!message.pictures?.length) return message;
  return { role: "user", text: `${message.text}\n[A picture is attached, which you cannot see.]` };
}

/** Tool traffic told in words, for a server that takes none in a request without tools. */
export function callsAsText(messages: readonly Message[]): Message[] {
  return messages.map((message): Message => {
    if (message.role === "tool") return { role: "user", text: `[Result of ${message.name}]\n${message.text}` };
    if (message.role === "user") return message;
    const calls = (message.calls ?? []).map((call) => `[Called ${call.name} with ${call.arguments}]`);
    return { role: "assistant", text: [message.text, ...calls].join("\n").trim() };
  });
}
