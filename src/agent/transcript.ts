import { z } from "zod";

const pictureSchema = z.object({ mediaType: z.string(), base64: z.string() });

export const toolCallSchema = z.object({
  /** Unique within a transcript. */
  id: z.string(),
  name: z.string(),
  /** As the model wrote them, so they may be anything but JSON. */
  arguments: z.string(),
  /** The reply ended before the arguments did. Such a call never runs. */
  cut: z.boolean().optional(),
});

const userMessageSchema = z.object({
  role: z.literal("user"),
  text: z.string(),
  pictures: z.array(pictureSchema).optional(),
});

const assistantMessageSchema = z.object({
  role: z.literal("assistant"),
  /** What a member may see: never reasoning or call markup. */
  text: z.string(),
  calls: z.array(toolCallSchema).optional(),
  /** Fields that a server wants back, such as reasoning. They return only to the `origin` that gave them. */
  opaque: z.object({ origin: z.string(), data: z.unknown() }).optional(),
});

const toolMessageSchema = z.object({
  role: z.literal("tool"),
  callId: z.string(),
  name: z.string(),
  text: z.string(),
  failed: z.boolean().optional(),
});

/** The one transcript format. Each model API converts to and from it at its edge. */
export const messageSchema = z.discriminatedUnion("role", [
  userMessageSchema,
  assistantMessageSchema,
  toolMessageSchema,
]);

export type Picture = z.infer<typeof pictureSchema>;
export type ToolCall = z.infer<typeof toolCallSchema>;
export type UserMessage = z.infer<typeof userMessageSchema>;
export type AssistantMessage = z.infer<typeof assistantMessageSchema>;
export type ToolMessage = z.infer<typeof toolMessageSchema>;
export type Message = z.infer<typeof messageSchema>;

/** A handoff filter: keeps what people and agents said, and drops tool calls and their results. */
export function withoutToolTraffic(messages: readonly Message[]): Message[] {
  const question = messages.findLastIndex(({ role }) => role === "user");
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "user") return [message];
    // A closing "Let me pass you on" would be taken by some servers for the start of the answer.
    if (index > question && message.role === "assistant" && message.calls?.length) return [];
    return message.role === "assistant" && message.text ? [{ role: "assistant", text: message.text }] : [];
  });
}

/** Gives each call that has no result one that says `why`, since servers refuse a call without its result. */
export function withCallsClosed(messages: readonly Message[], why: string): Message[] {
  const results = openCalls(messages).map(({ id, name }): Message => ({
    role: "tool",
    callId: id,
    name,
    text: why,
    failed: true,
  }));
  return [...messages, ...results];
}

/** Ends a run that stopped at a tool with a reply, since some servers refuse a user message after a tool's result. */
export function withReplyLast(messages: readonly Message[]): Message[] {
  return messages.at(-1)?.role === "tool"
    ? [...messages, { role: "assistant", text: "[Result shown.]" }]
    : [...messages];
}

/** The calls of the last turn that have no result yet. */
export function openCalls(messages: readonly Message[]): ToolCall[] {
  const { calls, results } = lastTurn(messages);
  return calls.filter((call) => !results.some((result) => result.callId === call.id));
}

/** The calls of the newest reply, and the results that follow it. */
export function lastTurn(messages: readonly Message[]): { calls: ToolCall[]; results: ToolMessage[] } {
  const at = messages.findLastIndex((message) => message.role !== "tool");
  const reply = messages[at];
  return {
    calls: reply?.role === "assistant" ? (reply.calls ?? []) : [],
    results: messages.slice(at + 1).filter((message) => message.role === "tool"),
  };
}
