import type { Body, SeenCall, SeenRequest } from "./view.ts";

/** A scripted reply with its ids and counts filled in. */
export interface Answer {
  serial: number;
  text?: string;
  reasoning?: string;
  refusal?: string;
  calls: SeenCall[];
  cutOff?: boolean;
  usage?: { input: number; cached: number; output: number };
}

const CREATED = 1_790_000_000;

/** About a token each. */
const pieces = (text = ""): string[] => text.match(/.{1,4}/gsu) ?? [];

export function plainBody(request: SeenRequest, answer: Answer): object {
  return request.api === "chat" ? completion(request, answer) : response(request, answer);
}

export function streamFrames(request: SeenRequest, answer: Answer): string[] {
  if (request.api === "chat")
    return [...chunks(request, answer).map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`), "data: [DONE]\n\n"];
  return events(response(request, answer)).map(
    (event, at) => `event: ${event.type}\ndata: ${JSON.stringify({ ...event, sequence_number: at })}\n\n`,
  );
}

function completion({ model }: SeenRequest, answer: Answer): Body {
  const { serial, text, reasoning, refusal, calls, cutOff, usage } = answer;
  const message = {
    role: "assistant",
    content: text ?? null,
    refusal: refusal ?? null,
    reasoning_content: reasoning,
    tool_calls: calls.length ? calls.map(({ id, ...call }) => ({ id, type: "function", function: call })) : undefined,
  };
  const finish_reason = cutOff ? "length" : calls.length ? "tool_calls" : "stop";
  return {
    id: `chatcmpl-${serial}`,
    object: "chat.completion",
    created: CREATED,
    model,
    choices: [{ index: 0, message, logprobs: null, finish_reason }],
    usage: usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    },
  };
}

function chunks(request: SeenRequest, answer: Answer): object[] {
  const { choices, usage, ...whole } = completion(request, answer);
  const head = { ...whole, object: "chat.completion.chunk" };
  const deltas = [
    { role: "assistant", content: "" },
    ...pieces(answer.reasoning).map((reasoning_content) => ({ reasoning_content })),
    ...pieces(answer.text).map((content) => ({ content })),
    ...pieces(answer.refusal).map((refusal) => ({ refusal })),
    ...answer.calls.flatMap((call, index) => [
      { tool_calls: [{ index, id: call.id, type: "function", function: { name: call.name, arguments: "" } }] },
      ...pieces(call.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  return [
    ...deltas.map((delta) => ({ ...head, choices: [{ index: 0, delta, finish_reason: null }] })),
    { ...head, choices: [{ index: 0, delta: {}, finish_reason: choices[0].finish_reason }] },
    ...(usage && request.body.stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
  ];
}

function response({ model }: SeenRequest, { serial, text, reasoning, refusal, calls, cutOff, usage }: Answer): Body {
  const output: Body[] = [];
  if (reasoning)
    output.push({ type: "reasoning", id: `rs_${serial}`, summary: [], encrypted_content: seal(reasoning) });
  if (text || refusal)
    output.push({
      type: "message",
      id: `msg_${serial}`,
      role: "assistant",
      status: "completed",
      phase: calls.length ? "commentary" : "final_answer",
      content: [refusal ? { type: "refusal", refusal } : { type: "output_text", text, annotations: [], logprobs: [] }],
    });
  for (const [at, { id, ...call }] of calls.entries())
    output.push({ type: "function_call", id: `fc_${serial}_${at}`, call_id: id, status: "completed", ...call });
  if (cutOff && output.length) output.at(-1).status = "incomplete";
  return {
    id: `resp_${serial}`,
    object: "response",
    created_at: CREATED,
    status: cutOff ? "incomplete" : "completed",
    error: null,
    incomplete_details: cutOff ? { reason: "max_output_tokens" } : null,
    instructions: null,
    model,
    output,
    tools: [],
    tool_choice: "auto",
    parallel_tool_calls: true,
    metadata: {},
    temperature: 1,
    top_p: 1,
    usage: usage && {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: 0 },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.input + usage.output,
    },
  };
}

/** How reasoning appears in a Responses item's `encrypted_content`. */
export function seal(reasoning: string): string {
  return Buffer.from(reasoning).toString("base64");
}

function events(whole: Body): Body[] {
  const begun = { ...whole, status: "in_progress", incomplete_details: null, output: [], usage: undefined };
  return [
    { type: "response.created", response: begun },
    ...whole.output.flatMap(itemEvents),
    { type: `response.${whole.status}`, response: whole },
  ];
}

function itemEvents(item: Body, output_index: number): Body[] {
  const at = { item_id: item.id, output_index };
  const around = (blank: object, inner: object[]): Body[] => [
    { type: "response.output_item.added", output_index, item: { ...item, status: "in_progress", ...blank } },
    ...inner,
    { type: "response.output_item.done", output_index, item },
  ];
  if (item.type === "reasoning") return around({ encrypted_content: item.encrypted_content.slice(0, 2) }, []);
  if (item.type === "function_call")
    return around({ arguments: "" }, [
      ...pieces(item.arguments).map((delta) => ({ type: "response.function_call_arguments.delta", ...at, delta })),
      { type: "response.function_call_arguments.done", ...at, name: item.name, arguments: item.arguments },
    ]);
  const [part] = item.content;
  const field = part.type === "refusal" ? "refusal" : "text";
  const inPart = { ...at, content_index: 0 };
  const inText = { ...inPart, logprobs: part.logprobs };
  return around({ content: [] }, [
    { type: "response.content_part.added", ...inPart, part: { ...part, [field]: "" } },
    ...pieces(part[field]).map((delta) => ({ type: `response.${part.type}.delta`, ...inText, delta })),
    { type: `response.${part.type}.done`, ...inText, [field]: part[field] },
    { type: "response.content_part.done", ...inPart, part },
  ]);
}
