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
  const send = (url: string, init: RequestInit, isFirstTry: boolean): Promise<Response> =>
    new Promise((resolve, reject) => {
      const { request, agent } = url.startsWith("https:") ? SECURE : PLAIN;
      const { method, signal } = init;
      let reply: IncomingMessage | undefined;
      const outgoing = request(url, { method, headers, agent }, (incoming) => {
        reply = incoming;
        resolve(toResponse(url, outgoing, incoming));
      });
      // Once a reply is whole, its socket is on its way back to the pool, where an error would go uncaught.
      signal?.addEventListener("abort", () => (reply?.complete ? reply.resume() : outgoing.destroy()));
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        const wentStale = outgoing.reusedSocket && error.code === "ECONNRESET" && !reply && !signal?.aborted;
        if (wentStale && isFirstTry) resolve(send(url, init, false));
        else reject(error);
      });
      outgoing.end(init.body as string | undefined);
    });
  return (url, init = {}) => send(url as string, init, true);
}

function toResponse(url: string, outgoing: ClientRequest, incoming: IncomingMessage): Response {
  const status = incoming.statusCode ?? 0;

  async function* chunks(): AsyncGenerator<Buffer> {
    let size = 0;
    try {
      for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > LARGEST_REPLY) throw new Error("It is larger than 64 MB.");
        yield chunk;
      }
    } finally {
      // A reader stops at [DONE]. Draining what follows keeps the connection for the next call.
      outgoing.once("timeout", () => outgoing.destroy());
      incoming.resume();
    }
  }

  const response = {
    url,
    status,
    ok: status >= 200 && status < 300,
    headers: { get: (name: string) => incoming.headers[name.toLowerCase()]?.toString() ?? null },
    text: async () => Buffer.concat(await Array.fromAsync(chunks())).toString(),
    body: { [Symbol.asyncIterator]: chunks },
  };
  return response as unknown as Response;
}
