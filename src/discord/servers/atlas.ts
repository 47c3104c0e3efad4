import {
  type AnyThreadChannel,
  type Client,
  RESTJSONErrorCodes as Code,
  Events,
  GatewayDispatchEvents,
  type GatewayMessageCreateDispatchData,
  type GatewayReadyDispatchData,
  type Guild,
  type GuildBasedChannel,
  type GuildMember,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { type Api, DiscordError } from "../api.ts";
import { shardOf } from "../settings.ts";

const MAX_ASKERS = 2000;

/** What the gateway showed of a thread, which spares most questions a look at its messages. */
export interface ThreadNotes {
  /** In a thread that the bot opened: the member whose question it was opened for. */
  openedFor?: string;
  /** The newest message that may be neither the bot's nor a question. */
  lastUnread: string | undefined;
  mayHaveStarter: boolean;
}

/** Finds servers, channels and members in the client's caches, and asks Discord for what they lack. */
export class Atlas {
  readonly #client: Client;
  readonly #api: Api;
  readonly #botId: string;
  /** A thread's notes leave with it. */
  readonly #notes = new WeakMap<GuildBasedChannel, ThreadNotes>();
  /** The members whom the client caches. */
  readonly #askers = new LRUCache<string, { server: string; user: string }>({
    max: MAX_ASKERS,
    noDisposeOnSet: true,
    dispose: ({ server, user }) => this.#client.guilds.cache.get(server)?.members.cache.delete(user),
  });

  constructor(client: Client, api: Api, botId: string) {
    this.#client = client;
    this.#api = api;
    this.#botId = botId;
    // Messages may have gone unseen while it was away.
    client.on(Events.GuildAvailable, ({ channels }) => channels.cache.forEach((one) => this.#notes.delete(one)));
    client.ws.on(GatewayDispatchEvents.Ready, (data: GatewayReadyDispatchData, shard) => this.#dropLeft(data, shard));
  }

  /** Undefined for a server that is yet to arrive. One that is in an outage stays as it was. */
  peek(id: string | undefined): Guild | undefined {
    const server = this.#client.guilds.cache.get(id ?? "");
    return server?.ownerId && server.members.cache.has(this.#botId) ? server : undefined;
  }

  peekThread(server: string | undefined, id: string): AnyThreadChannel | undefined {
    const channel = this.peek(server)?.channels.cache.get(id);
    return channel?.isThread() ? channel : undefined;
  }

  /** Undefined unless the cached member has just these roles: without the members intent, no event updates them. */
  peekMember(server: Guild, { id, roles }: { id: string; roles: readonly string[] }): GuildMember | undefined {
    const member = server.members.cache.get(id);
    const held = member?.roles.cache;
    const told = new Set([server.id, ...roles.filter((role) => server.roles.cache.has(role))]);
    return held?.size === told.size && held.hasAll(...told) ? member : undefined;
  }

  /** Asks Discord for whatever the gateway has not shown: an archived thread, or a server that is yet to arrive. */
  async locate(serverId: string, channelId: string): Promise<GuildBasedChannel> {
    const { channels } = this.peek(serverId) ?? (await this.#api.run(() => this.#fetchServer(serverId)));
    const channel =
      channels.cache.get(channelId) ?? (await this.#api.run(() => channels.fetch(channelId, { force: true })));
    if (channel) return channel;
    throw new DiscordError(
      Object.assign(new Error("Unknown channel type"), { status: 404, code: Code.UnknownChannel }),
    );
  }

  /** Call it at each message of a thread, before the client may move the thread's `lastMessageId`. */
  notesOn(thread: AnyThreadChannel): ThreadNotes {
    const last = thread.lastMessageId ?? undefined;
    if (!this.#notes.has(thread)) this.#notes.set(thread, { lastUnread: last, mayHaveStarter: last !== undefined });
    return this.#notes.get(thread)!;
  }

  /** Has the client cache a member when it next meets them. Those who asked longest ago make room. */
  keep(server: string, user: string): void {
    if (user !== this.#botId) this.#askers.set(`${server} ${user}`, { server, user });
  }

  keeps(server: string, user: string): boolean {
    return this.#askers.has(`${server} ${user}`);
  }

  /** Whether a message is by a member who is kept, and whom the cache lacks or has with other roles. */
  isNews({ guild_id: serverId = "", author: { id }, member }: GatewayMessageCreateDispatchData): boolean {
    if (!member || !(id === this.#botId || this.keeps(serverId, id))) return false;
    const server = this.peek(serverId);
    return !server || !this.peekMember(server, { id, roles: member.roles });
  }

  /** The client would keep a server that the bot left between two sessions, and ignore its coming back. */
  #dropLeft({ guilds }: GatewayReadyDispatchData, shard: number): void {
    const client = this.#client;
    const joined = new Set(guilds.map(({ id }) => id));
    client.guilds.cache.sweep(({ id }) => !joined.has(id) && shardOf(id, client.options.shardCount!) === shard);
    client.channels.cache.sweep((channel) => !channel.isDMBased() && !client.guilds.cache.has(channel.guildId));
  }

  async #fetchServer(id: string): Promise<Guild> {
    const server = await this.#client.guilds.fetch({ guild: id, force: true, withCounts: false });
    await server.channels.fetch();
    // Last, since `peek` takes it for the sign that all is there.
    await server.members.fetch({ user: this.#botId });
    return server;
  }
}
