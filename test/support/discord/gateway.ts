import { randomUUID } from "node:crypto";
import type { WebSocket } from "ws";
import { serverPayload, userPayload } from "./payloads.ts";
import type { WaitOptions } from "./waiting.ts";
import { now, shardOf } from "./world/snowflake.ts";
import type { Json, World } from "./world/world.ts";

export const Intent = {
  guilds: 1 << 0,
  members: 1 << 1,
  presences: 1 << 8,
  guildMessages: 1 << 9,
  directMessages: 1 << 12,
  content: 1 << 15,
} as const;

const REPLAYABLE_EVENTS = 10_000;

interface Session {
  id: string;
  shard: [number, number];
  intents: number;
  sequence: number;
  /** The latest events, kept for a resume. */
  sent: string[];
  socket: WebSocket | undefined;
  /** Whether the client answered the latest ping, and so has received everything before it. */
  caughtUp: boolean;
}

export class Gateway {
  readonly identifies: { intents: number; shard: [number, number]; at: number }[] = [];
  readonly resumes: { replayed: number; at: number }[] = [];
  /** The code of each closed connection: 1000 for a clean goodbye, 1006 for a cut. */
  readonly closes: number[] = [];
  /** Events for which this returns true are delivered twice. */
  duplicate: ((event: string, payload: Json) => boolean) | undefined;
  readonly #world: World;
  readonly #sessions = new Map<string, Session>();
  readonly #sockets = new Set<WebSocket>();

  constructor(world: World) {
    this.#world = world;
  }

  get connections(): number {
    return this.#sockets.size;
  }

  get idle(): boolean {
    return this.#sessions.size === 0;
  }

  get url(): string {
    return this.#world.origin.replace("http", "ws");
  }

  /** Cuts every connection. Clients resume and get what they missed, unless `resumable` is false. */
  drop({ resumable = true } = {}): void {
    this.#disconnect(resumable, (socket) => socket.terminate());
  }

  /** Closes every connection with a code: 4000 can be resumed, 4004 and 4010 to 4014 are fatal. */
  close(code: number): void {
    this.#disconnect(code < 4010 && ![4004, 4007, 4009].includes(code), (socket) => socket.close(code));
  }

