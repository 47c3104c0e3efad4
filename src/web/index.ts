import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Shortcut } from "../agent/shortcut.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { Chat } from "./chat/chat.ts";
import { Guard } from "./guard.ts";

export interface Health {
  ok: boolean;
  checks: Record<string, { ok: boolean; problem?: string }>;
}

export interface WebOptions {
  port: number | "off";
  host: string;
  conversation: Conversation;
  shortcuts: readonly Shortcut[];
  health: () => Promise<Health>;
  /** Questions wait for it, so that they find all their tools. */
  ready?: Promise<void>;
}

export interface Web {
  /** The playground's link, with its token. */
  url: string;
  close(): Promise<void>;
}

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Serves the playground and `/healthz`. Gives `undefined` when it is off, or cannot listen and has logged why. */
export async function startWeb(options: WebOptions): Promise<Web | undefined> {
  const { port, host, conversation, shortcuts, health, ready } = options;
  if (port === "off") return undefined;
  const { log } = conversation.services;
  const server = createServer();
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const why =
      code === "EADDRINUSE"
        ? `port ${port} is in use. Set WEB_PORT to another, or to 0 for a free one`
        : `it cannot listen on ${host}, port ${port} (${code}). Check WEB_HOST and WEB_PORT`;
    log.warn({ host, port, code }, `The playground and /healthz are off: ${why}.`);
    return undefined;
  }

  const guard = new Guard(host);
  const chat = new Chat(conversation, ready);
  let app: Promise<Handler> | undefined;
  let checking: Promise<Health> | undefined;

  const handle: Handler = async (request, response) => {
    if (request.url?.split("?")[0] === "/healthz") {
      // Anyone may ask, so a flood shares one check.
      const report = await (checking ??= health().finally(() => (checking = undefined)));
      return send(response, report.ok ? 200 : 503, guard.hasToken(request) ? report : { ok: report.ok });
    }
    const error = guard.objection(request);
    if (error) return send(response, 403, { error });
    // Most bots never get here, and are spared the memory.
    app ??= import("./app.ts").then(({ createApp }) => createApp({ conversation, chat, shortcuts, guard }));
    return (await app)(request, response);
  };

  server.on("error", (err) => log.error({ err }, "The web server failed to take a connection."));
  server.on("request", (request, response) => {
    handle(request, response).catch((err: unknown) => {
      log.error({ err }, "A web request failed.");
      if (response.headersSent) response.destroy();
      else send(response, 503, { ok: false });
    });
  });

  return {
    url: guard.link((server.address() as AddressInfo).port),
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function send(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "Content-Type": "application/json", "Cache-Control": "no-store" });
  response.end(JSON.stringify(body));
}
