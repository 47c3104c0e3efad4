import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { OpenAI } from "openai/client";
import { Agent, type Dispatcher, EnvHttpProxyAgent, errors, util } from "undici";

const LARGEST_REPLY = 64 * 2 ** 20;

const OPTIONS: Agent.Options = {
  // The default of four seconds would cost most questions a TLS handshake.
  keepAliveTimeout: 60_000,
  maxResponseSize: LARGEST_REPLY,
  // The caller has its own watchdog.
  headersTimeout: 0,
  bodyTimeout: 0,
};
const dispatcher = process.env.NODE_USE_ENV_PROXY === "1" ? new EnvHttpProxyAgent(OPTIONS) : new Agent(OPTIONS);

type Fetch = (url: string | URL | Request, init?: RequestInit & { cancel?: AbortSignal | null }) => Promise<Response>;

/**
 * The client, less two costs of each request. It builds no headers, since `leanFetch` has its own. And it passes the
 * signal by another name, since it would tie a signal's request to a finaliser, and so keep it until a full collection.
 */
export function leanClient(Client: typeof OpenAI): typeof OpenAI {
  const headers = new Headers();
  return class extends Client {
    override async buildRequest(
      ...[{ method, path, body, signal }]: Parameters<OpenAI["buildRequest"]>
    ): ReturnType<OpenAI["buildRequest"]> {
      const req = { method, headers, body: JSON.stringify(body), cancel: signal };
      return { req, url: this.buildURL(path, undefined), timeout: this.timeout };
    }
  };
}

/**
 * As much of `fetch` as the openai client uses, without the web streams that make the global one slow.
 * It sends `headers` in place of the client's, which can come from the environment, and follows no redirect.
 */
export function leanFetch(headers: Record<string, string>): Fetch {
  return (url, { method, body, cancel: signal } = {}) => {
    const { origin, pathname, search } = new URL(url as string);
    const request = { origin, path: pathname + search, method, headers, body } as Dispatcher.DispatchOptions;
    return send(request, signal).catch((error: unknown) => {
      const wentStale = error instanceof errors.SocketError && !!error.socket?.bytesRead;
      if (!wentStale || signal?.aborted) throw error;
      return send(request, signal);
    });
  };
}

/** Resolves at the reply's headers. Only an event stream gets a stream: any other body is collected whole. */
function send(request: Dispatcher.DispatchOptions, signal: AbortSignal | null | undefined): Promise<Response> {
  const response = Promise.withResolvers<Response>();
  const whole = Promise.withResolvers<Buffer[]>();
  const chunks: Buffer[] = [];
  let events: PassThrough | undefined;
  let abort: ((reason: Error) => void) | undefined;
  const onAbort = (): void => (abort ?? onError)(signal?.reason as Error);
  const onError = (error: Error): void => {
    signal?.removeEventListener("abort", onAbort);
    response.reject(error);
    whole.reject(error);
    // After what has arrived, which a reader may not have got to yet.
    events?.end();
  };
  whole.promise.catch(() => {});
  signal?.addEventListener("abort", onAbort);

  dispatcher.dispatch(request, {
    onConnect: (given) => (signal?.aborted ? given() : void (abort = given)),
    onHeaders(status, rawHeaders) {
      if (status < 200) return true;
      const fields = util.parseHeaders(rawHeaders);
      const get = (name: string): string | null => fields[name.toLowerCase()]?.toString() ?? null;
      const ok = status < 300;
      if (ok && get("content-type")?.includes("text/event-stream")) events = new PassThrough();
      // undici frees a connection a turn later, and a call made before then would pay for a new handshake.
      const text = async (): Promise<string> => nextTurn(Buffer.concat(await whole.promise).toString());
      response.resolve({ status, ok, headers: { get }, text, body: events } as unknown as Response);
      return true;
    },
    onData(chunk) {
      if (events) events.write(chunk);
      else chunks.push(chunk);
      return true;
    },
    onComplete() {
      signal?.removeEventListener("abort", onAbort);
      whole.resolve(chunks);
      events?.end();
    },
    onError,
  });
  return response.promise;
}
