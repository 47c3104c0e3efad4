import { STATUS_CODES } from "node:http";
import {
  DefaultRestOptions,
  type RequestData,
  type RequestMethod,
  type ResponseLike,
  REST,
  type RESTOptions,
  type RouteLike,
} from "discord.js";
import { keepTrying, type Patience } from "../agent/keep-trying.ts";
import { messageOf } from "../agent/text.ts";
import { type HttpRequest, send, sendRepeatable } from "../http.ts";
import type { DiscordSettings } from "./settings.ts";

/** Of Discord's 50 requests a second, the rest are kept for answers. */
const BUSY_AT_REQUESTS = 30;

export const BAD_TOKEN =
  "Discord refused DISCORD_TOKEN. Reset the token on the Bot page of the Developer Portal, and set the new one.";

/** A failed call. The library's own errors hold the URL, with any interaction token, and the text that was sent. */
export class DiscordError extends Error {
  override readonly name = "DiscordError";
  /** 0 when no reply came. */
  readonly status: number;
  /** Discord's JSON error code, or 0. */
  readonly code: number;

  constructor(failure: unknown) {
    const { status, code } = failure as { status?: unknown; code?: unknown };
    const reason = messageOf(failure) || String(code);
    super(
      status === undefined
        ? `Discord could not be reached: ${reason}`
        : status === 401 && !code
          ? BAD_TOKEN
          : `Discord answered ${Number(status)}: ${reason}`,
    );
    this.status = typeof status === "number" ? status : 0;
    this.code = typeof code === "number" && this.status > 0 ? code : 0;
  }
}

/** Whether Discord itself said no, so that asking again cannot help; with `codes`, for one of those reasons. */
export function isRefused(error: unknown, ...codes: number[]): boolean {
  if (!(error instanceof DiscordError) || error.status < 400 || error.status >= 500) return false;
  return codes.length > 0 ? codes.includes(error.code) : error.code > 0 || error.status === 413;
}

/** For `catch`: what Discord will not give is absent, and an outage is still an error. */
export function absentIfRefused(error: unknown): undefined {
  if (!isRefused(error)) throw error;
}

/** Tries a step until it works, or Discord says no for good. */
export function persist<T>(step: () => Promise<T>, patience: Patience): Promise<T> {
  return keepTrying(
    step,
    patience,
    (error) => isRefused(error) || (error instanceof DiscordError && error.status === 401),
  );
}

export function restOptions({ apiUrl }: Pick<DiscordSettings, "apiUrl">): Partial<RESTOptions> {
  // The library keeps a queue for each channel and interaction until it is swept.
  return { api: apiUrl, handlerSweepInterval: 30_000, makeRequest };
}

/** Over connections that are kept open. Uploads are left to the library. */
const makeRequest: RESTOptions["makeRequest"] = async (url, init) => {
  if (init.body && typeof init.body !== "string") return DefaultRestOptions.makeRequest(url, init);
  const reply = await (init.method === "POST" ? send : sendRepeatable)(new URL(url), init as HttpRequest);
  // Read here, so that the library's time limit covers the body too.
  const text = await reply.text();
  return {
    ...reply,
    statusText: STATUS_CODES[reply.status] ?? "",
    json: async (): Promise<unknown> => JSON.parse(text),
    arrayBuffer: async () => new TextEncoder().encode(text).buffer,
  } as ResponseLike;
};

/** Discord's REST API. Every failure is a `DiscordError`, and a 429 is waited out. */
export class Api {
  readonly #rest: REST;
  /** Discord exempts interactions from the global limit, and has no nonce that would make a blind retry safe. */
  readonly #hooks: REST;
  readonly #onBadToken: ((error: DiscordError) => void) | undefined;
  #pending = 0;

  constructor(rest: REST, onBadToken?: (error: DiscordError) => void) {
    this.#rest = rest;
    this.#hooks = new REST({ ...rest.options, retries: 0, globalRequestsPerSecond: Infinity });
    this.#onBadToken = onBadToken;
  }

  /** Near Discord's limit, where whatever is not an answer should wait. */
  get isBusy(): boolean {
    const { globalReset, globalRemaining, options } = this.#rest;
    const used = Date.now() < globalReset ? options.globalRequestsPerSecond - globalRemaining : 0;
    return used + this.#pending >= BUSY_AT_REQUESTS;
  }

  get<T>(route: RouteLike, query: Record<string, string> = {}, signal?: AbortSignal): Promise<T> {
    return this.call("GET", route, { query: new URLSearchParams(query), signal });
  }

  call<T>(method: `${RequestMethod}`, fullRoute: RouteLike, data: RequestData = {}): Promise<T> {
    return this.run(() => this.#rest.request({ ...data, fullRoute, method: method as RequestMethod }) as Promise<T>);
  }

  /** For a call that one of the client's managers makes. */
  async run<T>(request: () => Promise<T>): Promise<T> {
    this.#pending += 1;
    try {
      return await request();
    } catch (failure) {
      const error = new DiscordError(failure);
      if (error.status === 401) this.#onBadToken?.(error);
      throw error;
    } finally {
      this.#pending -= 1;
    }
  }

  /** One try of a call that an interaction's token authorises. */
  async hook<T>(method: `${RequestMethod}`, fullRoute: RouteLike, data: RequestData = {}): Promise<T> {
    try {
      return (await this.#hooks.request({ ...data, fullRoute, method: method as RequestMethod, auth: false })) as T;
    } catch (failure) {
      throw new DiscordError(failure);
    }
  }
}
