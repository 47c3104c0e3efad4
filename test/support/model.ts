import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type HttpError, objection, type Rules } from "./model/rules.ts";
import { countTokens, prefixCache, promptText } from "./model/tokens.ts";
import { type SeenRequest, view } from "./model/view.ts";
import { type Answer, plainBody, streamFrames } from "./model/wire.ts";

export type { SeenMessage, SeenRequest } from "./model/view.ts";

export interface ReplyFields {
  text?: string;
  /** Arguments given as a string are sent as they are, so they may be malformed. */
  calls?: { name: string; arguments?: object | string; id?: string }[];
  reasoning?: string;
  refusal?: string;
  /** The reply ends at the output limit. */
  cutOff?: boolean;
  /** `false` reports none; figures replace the counted ones. */
  usage?: false | { input?: number; cached?: number; output?: number };
  delayMs?: number;
  error?: HttpError;
  /** Goes silent and keeps the connection: before the headers, or after half of the reply. */
  stall?: true | "midway";
  /** Breaks the connection after half of the reply, or with "clean" ends the body there. */
  cutStream?: true | "clean";
  /** Sent byte for byte. */
  raw?: { body: string | Uint8Array; status?: number; contentType?: string };
}

/** A string is a text answer. */
export type Reply = string | ReplyFields;
export type Script = (request: SeenRequest) => Reply | Promise<Reply>;

export interface ModelOptions extends Partial<Rules> {
  script?: Script;
  /** Caches prompt prefixes, and reports the hits as cached tokens. */
  cache?: boolean;
  /** `false` keeps `requests` empty, for long runs. */
  record?: boolean;
  port?: number;
}

export interface ModelStandIn {
  /** Ends in `/v1`. */
  readonly url: string;
  /** Every request for a reply that had the right key, refused ones too. */
  readonly requests: SeenRequest[];
  /** Why each request that broke a rule was refused. Scripted errors are not listed. */
  readonly refused: string[];
  /** Sums over the replies given, kept even when `record` is off. */
  readonly totals: { replies: number; input: number; cached: number; output: number };
  /** May be changed while it runs. */
  readonly rules: Rules;
  /** Answers when the queue is empty. May be replaced. */
  script: Script;
  /** One-off replies, used in order before the script. */
  queue(...replies: (Reply | Script)[]): void;
  close(): Promise<void>;
}

export const STAND_IN_MODEL = "scripted";

const APIS: Record<string, SeenRequest["api"]> = { "/v1/chat/completions": "chat", "/v1/responses": "responses" };

/** A scripted model server on loopback, which refuses what real servers refuse. */
export async function startModel(options: ModelOptions = {}): Promise<ModelStandIn> {
  const { script = () => "OK.", cache, record = true, port = 0, ...rules } = options;
  const queued: (Reply | Script)[] = [];
  const lookUp = cache ? prefixCache() : undefined;
  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    handle(incoming, response).catch((error: unknown) => {
      if (!response.destroyed) refuse(response, { status: 400, message: `The stand-in failed: ${String(error)}` });
    });
  });
  await once(server.listen({ port, host: "127.0.0.1", backlog: 4096 }), "listening");

  const standIn: ModelStandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: [],
    refused: [],
    totals: { replies: 0, input: 0, cached: 0, output: 0 },
    rules: { ...rules, models: rules.models ?? [STAND_IN_MODEL] },
    script,
    queue: (...replies) => void queued.push(...replies),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };

  function refuse(response: ServerResponse, error: HttpError): void {
    standIn.refused.push(error.message ?? "");
    sendError(response, error);
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readText(incoming);
    const { apiKey, models } = standIn.rules;
    const path = incoming.url?.split("?")[0] ?? "";
    const key = incoming.headers.authorization?.replace("Bearer ", "");
    if (apiKey && key !== apiKey)
      return refuse(response, { status: 401, code: "invalid_api_key", message: `Incorrect API key provided: ${key}.` });
    if (path === "/v1/models") {
      const data = models.map((id) => ({ id, object: "model", created: 0, owned_by: "stand-in" }));
      return send(response, 200, JSON.stringify({ object: "list", data }));
    }
    const api = APIS[path];
    if (!api || incoming.method !== "POST")
      return refuse(response, { status: 404, message: `Invalid URL (${incoming.method} ${path})` });

    const request = view(api, JSON.parse(body), incoming.headers);
    const prompt = promptText(request);
    request.tokens.input = countTokens(prompt);
    if (record) standIn.requests.push(request);
    const fault = objection(request, standIn.rules);
    if (fault) return refuse(response, fault);
    request.tokens.cached = lookUp?.(request.model, prompt) ?? 0;

    const next = queued.shift() ?? standIn.script;
    const given = typeof next === "function" ? await next(request) : next;
    const reply = typeof given === "string" ? { text: given } : given;
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    if (reply.stall === true) return;
    if (reply.error) return sendError(response, reply.error);
    if (reply.raw) return send(response, reply.raw.status ?? 200, reply.raw.body, reply.raw.contentType);
    sendAnswer(response, request, reply, complete(request, reply));
  }

  function complete(request: SeenRequest, reply: ReplyFields): Answer {
    const { totals } = standIn;
    const serial = ++totals.replies;
    const calls = (reply.calls ?? []).map(({ name, arguments: given = {}, id }, at) => ({
      id: id ?? `call_${serial}_${at}`,
      name,
      arguments: typeof given === "string" ? given : JSON.stringify(given),
    }));
    const written = [reply.reasoning, reply.text, reply.refusal, ...calls.map((call) => call.name + call.arguments)];
    const usage = { ...request.tokens, output: countTokens(written.join("")), ...reply.usage };
    for (const kind of ["input", "cached", "output"] as const) totals[kind] += usage[kind];
    return { ...reply, serial, calls, usage: reply.usage === false ? undefined : usage };
  }

  return standIn;
}

function sendAnswer(response: ServerResponse, request: SeenRequest, reply: ReplyFields, answer: Answer): void {
  const type = request.stream ? "text/event-stream" : "application/json";
  const frames = request.stream ? streamFrames(request, answer) : [JSON.stringify(plainBody(request, answer))];
  if (reply.stall || reply.cutStream) {
    const half = request.stream ? frames.slice(0, frames.length / 2).join("") : frames[0]!.slice(0, 100);
    response.writeHead(200, { "content-type": type }).write(half, () => {
      if (reply.cutStream === "clean") response.end();
      else if (reply.cutStream) response.destroy();
    });
  } else if (request.stream) {
    response.writeHead(200, { "content-type": type });
    for (const frame of frames) response.write(frame);
    response.end();
  } else send(response, 200, frames[0]!);
}

function sendError(response: ServerResponse, { status, headers = {}, ...fields }: HttpError): void {
  const type = status >= 500 ? "server_error" : "invalid_request_error";
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  send(
    response,
    status,
    JSON.stringify({ error: { message: "Scripted failure.", type, param: null, code: null, ...fields } }),
  );
}

function send(response: ServerResponse, status: number, body: string | Uint8Array, type = "application/json"): void {
  response.writeHead(status, { "content-type": type, "content-length": Buffer.byteLength(body) }).end(body);
}
