import { onTestFinished } from "vitest";
import { type Log, SILENT } from "../../src/agent/log.ts";
import { ModelError, type ModelRequest, type ToolSpec } from "../../src/agent/model.ts";
import type { AssistantMessage, Message } from "../../src/agent/transcript.ts";
import { createModels, type ModelServerSettings } from "../../src/model/index.ts";
import { type ModelOptions, type ReplyFields, startModel } from "../support/model.ts";

export const MODES = [
  { api: "chat", stream: false },
  { api: "chat", stream: true },
  { api: "responses", stream: false },
  { api: "responses", stream: true },
] as const;

export const WEATHER: ToolSpec = {
  name: "weather",
  description: "The weather in a place.",
  parameters: {
    type: "object",
    properties: { place: { type: "string" }, days: { type: "integer" } },
    required: ["place"],
  },
};

export const PICTURE = { mediaType: "image/png", base64: "AAAA" };

export const user = (text: string): Message => ({ role: "user", text });

/** A reply, followed by a result for each of its calls. */
export function answered(message: AssistantMessage): Message[] {
  const results = (message.calls ?? []).map(({ id, name }): Message => ({
    role: "tool",
    callId: id,
    name,
    text: "31 °C",
  }));
  return [message, ...results];
}

export function question(fields: Partial<ModelRequest> = {}): ModelRequest {
  const signal = new AbortController().signal;
  return { instructions: "Be brief.", messages: [user("Hello")], tools: [], settings: {}, signal, ...fields };
}

export async function standIn(options: ModelOptions = {}, afterwards = onTestFinished) {
  const server = await startModel(options);
  afterwards(() => server.close());
  return server;
}

/** A concurrent test passes its own `onTestFinished`. */
export async function setUp(
  settings: ModelServerSettings = {},
  options: ModelOptions = {},
  log: Log = SILENT,
  afterwards = onTestFinished,
) {
  const server = await standIn(options, afterwards);
  const models = createModels({ baseUrl: server.url, ...settings }, log);
  const ask = (fields?: Partial<ModelRequest>) => models.get().respond(question(fields));
  return { server, models, ask };
}

/** `shown` is what a watcher sees now, and `ever` all that they were sent. */
export function watcher() {
  return {
    shown: "",
    ever: [] as string[],
    restarts: 0,
    text(delta: string) {
      this.shown += delta;
      this.ever.push(delta);
    },
    restart() {
      this.shown = "";
      this.restarts++;
    },
  };
}

/** An HTTP error that asks for no wait before the retry. */
export function failing(status: number, message?: string, fields: object = {}): ReplyFields {
  return { error: { status, ...(message && { message }), headers: { "retry-after-ms": "0" }, ...fields } };
}

export async function failureOf(reply: Promise<unknown>): Promise<ModelError> {
  const outcome = await reply.catch((error: unknown) => error);
  if (outcome instanceof ModelError) return outcome;
  throw new Error(`Expected a ModelError, got ${JSON.stringify(outcome)}`, { cause: outcome });
}
