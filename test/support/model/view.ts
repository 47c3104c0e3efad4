import type { IncomingHttpHeaders } from "node:http";

export interface SeenCall {
  id: string;
  name: string;
  arguments: string;
}

export interface SeenMessage {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** Data URLs. */
  pictures: string[];
  calls: SeenCall[];
  /** On a tool message: the call that it answers, and that call's tool. */
  callId?: string;
  name?: string;
}

export interface SeenTool {
  name: string;
  description?: string;
  parameters?: Record<string, unknown>;
}

/** A request, in the same shape whichever API carried it. */
export interface SeenRequest {
  api: "chat" | "responses";
  model: string;
  stream: boolean;
  instructions: string;
  /** Without the opening system message, which is `instructions`. */
  messages: SeenMessage[];
  tools: SeenTool[];
  toolNames: string[];
  /** The text of the newest user message. */
  lastUser: string;
  /** The tool results since the newest user message. */
  results: SeenMessage[];
  outputSchema?: Record<string, unknown>;
  /** The prompt's size at four bytes a token, and how much of it the cache held. */
  tokens: { input: number; cached: number };
  body: Body;
  headers: IncomingHttpHeaders;
}

// oxlint-disable-next-line typescript/no-explicit-any -- a request's JSON, which tests reach into freely
export type Body = any;

export function view(api: SeenRequest["api"], body: Body, headers: IncomingHttpHeaders): SeenRequest {
  const messages = api === "chat" ? body.messages.map(message) : responsesMessages(body);
  const instructions = messages[0]?.role === "system" ? messages.shift().text : "";
  let calls: SeenCall[] = [];
  for (const each of messages as SeenMessage[]) {
    if (each.role === "tool") each.name = calls.find((call) => call.id === each.callId)?.name;
    else calls = each.calls;
  }
  const asked = messages.findLastIndex((each: SeenMessage) => each.role === "user");
  const tools: SeenTool[] = (body.tools ?? []).map((tool: Body) => (api === "chat" ? tool.function : tool));
  return {
    api,
    model: body.model,
    stream: body.stream === true,
    instructions,
    messages,
    tools,
    toolNames: tools.map((tool) => tool.name),
    lastUser: messages[asked]?.text ?? "",
    results: messages.slice(asked + 1).filter((each: SeenMessage) => each.role === "tool"),
    outputSchema: body.response_format?.json_schema?.schema ?? body.text?.format?.schema,
    tokens: { input: 0, cached: 0 },
    body,
    headers,
  };
}

function message({ role, content, tool_calls, tool_call_id }: Body): SeenMessage {
  const parts: Body[] = Array.isArray(content) ? content : [{ text: content }];
  return {
    role: role === "developer" ? "system" : role,
    text: parts.map((part) => part.text ?? part.refusal ?? "").join(""),
    pictures: parts.flatMap((part) => part.image_url?.url ?? part.image_url ?? []),
    calls: (tool_calls ?? []).map((call: Body) => ({ id: call.id, ...call.function })),
    ...(role === "tool" && { callId: tool_call_id }),
  };
}

/** The items of one reply (reasoning, messages, calls) make one assistant message. */
function responsesMessages({ instructions, input }: Body): SeenMessage[] {
  const messages = instructions ? [message({ role: "system", content: instructions })] : [];
  for (const item of typeof input === "string" ? [{ role: "user", content: input }] : input) {
    if (item.type === "function_call_output")
      messages.push(message({ role: "tool", content: item.output, tool_call_id: item.call_id }));
    else if (item.type === "function_call" || item.role === "assistant") {
      if (messages.at(-1)?.role !== "assistant") messages.push(message({ role: "assistant" }));
      const reply = messages.at(-1)!;
      if (item.role) reply.text += message(item).text;
      else reply.calls.push({ id: item.call_id, name: item.name, arguments: item.arguments });
    } else if (item.role) messages.push(message(item));
  }
  return messages;
}
