import { randomBytes } from "node:crypto";
import { Gateway } from "../gateway.ts";
import type { Command } from "../rest/command-rules.ts";
import { Waiting } from "../waiting.ts";
import { Cdn } from "./cdn.ts";
import type { Channel } from "./channel.ts";
import type { Interaction } from "./interaction.ts";
import type { Message } from "./message.ts";
import type { Server } from "./server.ts";
import { User } from "./user.ts";

/** All of these can also be changed later, through `discord.settings`. */
export interface Settings {
  /** The portal's Message Content toggle. Off by default, as for a new application. */
  messageContent: boolean;
  /** Further application flags, such as `1 << 18` for an approved Message Content intent. */
  flags: number;
  /** Makes the application a team's, with these members. */
  team: User[] | undefined;
  /** When set, no interaction reaches the gateway. */
  interactionsEndpointUrl: string | undefined;
  publicBot: boolean;
  /** The count that `GET /gateway/bot` recommends. */
  shards: number;
  /** Each identify takes one from `remaining`; one more than that resets the token. */
  sessionStartLimit: { total: number; remaining: number; reset_after: number; max_concurrency: number };
  heartbeatMs: number;
  /** Enforces 50 requests a second, 5 sends or edits in 5 s a channel, and the spacing of identifies. */
  rateLimits: boolean;
  acknowledgeWithinMs: number;
  nonceWindowMs: number;
}

export interface RecordedRequest {
  method: string;
  /** Decoded, without `/api/v10` and the query. */
  path: string;
  /** Such as `POST /channels/:channel/messages`. */
  route: string;
  query: Record<string, string>;
  /** The JSON body, or an upload's `payload_json`. */
  body: Json;
  files: { field: string; name: string; type: string; data: Buffer }[];
  /** Epoch milliseconds, with a fraction. */
  at: number;
  /** 0 until answered, and for good if the connection was reset. */
  status: number;
  response?: Json;
  /** The kind of fault that a test injected here. */
  fault?: string;
  /** Why it was refused. */
  reason?: string;
}

// oxlint-disable-next-line typescript/no-explicit-any -- Tests reach into recorded bodies of every shape.
export type Json = any;

/** Everything that Discord knows. Routes, the gateway and members all act on this. */
export class World {
  readonly settings: Settings;
  token = `stand-in.${randomBytes(24).toString("base64url")}`;
  origin = "";

  readonly users = new Map<string, User>();
  readonly servers = new Map<string, Server>();
  readonly channels = new Map<string, Channel>();
  readonly interactions = new Map<string, Interaction>();
  /** The global commands. A server's own are in `server.commands`. */
  commands: Command[] = [];
  readonly nonces = new Map<string, Message>();

  readonly requests: RecordedRequest[] = [];
  /** What was refused as the client's fault. Injected faults, 429s and "not a member" answers are left out. */
  readonly refused: Pick<RecordedRequest, "method" | "path" | "status" | "reason" | "response">[] = [];
  readonly messageListeners = new Set<(message: Message, change: "create" | "edit" | "delete") => void>();

  readonly waiting = new Waiting(() => this.whatHappened());
  readonly cdn = new Cdn(this);
  readonly gateway = new Gateway(this);
  /** The bot user. Its id is also the application's. */
  readonly bot = new User(this, "Errand", { bot: true });
  /** The application's owner. */
  readonly owner = new User(this, "Owner");

  constructor(settings: Partial<Settings>) {
    this.settings = {
      messageContent: false,
      flags: 0,
      team: undefined,
      interactionsEndpointUrl: undefined,
      publicBot: true,
      shards: 1,
      sessionStartLimit: { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 },
      heartbeatMs: 41_250,
      rateLimits: false,
      acknowledgeWithinMs: 3000,
      nonceWindowMs: 120_000,
      ...settings,
    };
  }

  get applicationFlags(): number {
    return this.settings.flags | (this.settings.messageContent ? 1 << 19 : 0);
  }

  get contentEnabled(): boolean {
    return (this.applicationFlags & (0b11 << 18)) !== 0;
  }

  get membersEnabled(): boolean {
    return (this.applicationFlags & (0b11 << 14)) !== 0;
  }

  /** A short account of the latest traffic, for a failure's message. */
  whatHappened(): string {
    const requests = this.requests.slice(-12).map(({ method, path, status, fault, body }) => {
      const sent = body === undefined ? "" : JSON.stringify(body).slice(0, 200);
      return `  ${method} ${path} -> ${status}${fault ? ` (injected ${fault})` : ""} ${sent}`;
    });
    const refused = this.refused.slice(-5).map(({ method, path, reason }) => `  ${method} ${path}: ${reason}`);
    return [
      `Gateway: ${this.gateway.connections} connected, ${this.gateway.identifies.length} identified so far.`,
      `Requests: ${this.requests.length}`,
      ...requests,
      `Refused: ${this.refused.length}`,
      ...refused,
    ].join("\n");
  }
}
