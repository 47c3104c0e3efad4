import { z } from "zod";
import { ReportedError } from "../server.ts";
import { argumentText, count, type Draft, type Reader, text } from "./api.ts";

const parts = z.array(z.object({ type: z.string(), text: z.string().optional(), refusal: z.string().optional() }));

const itemSchema = z.object({
  type: z.string(),
  id: text,
  phase: text,
  content: parts.nullish(),
  summary: parts.nullish(),
  encrypted_content: text,
  call_id: text,
  name: text,
  arguments: z.unknown().optional(),
});
type Item = z.infer<typeof itemSchema>;

const responseSchema = z.object({
  status: text,
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: text }).nullish(),
  output: z.array(itemSchema).nullish(),
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      input_tokens_details: z.object({ cached_tokens: count }).nullish(),
    })
    .nullish(),
});

const eventSchema = z.object({
  type: z.string(),
  delta: z.unknown().optional(),
  item: z.unknown().optional(),
  response: z.unknown().optional(),
});

const id = z.string().optional();

/** A reply's items in order. Text and arguments are in the transcript already, so they are not kept twice. */
export const layoutSchema = z.array(
  z.discriminatedUnion("type", [
    z.looseObject({ type: z.literal("reasoning") }),
    z.object({ type: z.literal("message"), id, phase: z.string().optional(), text: z.string().optional() }),
    z.object({ type: z.literal("function_call"), id }),
  ]),
);
type Layout = z.infer<typeof layoutSchema>;

const joined = (item: Item, field: "text" | "refusal"): string =>
  (item.content ?? []).map((part) => part[field] ?? "").join("");

/** Reads a Responses reply. Of a stream's deltas only the text is used: everything else comes whole in its item. */
export class ResponsesReader implements Reader {
  readonly draft: Draft = { refusal: "", reasoning: "", calls: [] };
  readonly #onText: (text: string) => void;
  readonly #items: Item[] = [];
  /** Whether the item under way has given text, and whether any has. */
  #isSpeaking = false;
  #hasSpoken = false;

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
  }

  whole(body: unknown): void {
    const { status, error, incomplete_details, output, usage } = responseSchema.parse(body);
    if (error || status === "failed" || status === "cancelled")
      throw new ReportedError(error ?? `The response ${status}.`);
    for (const item of output?.slice(this.#items.length) ?? []) this.#add(item);
    if (usage?.input_tokens)
      this.draft.usage = {
        input: usage.input_tokens,
        cached: usage.input_tokens_details?.cached_tokens ?? 0,
        output: usage.output_tokens ?? 0,
      };
    if (status === "incomplete")
      this.draft.end = incomplete_details?.reason === "content_filter" ? "filtered" : "length";
    else if (output || this.#items.length) this.draft.end = "stop";
  }

  event(given: unknown): void {
    const event = eventSchema.parse(given);
    if (event.type === "response.output_text.delta") this.#say(z.string().parse(event.delta));
    else if (event.type === "response.output_item.done") this.#add(itemSchema.parse(event.item));
    else if (/^response\.(completed|incomplete|failed)$/.test(event.type)) this.whole(event.response);
    else if (event.type === "error") throw new ReportedError(given);
  }

  state(): unknown {
    // Reasoning is refused without the item that followed it, and without its content, since nothing is stored.
    const last = this.#items.findLastIndex(({ type }) => type === "message" || type === "function_call");
    const items = this.#items.slice(0, last + 1);
    const reasoning = items.filter(({ type }) => type === "reasoning");
    const isLinked = reasoning.length > 0 && reasoning.every((item) => item.encrypted_content || item.content?.length);
    const messages = items.filter(({ type }) => type === "message");
    if (!isLinked && !messages.some(({ phase }) => phase)) return undefined;
    return items.flatMap((item): Layout => {
      // An item's id ties it to the reasoning before it, so they go together or not at all.
      const id = (isLinked && item.id) || undefined;
      const { type, phase, summary, content, encrypted_content } = item;
      if (type === "function_call") return [{ type, id }];
      if (type === "message")
        return [{ type, id, phase: phase ?? undefined, text: messages.length > 1 ? joined(item, "text") : undefined }];
      if (type !== "reasoning" || !isLinked) return [];
      return [
        {
          type,
          id,
          summary: summary ?? [],
          content: content?.length ? content : undefined,
          encrypted_content: encrypted_content ?? undefined,
        },
      ];
    });
  }

  #say(text: string): void {
    if (!text) return;
    this.#onText(this.#hasSpoken && !this.#isSpeaking ? `\n\n${text}` : text);
    this.#hasSpoken = this.#isSpeaking = true;
  }

  #add(item: Item): void {
    this.#items.push(item);
    if (item.type === "reasoning") this.draft.reasoning += joined(item, "text");
    else if (item.type === "function_call")
      this.draft.calls.push({ id: item.call_id ?? "", name: item.name ?? "", arguments: argumentText(item.arguments) });
    else if (item.type === "message") {
      if (!this.#isSpeaking) this.#say(joined(item, "text"));
      this.draft.refusal += joined(item, "refusal");
      this.#isSpeaking = false;
    }
  }
}
