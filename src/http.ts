import { PassThrough, type Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Agent, type Dispatcher, EnvHttpProxyAgent, errors } from "undici";

const LARGEST_REPLY = 64 * 2 ** 20;

const OPTIONS: Agent.Options = {
  // The default of four seconds would cost most questions a TLS handshake.
  keepAliveTimeout: 60_000,
  maxResponseSize: LARGEST_REPLY,
  // Each caller has its own time limit.
  headersTimeout: 0,
  bodyTimeout: 0,
};
const dispatcher = process.env.NODE_USE_ENV_PROXY === "1" ? new EnvHttpProxyAgent(OPTIONS) : new Agent(OPTIONS);

export interface HttpRequest {
  method?: string;
  headers: Record<string, string>;
  body?: string | Uint8Array | null;
  signal?: AbortSignal | null;
}

/** As much of a `Response` as the clients of the model and of Discord read. */
export interface HttpReply {
  status: number;
  ok: boolean;
  headers: Pick<Headers, "get" | "has">;
  text(): Promise<string>;
  /** Only an event stream has one. */
  body: Readable | undefined;
}

/** For a request that is safe to repeat. It is sent again if the server closed a connection that had been used before. */
export function sendRepeatable(url: URL, request: HttpRequest): Promise<HttpReply> {
  return send(url, request).catch((error: unknown) => {
    const wentStale = error instanceof errors.SocketError && !!error.socket?.bytesRead;
    if (!wentStale || request.signal?.aborted) throw error;
    return send(url, request);
  });
}

/** Like `fetch`, without the streams that make that slow. It resolves at the reply's headers, and follows no redirect. */
export function send(
  { origin, pathname, search }: URL,
  { method, headers, body, signal }: HttpRequest,
): Promise<HttpReply> {
  const reply = Promise.withResolvers<HttpReply>();
  const whole = Promise.withResolvers<Buffer[]>();
  const chunks: Buffer[] = [];
  let events: PassThrough | undefined;
  let abort: ((reason: Error) => void) | undefined;
  const onAbort = (): void => (abort ?? onError)(signal?.reason as Error);
  const onError = (error: Error): void => {
    signal?.removeEventListener("abort", onAbort);
    reply.reject(error);
    whole.reject(error);
    // After what has arrived, which a reader may not have got to yet.
    events?.end();
  };
  whole.promise.catch(() => {});
  signal?.addEventListener("abort", onAbort);

  dispatcher.dispatch(
    { origin, path: pathname + search, method: method as Dispatcher.HttpMethod, headers, body },
    {
      onConnect: (given) => (signal?.aborted ? given(signal.reason as Error) : void (abort = given)),
      onHeaders(status, rawHeaders) {
        if (status < 200) return true;
        const get = (name: string): string | null => headerIn(rawHeaders, name);
        const ok = status < 300;
        if (ok && get("content-type")?.includes("text/event-stream")) events = new PassThrough();
        // undici frees a connection a turn later, and a call made before then would pay for a new handshake.
        const text = async (): Promise<string> => nextTurn(Buffer.concat(await whole.promise).toString());
        reply.resolve({ status, ok, headers: { get, has: (name) => get(name) !== null }, text, body: events });
        return true;
      },
      onData(chunk) {
        if (events) events.write(chunk);
        else chunks.push(chunk);
        return true;
      },
      onComplete() {
        // Or whoever holds the reply would hold the request's body too.
        abort = undefined;
        signal?.removeEventListener("abort", onAbort);
        whole.resolve(chunks);
        events?.end();
      },
      onError,
    },
  );
  return reply.promise;
}

/** `raw` has names and values in turn. Few of them are ever asked for, so the rest are not decoded. */
function headerIn(raw: readonly Buffer[], name: string): string | null {
  for (let at = 0; at < raw.length; at += 2)
    if (raw[at]!.length === name.length && raw[at]!.toString().toLowerCase() === name.toLowerCase())
      return raw[at + 1]!.toString();
  return null;
}
