import type { Body, SeenRequest } from "./view.ts";

export interface HttpError {
  status: number;
  message?: string;
  type?: string;
  code?: string;
  param?: string;
  headers?: Record<string, string>;
}

export interface Rules {
  /** The models it serves. With the default, one, no model needs to be configured. */
  models: string[];
  /** When set, any other key is refused. */
  apiKey?: string;
  /** When set, a longer prompt is refused as an overflow. */
  contextTokens?: number;
  /** `false` refuses pictures as llama.cpp does. */
  vision?: boolean;
  /** `false` takes system messages anywhere and same-role neighbours, as OpenAI does and local templates do not. */
  strictTemplate?: boolean;
}

const TOOL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;

/** What a real server would say against this request. */
export function objection(request: SeenRequest, rules: Rules): HttpError | undefined {
  if (!rules.models.includes(request.model))
    return {
      status: request.api === "chat" ? 404 : 400,
      code: "model_not_found",
      message: `The model \`${request.model}\` does not exist or you do not have access to it.`,
    };
  const message =
    pairingFault(request) ?? callFault(request) ?? (rules.strictTemplate === false ? undefined : orderFault(request));
  if (message) return { status: 400, message };
  if (rules.vision === false && request.messages.some((each) => each.pictures.length))
    return { status: 500, type: "server_error", message: "image input is not supported" };
  if (request.tokens.input > (rules.contextTokens ?? Infinity))
    return {
      status: 400,
      code: "context_length_exceeded",
      message: "Your input exceeds the context window of this model.",
    };
  return undefined;
}

function pairingFault({ messages }: SeenRequest): string | undefined {
  let open = new Set<string>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.callId ?? "")) return `The tool message '${message.callId}' answers no open tool call.`;
    } else if (open.size) break;
    else open = new Set(message.calls.map((call) => call.id));
  }
  return open.size ? `These tool calls have no result: ${[...open].join(", ")}.` : undefined;
}

function callFault({ api, body, messages, toolNames }: SeenRequest): string | undefined {
  const calls = messages.flatMap((message) => message.calls);
  const badName = [...toolNames, ...calls.map((call) => call.name)].find((name) => !TOOL_NAME.test(name ?? ""));
  if (badName !== undefined) return `The tool name '${badName}' does not match ${TOOL_NAME.source}.`;
  if (new Set(toolNames).size < toolNames.length) return "Two tools have the same name.";
  if (calls.some(({ id }) => !id || id.length > 40)) return "A tool call id must have 1 to 40 characters.";
  if (new Set(calls.map((call) => call.id)).size < calls.length) return "Two tool calls have the same id.";
  if (!calls.every((call) => isJson(call.arguments))) return "invalid tool call arguments";
  if (api === "chat") {
    if (body.messages.some((each: Body) => each.tool_calls?.length === 0)) return "'tool_calls' is an empty array.";
    if (body.tools?.length === 0) return "'tools' is an empty array.";
    if (body.stream_options && !body.stream) return "'stream_options' is only allowed when 'stream' is enabled.";
    if (messages.some((each) => each.role === "assistant" && !each.text && !each.calls.length))
      return "An assistant message must have content or tool calls.";
  } else if (Array.isArray(body.input)) {
    const leads = (next: Body): boolean =>
      next?.role === "assistant" || next?.type === "function_call" || next?.type === "reasoning";
    if (body.input.some((item: Body, at: number) => item.type === "reasoning" && !leads(body.input[at + 1])))
      return "An item of type 'reasoning' was provided without its required following item.";
  }
  return undefined;
}

function orderFault({ messages }: SeenRequest): string | undefined {
  if (messages.some((each) => each.role === "system")) return "The system message must be at the beginning.";
  if (messages[0]?.role !== "user") return "The conversation must start with a user message.";
  if (messages.some(({ role }, at) => role !== "tool" && role === messages[at - 1]?.role))
    return "Conversation roles must alternate user/assistant/user/assistant.";
  return undefined;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
