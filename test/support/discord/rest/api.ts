import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal, refusal } from "../refusal.ts";
import { now } from "../world/snowflake.ts";
import type { RecordedRequest, World } from "../world/world.ts";
import { applicationRoutes } from "./application.ts";
import { channelRoutes } from "./channels.ts";
import { interactionRoutes } from "./interactions.ts";
import { messageRoutes } from "./messages.ts";
import { RateLimits, type Reply, tooManyRequests } from "./rate-limits.ts";
import { Created } from "./route.ts";

export type Fault =
  /** A 429 with its headers. */
  | { kind: "rate-limit"; seconds?: number; global?: boolean }
  /** A 502, or any other status and JSON code. With `after`, the request takes effect first. */
  | { kind: "error"; status?: number; code?: number; after?: boolean }
  /** The request takes effect, then the connection is reset. */
  | { kind: "lost-reply" }
  /** The connection is reset, with no effect. */
  | { kind: "lost-request" }
  /** Holds the request, or with `after` only its reply. */
  | { kind: "delay"; ms: number; after?: boolean };

export type FaultRule = (request: RecordedRequest) => Fault | undefined | false;

/** Awaited before and after each request's effect. A fault returned "before" is applied to the request. */
export type Hook = (request: RecordedRequest, phase: "before" | "after") => Fault | void | Promise<Fault | void>;

const MAX_REQUEST_BYTES = 25 * 2 ** 20;

const routes = Object.entries({ ...messageRoutes, ...interactionRoutes, ...channelRoutes, ...applicationRoutes }).map(
  ([name, handle]) => ({
    name,
    handle,
    pattern: new RegExp(`^${name.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`),
    needsToken: !(name in interactionRoutes) && name !== "GET /gateway",
  }),
);

export const ROUTE_NAMES = routes.map(({ name }) => name);

/** The HTTP side: reads and records each request, applies faults, and answers from the routes or the CDN. */
export class Api {
  readonly faultRules = new Set<FaultRule>();
  readonly hooks = new Set<Hook>();
  readonly #world: World;
  readonly #limits = new RateLimits();

  constructor(world: World) {
    this.#world = world;
  }

  async serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const url = new URL(incoming.url!, this.#world.origin);
    if (url.pathname.startsWith("/attachments/")) return this.#download(url, outgoing);
    const raw = await readBody(incoming);
    if (!raw) return;

    const [method, path] = [incoming.method!, decodeURIComponent(url.pathname).replace(/^\/api\/v10(?=\/)/, "")];
    const line = `${method} ${path}`;
    const route = url.pathname.startsWith("/api/v10/") ? routes.find(({ pattern }) => pattern.test(line)) : undefined;
    const request: RecordedRequest = {
      method,
      path,
      route: route?.name ?? line,
      query: Object.fromEntries(url.searchParams),
      body: undefined,
      files: [],
      at: now(),
      status: 0,
    };
    const unreadable = await decode(request, raw, incoming.headers["content-type"]);
    this.#world.requests.push(request);

    const reply = await this.#withFaults(request, () => {
      if (!route) throw new Refusal(404, { code: 0, message: "404: Not Found" }, "the stand-in has no such route");
      if (route.needsToken && incoming.headers.authorization !== `Bot ${this.#world.token}`) {
        throw new Refusal(401, { code: 0, message: "401: Unauthorized" });
      }
      if (unreadable) throw unreadable;
      const params = route.pattern.exec(line)!.groups ?? {};
      const limited = route.needsToken && this.#world.settings.rateLimits;
      const { status, body, headers } = limited ? this.#limits.take(request, params.channel) : ({} as Partial<Reply>);
      if (status) return { status, body, headers };
      const result = route.handle({ ...request, world: this.#world, params });
      if (result instanceof Created) return { status: 201, body: result.body, headers };
      return { status: result === undefined ? 204 : 200, body: result, headers };
    });

    if (reply) {
      request.status = reply.status;
      request.response = reply.body;
      const json = reply.body === undefined ? undefined : JSON.stringify(reply.body);
      const described = json && { "content-type": "application/json", "content-length": Buffer.byteLength(json) };
      outgoing.writeHead(reply.status, { ...reply.headers, ...described }).end(json);
    } else if (!incoming.socket.destroyed) incoming.socket.resetAndDestroy();
    this.#world.waiting.changed();
  }

  /** Gives the reply, or nothing when the connection is to be reset. */
  async #withFaults(request: RecordedRequest, effect: () => Reply): Promise<Reply | undefined> {
    let fault: Fault | undefined;
    for (const hook of this.hooks) fault = (await hook(request, "before")) || fault;
    for (const rule of this.faultRules) fault ??= rule(request) || undefined;
    if (fault) request.fault = fault.kind;

    if (fault?.kind === "lost-request") return undefined;
    if (fault?.kind === "rate-limit") return tooManyRequests(fault.seconds ?? 0.05, fault.global ?? false);
    if (fault?.kind === "error" && !fault.after) return injectedError(fault);
    if (fault?.kind === "delay" && !fault.after) await sleep(fault.ms, undefined, { ref: false });

    const reply = this.#attempt(request, effect);
    for (const hook of this.hooks) await hook(request, "after");

    if (fault?.kind === "lost-reply") return undefined;
    if (fault?.kind === "error") return injectedError(fault);
    if (fault?.kind === "delay" && fault.after) await sleep(fault.ms, undefined, { ref: false });
    return reply;
  }

  #attempt(request: RecordedRequest, effect: () => Reply): Reply {
    try {
      return effect();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { status, body, message: reason } = error;
      const { method, path } = Object.assign(request, { reason });
      // Asking is the only way to learn whether someone is a member, so "no" is nobody's fault.
      if (body.code !== 10007) this.#world.refused.push({ method, path, status, reason, response: body });
      return { status, body };
    }
  }

  #download(url: URL, outgoing: ServerResponse): void {
    const file = this.#world.cdn.download(url);
    const headers = file && {
      "content-type": file.contentType ?? "application/octet-stream",
      "content-length": file.data.length,
    };
    outgoing.writeHead(file ? 200 : 404, headers).end(file?.data ?? "This content is no longer available.");
    this.#world.waiting.changed();
  }
}

function injectedError({ status = 502, code = 0 }): Reply {
  return { status, body: { code, message: `${status}: injected fault` } };
}

/** Gives nothing if the client went away in mid-request. */
function readBody(incoming: IncomingMessage): Promise<Buffer<ArrayBuffer> | undefined> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk: Buffer) => chunks.push(chunk));
    incoming.on("end", () => resolve(Buffer.concat(chunks)));
    incoming.on("error", () => resolve(undefined));
  });
}

/** Fills in the request's body and files, or returns why Discord would not read them. */
async function decode(request: RecordedRequest, raw: Buffer<ArrayBuffer>, type = ""): Promise<Refusal | undefined> {
  if (raw.length > MAX_REQUEST_BYTES) return refusal(40005, "the request is over 25 MiB");
  try {
    if (type.startsWith("multipart/form-data")) {
      for (const [field, value] of await new Response(raw, { headers: { "content-type": type } }).formData()) {
        if (typeof value !== "string") {
          request.files.push({ field, name: value.name, type: value.type, data: Buffer.from(await value.bytes()) });
        } else if (field === "payload_json") request.body = JSON.parse(value);
      }
    } else if (raw.length > 0) {
      if (!type.startsWith("application/json")) return refusal(50035, `the content type is "${type}"`);
      request.body = JSON.parse(raw.toString());
    }
    return undefined;
  } catch {
    return refusal(50109);
  }
}
