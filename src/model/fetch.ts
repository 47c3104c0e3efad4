import type { OpenAI } from "openai/client";
import { errors } from "undici";
import { type HttpRequest, send } from "../http.ts";

type Fetch = (url: string | URL | Request, init?: RequestInit & { cancel?: AbortSignal | null }) => Promise<Response>;

/**
 * The client, less some costs of each request. It takes the body as bytes, and builds no headers, since `leanFetch` has
 * its own. It passes the signal by another name, since it would tie a signal's request to a finaliser, and so keep it
 * until a full collection.
 */
export function leanClient(Client: typeof OpenAI): typeof OpenAI {
  const headers = new Headers();
  return class extends Client {
    readonly #urls: Record<string, string> = {};

    override async buildRequest(
      ...[{ method, path, body, signal }]: Parameters<OpenAI["buildRequest"]>
    ): ReturnType<OpenAI["buildRequest"]> {
      const req = { method, headers, body: body as Uint8Array | undefined, cancel: signal };
      return { req, url: (this.#urls[path] ??= this.buildURL(path, undefined)), timeout: this.timeout };
    }
  };
}

/** As much of `fetch` as the openai client uses. It sends `headers` in place of the client's, which can come from the environment. */
export function leanFetch(headers: Record<string, string>): Fetch {
  const urls: Record<string, URL> = {};
  return (address, { method, body, cancel: signal } = {}) => {
    const url = (urls[address as string] ??= new URL(address as string));
    const request = { method, headers, body, signal } as HttpRequest;
    const reply = send(url, request).catch((error: unknown) => {
      const wentStale = error instanceof errors.SocketError && !!error.socket?.bytesRead;
      if (!wentStale || signal?.aborted) throw error;
      return send(url, request);
    });
    return reply as Promise<unknown> as Promise<Response>;
  };
}
