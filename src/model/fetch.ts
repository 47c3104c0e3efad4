import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";

const AGENT_OPTIONS = {
  keepAlive: true,
  // How long an idle connection is kept. Node's five seconds would cost most questions a TLS handshake.
  timeout: 60_000,
  proxyEnv: process.env.NODE_USE_ENV_PROXY === "1" ? process.env : undefined,
};
const PLAIN = { request: http.request, agent: new http.Agent(AGENT_OPTIONS) };
const SECURE = { request: https.request, agent: new https.Agent(AGENT_OPTIONS) };
const LARGEST_REPLY = 64 * 2 ** 20;

type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/**
 * As much of `fetch` as the openai client uses, without the web streams that make the global one slow.
 * It sends `headers` in place of the client's, which can come from the environment, and follows no redirect.
 */
export function leanFetch(headers: Record<string, string>): Fetch {
  const send: Fetch = (target, init = {}) =>
    new Promise((resolve, reject) => {
      const url = target as string;
      const { request, agent } = url.startsWith("https:") ? SECURE : PLAIN;
      const { method, signal } = init;
      let answered = false;
      const outgoing = request(url, { method, headers, agent }, (incoming) => {
        answered = true;
        resolve(toResponse(url, outgoing, incoming));
      });
      signal?.addEventListener("abort", () => outgoing.destroy(new Error("Aborted")));
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        const wentStale = outgoing.reusedSocket && error.code === "ECONNRESET" && !answered && !signal?.aborted;
        if (wentStale) resolve(send(url, init));
        else reject(error);
      });
      outgoing.end(init.body as string | undefined);
    });
  return send;
}

function toResponse(url: string, outgoing: ClientRequest, incoming: IncomingMessage): Response {
  const status = incoming.statusCode ?? 0;
  let size = 0;
  const count = (chunk: Buffer): Buffer => {
    size += chunk.length;
    if (size > LARGEST_REPLY) incoming.destroy(new Error("The reply is larger than 64 MB"));
    return chunk;
  };
  const response = {
    url,
    status,
    ok: status >= 200 && status < 300,
    headers: { get: (name: string) => incoming.headers[name.toLowerCase()]?.toString() ?? null },
    text: () =>
      new Promise<string>((resolve, reject) => {
        const chunks: Buffer[] = [];
        if (incoming.destroyed) reject(incoming.errored ?? new Error("The connection closed"));
        incoming.on("data", (chunk: Buffer) => chunks.push(count(chunk)));
        incoming.on("error", reject).on("end", () => resolve(Buffer.concat(chunks).toString()));
      }),
    body: {
      async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
        try {
          for await (const chunk of incoming.iterator({ destroyOnReturn: false })) yield count(chunk);
        } finally {
          // A reader stops at [DONE]. Draining what follows keeps the connection for the next call.
          outgoing.once("timeout", () => outgoing.destroy());
          incoming.resume();
        }
      },
    },
  };
  return response as unknown as Response;
}
