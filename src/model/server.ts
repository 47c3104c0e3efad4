import type { OpenAI } from "openai/client";
import { z } from "zod";
import { type Redact, redactor } from "../agent/secrets.ts";
import { Failure, failureFrom, UNTRUSTED } from "./failure.ts";
import { leanClient } from "./client.ts";
import { isObject, parseJson } from "./json.ts";
import type { ApiName, ModelServerSettings } from "./settings.ts";

const OPENAI_URL = "https://api.openai.com/v1";
const DEFAULT_TIMEOUT_MS = 120_000;
const LIST_TIMEOUT_MS = 10_000;
/** The client's own timer, for an error's body, must never fire before ours. */
const NEVER_MS = 2 ** 31 - 1;

const entries = z.array(z.object({ id: z.string() }));
const modelList = z.union([entries, z.object({ data: entries.nullable() }).transform(({ data }) => data ?? [])]);

/** Takes a reply in whichever form it came: some servers ignore `stream`. */
export interface Receiver {
  whole(body: unknown): void;
  event(event: unknown): void;
}

/** An error that a server reports inside a reply of status 200. */
export class ReportedError extends Error {
  readonly error: unknown;

  constructor(error: unknown) {
    super("The server reported an error");
    this.error = error;
  }
}

interface Sdk {
  client: OpenAI;
  Stream: typeof import("openai/core/streaming").Stream;
}

/** Accepts an address as people paste it: with no `/v1`, a closing slash, or an endpoint's whole path. */
export function serverUrl(baseUrl = OPENAI_URL): URL {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, "") || "/v1";
  return url;
}

/** One server and its key. Each call is a single attempt, which throws a `Failure` or the signal's reason. */
export class Server {
  readonly url: URL;
  readonly isOpenAI: boolean;
  readonly lacksKey: boolean;
  readonly api: ApiName;
  readonly #timeoutMs: number;
  readonly #headers: Record<string, string>;
  readonly #redact: Redact;
  #sdk: Promise<Sdk> | undefined;

  constructor({ baseUrl, apiKey, api, timeoutMs }: ModelServerSettings) {
    this.url = serverUrl(baseUrl);
    this.isOpenAI = /(^|\.)api\.openai\.com$/.test(this.url.hostname);
    this.lacksKey = this.isOpenAI && !apiKey;
    this.api = api ?? (this.isOpenAI ? "responses" : "chat");
    this.#timeoutMs = timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#headers = {
      "content-type": "application/json",
      "user-agent": "errand-bot",
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    };
    this.#redact = redactor([apiKey, this.url.password, ...this.url.searchParams.values()]);
  }

  async preload(): Promise<void> {
    await this.#load();
  }

  async list(signal?: AbortSignal): Promise<string[]> {
    let models: string[] = [];
    const whole = (body: unknown): void => void (models = modelList.parse(body).map(({ id }) => id));
    const timeoutMs = Math.min(this.#timeoutMs, LIST_TIMEOUT_MS);
    await this.#exchange({ method: "get", path: "/models" }, { whole, event: whole }, timeoutMs, signal);
    return models;
  }

  post(path: string, body: Uint8Array, receiver: Receiver, signal: AbortSignal): Promise<void> {
    return this.#exchange({ method: "post", path, body }, receiver, this.#timeoutMs, signal);
  }

  #load(): Promise<Sdk> {
    return (this.#sdk ??= Promise.all([import("openai/client"), import("openai/core/streaming")]).then(
      ([{ OpenAI }, { Stream }]) => ({
        Stream,
        // Whatever is left unset here, the client takes from the environment. The real key is in the headers.
        client: new (leanClient(OpenAI, this.#headers))({
          baseURL: this.url.href,
          apiKey: "unused",
          adminAPIKey: null,
          organization: null,
          project: null,
          webhookSecret: null,
          logLevel: "off",
          maxRetries: 0,
          timeout: NEVER_MS,
        }),
      }),
    ));
  }

  async #exchange(
    call: { method: "get" | "post"; path: string; body?: Uint8Array },
    receiver: Receiver,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<void> {
    if (this.lacksKey) throw new Failure("key_refused", "OpenAI needs an API key, and none is set.");
    const { client, Stream } = await this.#load();
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    let stalled = false;
    // Only events count as progress: a proxy's keep-alive comments can go on for ever.
    const watchdog = setTimeout(() => {
      stalled = true;
      abort();
    }, timeoutMs);
    signal?.addEventListener("abort", abort);
    const options = { ...call, signal: controller.signal };
    try {
      const response = await client.request(options).asResponse();
      if (response.headers.get("content-type")?.includes("text/event-stream")) {
        for await (const event of Stream.fromSSEResponse(response, controller, client)) {
          watchdog.refresh();
          receiver.event(event);
        }
        controller.signal.throwIfAborted();
      } else receiver.whole(readBody(await response.text()));
    } catch (error) {
      abort();
      signal?.throwIfAborted();
      throw stalled ? new Failure("timed_out", `Nothing came for ${timeoutMs / 1000} s.`) : this.#explain(error);
    } finally {
      // The client's weak maps keep the options until a full collection, which a heap of old prompts would bring on.
      options.body = undefined;
      clearTimeout(watchdog);
      signal?.removeEventListener("abort", abort);
    }
  }

  #explain(error: unknown): Failure {
    if (error instanceof Failure) return error;
    if (error instanceof z.ZodError)
      return new Failure("rejected", `The reply is not in OpenAI's format, at "${error.issues[0]?.path.join(".")}".`);
    const thrown = error as Error & { status?: number; error?: unknown; headers?: Headers };
    if (thrown.status ?? thrown.error)
      return failureFrom(
        { status: thrown.status, error: thrown.error ?? thrown.message, headers: thrown.headers },
        this.#redact,
      );
    // The client wraps a failure to connect. Anything else broke the reply on its way.
    const cause = thrown.cause as NodeJS.ErrnoException | undefined;
    if (!cause) return new Failure("server_error", this.#redact(`The reply broke off: ${thrown.message}`));
    const advice = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(cause.code ?? "") ? `. ${UNTRUSTED}` : "";
    return new Failure("unreachable", this.#redact(`${this.url.origin}: ${cause.message || cause.code}`) + advice);
  }
}

function readBody(text: string): unknown {
  const body = parseJson(text);
  if (body === undefined && text.trimStart().startsWith("<"))
    throw new Failure("rejected", "The server sent a web page, not JSON: check the base URL.");
  if (body === undefined) throw new Failure("server_error", "The reply is not whole JSON.");
  if (isObject(body) && body.error) throw new ReportedError(body.error);
  return body;
}