  /** Asks clients to reconnect and resume, as Discord does every few hours. */
  requestReconnect(): void {
    for (const socket of this.#sockets) socket.send(JSON.stringify({ op: 7, d: null }));
  }

  async ready({ shards, ...options }: WaitOptions & { shards?: number[] } = {}): Promise<void> {
    // The socket of a process that was just killed can still look open; only a live client answers.
    for (const session of this.#sessions.values()) this.#ping(session);
    const covered = () => {
      const live = [...this.#sessions.values()].filter(({ socket, caughtUp }) => socket && caughtUp);
      const wanted = shards ?? Array.from({ length: live[0]?.shard[1] ?? 1 }, (_, id) => id);
      return wanted.every((id) => live.some(({ shard }) => shard[0] === id));
    };
    await this.#world.waiting.until("the bot to connect to the gateway", covered, options);
  }

  /** Sends an event to the sessions that own this server (shard 0 for DMs) and hold this intent. */
  dispatch(event: string, serverId: string | undefined, intent: number, payload: (intents: number) => object): void {
    for (const session of this.#sessions.values()) {
      const [id, count] = session.shard;
      if ((session.intents & intent) !== intent || (serverId ? shardOf(serverId, count) : 0) !== id) continue;
      const data = payload(session.intents);
      this.#send(session, event, data);
      if (this.duplicate?.(event, data)) this.#send(session, event, data);
    }
  }

  accept(socket: WebSocket, url: URL): void {
    let session: Session | undefined;
    this.#sockets.add(socket);
    socket.on("error", () => socket.terminate());
    socket.on("close", (code) => {
      this.#sockets.delete(socket);
      this.closes.push(code);
      if (session?.socket === socket) {
        session.socket = undefined;
        if (code === 1000 || code === 1001) this.#sessions.delete(session.id);
      }
      this.#world.waiting.changed();
    });
    socket.on("pong", () => {
      if (session) session.caughtUp = true;
      this.#world.waiting.changed();
    });
    socket.on("message", (frame: Buffer) => {
      const { op, d } = parseFrame(frame);
      if (op === 1) socket.send(JSON.stringify({ op: 11 }));
      else if (op === undefined) this.#refuse(socket, 4002, "Decode error");
      else if (op !== 2 && op !== 6) {
        if (!session) this.#refuse(socket, 4003, "Not authenticated");
      } else if (session) this.#refuse(socket, 4005, "Already authenticated");
      else if (d?.token?.replace(/^Bot /, "") !== this.#world.token)
        this.#refuse(socket, 4004, "Authentication failed");
      else session = op === 2 ? this.#identify(socket, d) : this.#resume(socket, d);
      this.#world.waiting.changed();
    });
    if (url.searchParams.get("v") !== "10") return this.#refuse(socket, 4012, "Invalid API version");
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: this.#world.settings.heartbeatMs } }));
  }

  #identify(socket: WebSocket, { intents, shard = [0, 1] }: Json): Session | undefined {
    const world = this.#world;
    const limit = world.settings.sessionStartLimit;
    const bucket = (id: number) => id % limit.max_concurrency;
    const tooSoon = this.identifies.some(
      (past) => bucket(past.shard[0]) === bucket(shard[0]) && now() - past.at < 5000,
    );
    this.identifies.push({ intents, shard, at: now() });
    if (limit.remaining === 0) {
      world.token = `reset.${randomUUID()}`;
      return this.#refuse(socket, 4004, "Out of identifies, so the token was reset");
    }
    limit.remaining--;
    const disallowed = Intent.presences | (world.contentEnabled ? 0 : Intent.content) | (world.membersEnabled ? 0 : 2);
    if (!Number.isInteger(intents) || intents < 0) return this.#refuse(socket, 4013, "Invalid intent(s)");
    if (intents & disallowed) return this.#refuse(socket, 4014, "Disallowed intent(s)");
    if (!(shard[0] >= 0 && shard[0] < shard[1])) return this.#refuse(socket, 4010, "Invalid shard");
    const servers = [...world.servers.values()].filter((s) => s.hasBot && shardOf(s.id, shard[1]) === shard[0]);
    if (servers.length > 2500) return this.#refuse(socket, 4011, "Sharding required");
    if (tooSoon && world.settings.rateLimits) return invalidate(socket);

    // A session that a killed process left behind would otherwise collect events for ever.
    for (const old of this.#sessions.values()) {
      if (!old.socket && old.shard[0] === shard[0]) this.#sessions.delete(old.id);
    }
    const session: Session = { id: randomUUID(), shard, intents, sequence: 0, sent: [], socket, caughtUp: false };
    this.#sessions.set(session.id, session);
    this.#send(session, "READY", {
      v: 10,
      user: userPayload(world.bot),
      guilds: servers.map(({ id }) => ({ id, unavailable: true })),
      session_id: session.id,
      resume_gateway_url: this.url,
      shard,
      application: { id: world.bot.id, flags: world.applicationFlags },
    });
    for (const server of intents & Intent.guilds ? servers : []) {
      if (server.available) this.#send(session, "GUILD_CREATE", serverPayload(world, server));
    }
    this.#ping(session);
    return session;
  }

  #resume(socket: WebSocket, { session_id, seq }: Json): Session | undefined {
    const session = this.#sessions.get(session_id);
    if (!session || session.sequence - seq > session.sent.length) return invalidate(socket);
    if (!(seq <= session.sequence)) return this.#refuse(socket, 4007, "Invalid seq");
    const missed = session.sent.slice(session.sent.length - (session.sequence - seq));
    session.socket = socket;
    for (const frame of missed) socket.send(frame);
    this.resumes.push({ replayed: missed.length, at: now() });
    this.#send(session, "RESUMED", {});
    this.#ping(session);
    return session;
  }

  #send(session: Session, event: string, data: object): void {
    const frame = JSON.stringify({ op: 0, t: event, s: ++session.sequence, d: data });
    if (session.sent.push(frame) > 2 * REPLAYABLE_EVENTS) session.sent.splice(0, REPLAYABLE_EVENTS);
    session.socket?.send(frame);
  }

  #ping(session: Session): void {
    session.caughtUp = false;
    session.socket?.ping();
  }

  #disconnect(resumable: boolean, end: (socket: WebSocket) => void): void {
    for (const session of this.#sessions.values()) session.socket = undefined;
    if (!resumable) this.#sessions.clear();
    this.#sockets.forEach(end);
  }

  #refuse(socket: WebSocket, code: number, reason: string): undefined {
    this.#world.refused.push({ method: "GATEWAY", path: "/", status: code, reason });
    socket.close(code, reason);
  }
}

function invalidate(socket: WebSocket): undefined {
  socket.send(JSON.stringify({ op: 9, d: false }));
}

function parseFrame(frame: Buffer): { op?: number; d?: Json } {
  try {
    return frame.length > 4096 ? {} : { ...JSON.parse(frame.toString()) };
  } catch {
    return {};
  }
}
