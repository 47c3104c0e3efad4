import type { OpenAI } from "openai/client";
import { type HttpRequest, sendRepeatable } from "../http.ts";

type Prepared = RequestInit & { target: URL; cancel: AbortSignal | null | undefined };

/**
 * The client, less some costs of each request. It takes the body as bytes, and sends `headers` in place of its own, which
 * can come from the environment. It is not shown the signal, since it would tie a signal's request to a finaliser, and so
 * keep it until a full collection.
 */
export function leanClient(Client: typeof OpenAI, headers: Record<string, string>): typeof OpenAI {
  const unused = new Headers();
  return class extends Client {
    readonly #urls: Record<string, URL> = {};

    override async buildRequest(
      ...[{ method, path, body, signal }]: Parameters<OpenAI["buildRequest"]>
    ): ReturnType<OpenAI["buildRequest"]> {
      const target = (this.#urls[path] ??= new URL(this.buildURL(path, undefined)));
      const req = { method, headers: unused, body: body as Uint8Array | undefined, target, cancel: signal };
      return { req, url: target.href, timeout: this.timeout };
    }

    override fetchWithTimeout(_url: unknown, { method, body, target, cancel: signal }: Prepared): Promise<Response> {
      const request = { method: method?.toUpperCase(), headers, body, signal } as HttpRequest;
      return sendRepeatable(target, request) as Promise<unknown> as Promise<Response>;
    }
  };
}
