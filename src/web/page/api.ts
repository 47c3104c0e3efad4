import type { ChatUpdate } from "../protocol.ts";
import { clock } from "./format.ts";

const token = new URLSearchParams(location.search).get("token") ?? "";

const AWAY = "The bot does not answer. Is it running?";
const RESTARTED = "The bot has restarted. Open the new link in its log: this chat is kept.";

/** Throws an error whose message is fit to show. */
export async function call<T>(method: "GET" | "POST" | "DELETE", path: string, body?: object): Promise<T> {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const request = { method, headers, ...(body && { body: JSON.stringify(body) }) };
  const response = await fetch(`/api/${path}`, request).catch(() => {
    throw new Error(AWAY);
  });
  if (response.ok) return (await response.json()) as T;
  if (response.status === 401) throw new Error(RESTARTED);
  const { error = AWAY, liftsAt } = (await response.json()) as { error?: string; liftsAt?: number };
  throw new Error(liftsAt ? `${error} It lifts at ${clock(liftsAt)}.` : error);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Follows the chat. `onConnection` gets what is wrong, or nothing once all is well. */
export function followChat(onUpdate: (update: ChatUpdate) => void, onConnection: (problem?: string) => void): void {
  let source: EventSource | undefined;
  const connect = (): void => {
    source?.close();
    // A browser opens six connections to a host, and hidden tabs would use them up.
    if (document.hidden) return;
    source = new EventSource(`/api/chat?token=${encodeURIComponent(token)}`);
    source.addEventListener("message", (event: MessageEvent<string>) => {
      onConnection();
      onUpdate(JSON.parse(event.data) as ChatUpdate);
    });
    source.addEventListener("error", () => {
      source?.close();
      void call("GET", "setup")
        .then(() => "The chat cannot be read just now. The bot's log says why.", messageOf)
        .then((problem) => {
          onConnection(problem);
          if (problem !== RESTARTED) setTimeout(connect, 1500);
        });
    });
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
