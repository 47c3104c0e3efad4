import { z } from "zod";
import { lazy } from "../../agent/lazy.ts";
import { parseJson } from "../json.ts";
import { ReportedError } from "../server.ts";
import { argumentText, count, type Draft, type DraftCall, type Reader, text } from "./api.ts";

const anything = z.unknown().optional();
const functionSchema = z.object({ name: text, arguments: anything });
const callSchema = z.object({ index: count, id: text, function: functionSchema.nullish(), extra_content: anything });
const detailSchema = z.record(z.string(), z.unknown());

/** A whole message, or a piece of one. */
const deltaSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ type: text, text }))]).nullish(),
  refusal: text,
  reasoning: text.catch(undefined),
  reasoning_content: text,
  reasoning_details: z.array(detailSchema).nullish(),
  extra_content: anything,
  tool_calls: z.array(callSchema).nullish(),
  function_call: functionSchema.nullish(),
});

const chunkSchema = lazy(() =>
  z.compile(
    z.object({
      choices: z
        .array(
          z.object({
            message: deltaSchema.nullish(),
            delta: deltaSchema.nullish(),
            finish_reason: text,
            native_finish_reason: text,
            error: anything,
          }),
        )
        .nullish(),
      usage: z
        .object({
          prompt_tokens: count,
          completion_tokens: count,
          total_tokens: count,
          prompt_cache_hit_tokens: count,
          prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
        })
        .nullish(),
    }),
  ),
);

/** Fields of an assistant message, and in `extras` each call's `extra_content`. */
export const chatStateSchema = z.object({
  reasoning: z.string().optional(),
  reasoning_content: z.string().optional(),
  reasoning_details: z.array(detailSchema).optional(),
  extra_content: anything,
  extras: z.array(z.unknown()).optional(),
});

/** Reads a Chat Completions reply. A plain one is read as a stream of one chunk. */
export class ChatReader implements Reader {
  readonly draft: Draft = { refusal: "", reasoning: "", calls: [] };
  readonly #onText: (text: string) => void;
  readonly #state: z.infer<typeof chatStateSchema> = {};
  readonly #byIndex = new Map<number, DraftCall>();
  readonly #extras = new Map<DraftCall, unknown>();

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
  }

  whole(body: unknown): void {
    if (this.#read(body, true)) this.draft.end ??= "stop";
  }

  event(event: unknown): void {
    this.#read(event, false);
  }

  state(hasCalls: boolean): unknown {
    if (!hasCalls) return undefined;
    const state = this.#state;
    if (this.#extras.size) state.extras = this.draft.calls.map((call) => this.#extras.get(call) ?? null);
    // OpenRouter says the same thing in both.
    if (state.reasoning_details) delete state.reasoning;
    // Kimi reads a call's name from its own id, and an empty state is enough to have the ids kept.
    return Object.keys(state).length || this.draft.calls[0]?.id.startsWith("functions.") ? state : undefined;
  }

  /** Says whether the chunk held a choice. */
  #read(chunk: unknown, isWhole: boolean): boolean {
    const { choices, usage } = chunkSchema().parse(chunk);
    if (usage?.prompt_tokens)
      this.draft.usage = {
        input: usage.prompt_tokens,
        cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
        // Gemini and xAI count reasoning only in the total.
        output: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - usage.prompt_tokens),
      };
    const choice = choices?.[0];
    if (!choice) return false;
    if (choice.error) throw new ReportedError(choice.error);
    const delta = choice.delta ?? choice.message;
    if (delta) this.#add(delta, isWhole);
    if (choice.finish_reason && this.draft.end !== "length")
      this.draft.end = endOf(`${choice.finish_reason} ${choice.native_finish_reason ?? ""}`);
    return true;
  }

  #add(delta: z.infer<typeof deltaSchema>, isWhole: boolean): void {
    const state = this.#state;
    this.draft.refusal += delta.refusal ?? "";
    this.draft.reasoning += delta.reasoning_content || delta.reasoning || "";
    for (const field of ["reasoning", "reasoning_content"] as const)
      if (delta[field]) state[field] = (state[field] ?? "") + delta[field];
    for (const detail of delta.reasoning_details ?? []) addDetail((state.reasoning_details ??= []), detail, isWhole);
    if (delta.extra_content) state.extra_content = delta.extra_content;

    if (typeof delta.content === "string") this.#onText(delta.content);
    else for (const part of delta.content ?? []) if (part.type === "text") this.#onText(part.text ?? "");

    for (const piece of delta.tool_calls ?? []) this.#addCall(piece, isWhole);
    if (delta.function_call && !delta.tool_calls?.length) this.#addCall({ function: delta.function_call }, isWhole);
  }

  #addCall(piece: Partial<z.infer<typeof callSchema>>, isWhole: boolean): void {
    const { calls } = this.draft;
    const { id, index } = piece;
    const name = piece.function?.name;
    const more = argumentText(piece.function?.arguments);
    const hasIndex = typeof index === "number";
    let call = hasIndex ? this.#byIndex.get(index) : calls.at(-1);
    if (id && call?.id && id !== call.id)
      call = hasIndex && name ? undefined : (calls.find((each) => each.id === id) ?? (name ? undefined : call));
    // With neither ids nor indexes to go by, a second name with arguments of its own marks a second call.
    else if (name && call?.name && (name !== call.name || startsAnew(call.arguments, more))) call = undefined;
    // A signature may come in a piece of its own.
    if (!call && !name && !id && !more) call = calls.at(-1);
    if (!call || isWhole) calls.push((call = { id: "", name: "", arguments: "" }));
    if (hasIndex) this.#byIndex.set(index, call);
    call.id ||= id ?? "";
    call.name ||= name ?? "";
    call.arguments += more;
    if (piece.extra_content) this.#extras.set(call, piece.extra_content);
  }
}

function startsAnew(before: string, more: string): boolean {
  return more.startsWith("{") && parseJson(before) !== undefined;
}

/** OpenRouter streams one detail's text in many pieces, and wants it back whole. */
function addDetail(details: Record<string, unknown>[], piece: Record<string, unknown>, isWhole: boolean): void {
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  const continues =
    !isWhole && piece.type !== "reasoning.encrypted" && last?.type === piece.type && last?.index === piece.index;
  if (!last || !continues) return void details.push(piece);
  const joined = [last[field], piece[field]].filter((each) => typeof each === "string").join("");
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: joined });
}

/** Whether there are calls is decided by the calls: servers say `stop` with them and `tool_calls` when they are cut. */
function endOf(reasons: string): Draft["end"] {
  if (/\berror\b|insufficient_system_resource|malformed_function_call/i.test(reasons))
    throw new ReportedError(`The reply ended with: ${reasons}`);
  if (/length|max_(output_)?tokens/i.test(reasons)) return "length";
  return reasons.includes("content_filter") ? "filtered" : "stop";
}
