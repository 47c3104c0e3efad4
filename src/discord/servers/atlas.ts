import {
  type APIChannel,
  type APIGuild,
  type APIGuildMember,
  type APIOverwrite,
  type APIRole,
  type APIThreadChannel,
  ChannelType,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  PermissionFlagsBits as Permission,
  Routes,
} from "discord-api-types/v10";
import type { Api } from "../api.ts";
import { has, type Member, permissionsOf } from "./permissions.ts";

export interface Channel {
  id: string;
  type: ChannelType;
  name: string;
  /** A thread's channel, or a channel's category. */
  parentId: string | undefined;
  overwrites: readonly APIOverwrite[];
  isLocked: boolean;
  thread: Thread | undefined;
}

/** Besides who opened it, what the gateway showed of a thread, which spares most questions a look at its messages. */
export interface Thread {
  openedBy: string | undefined;
  /** In a thread that the bot opened: the member whose question it was opened for. */
  openedFor?: string;
  /** The newest message that may be neither the bot's nor a question. */
  lastUnread: string | undefined;
  mayHaveStarter: boolean;
}

export interface Server {
  id: string;
  ownerId: string;
  roles: Map<string, { name: string; permissions: bigint; botId: string | undefined }>;
  /** Threads too, until they are archived. */
  channels: Map<string, Channel>;
  bot: Member;
}

const THREAD_TYPES = new Set([ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread]);
const NO_OVERWRITES: readonly APIOverwrite[] = [];

export function isThread(type: ChannelType): boolean {
  return THREAD_TYPES.has(type);
}

/** A thread has its channel's permissions. */
export function permissionsIn(server: Server, channel: Channel, member: Member): bigint {
  const governing = channel.thread ? server.channels.get(channel.parentId ?? "") : channel;
  return governing ? permissionsOf(server, governing.overwrites, member) : 0n;
}

/** False for a private thread unless they manage threads: who else is in one takes a call to find out. */
export function surelySees(server: Server, channel: Channel, member: Member): boolean {
  const needed = channel.type === ChannelType.PrivateThread ? Permission.ManageThreads : Permission.ViewChannel;
  return has(permissionsIn(server, channel, member), needed);
}

/** The servers' channels and roles, kept current by gateway events. It holds no members and no messages. */
export class Atlas {
  readonly #servers = new Map<string, Server>();
  readonly #api: Api;
  readonly #botId: string;

  constructor(api: Api, botId: string) {
    this.#api = api;
    this.#botId = botId;
  }

  get size(): number {
    return this.#servers.size;
  }

  peek(id: string | undefined): Server | undefined {
    return id === undefined ? undefined : this.#servers.get(id);
  }

  /** Asks Discord for whatever the gateway has not shown: an archived thread, or a server that is yet to arrive. */
  async locate(serverId: string, channelId: string): Promise<{ server: Server; channel: Channel }> {
    const server = this.#servers.get(serverId) ?? (await this.#fetchServer(serverId));
    const channel =
      server.channels.get(channelId) ?? this.put(server, await this.#api.get<APIChannel>(Routes.channel(channelId)));
    return { server, channel };
  }

  put(server: Server, data: APIChannel): Channel {
    const { id, type, name, parent_id, permission_overwrites, owner_id, last_message_id, thread_metadata } =
      data as APIThreadChannel & { permission_overwrites?: APIOverwrite[] };
    const newThread = (): Thread => ({
      openedBy: owner_id,
      lastUnread: last_message_id ?? undefined,
      mayHaveStarter: Boolean(last_message_id),
    });
    const channel: Channel = {
      id,
      type,
      name,
      parentId: parent_id ?? undefined,
      overwrites: permission_overwrites?.length ? permission_overwrites : NO_OVERWRITES,
      isLocked: thread_metadata?.locked ?? false,
      thread: isThread(type) ? (server.channels.get(id)?.thread ?? newThread()) : undefined,
    };
    if (thread_metadata?.archived) server.channels.delete(id);
    else server.channels.set(id, channel);
    return channel;
  }

  apply({ t: event, d: data }: GatewayDispatchPayload): void {
    if (event === Event.GuildCreate) {
      if (data.unavailable) return;
      const bot = data.members.find(({ user }) => user.id === this.#botId);
      this.#servers.set(data.id, this.#build(data, [...data.channels, ...data.threads], bot));
      return;
    }
    if (event === Event.GuildDelete && !data.unavailable) this.#servers.delete(data.id);

    const server = this.peek(event === Event.GuildUpdate ? data.id : (data as { guild_id?: string } | null)?.guild_id);
    if (!server) return;
    switch (event) {
      case Event.GuildUpdate:
        return void (server.ownerId = data.owner_id);
      case Event.GuildRoleCreate:
      case Event.GuildRoleUpdate:
        return putRole(server, data.role);
      case Event.GuildRoleDelete:
        return void server.roles.delete(data.role_id);
      case Event.GuildMemberUpdate:
        if (data.user.id === this.#botId) server.bot.roles = data.roles;
        return;
      case Event.ChannelCreate:
      case Event.ChannelUpdate:
      case Event.ThreadCreate:
      case Event.ThreadUpdate:
        return void this.put(server, data);
      case Event.ThreadListSync:
        return data.threads.forEach((thread) => this.put(server, thread));
      case Event.ChannelDelete:
        for (const { id, parentId, thread } of server.channels.values())
          if (thread && parentId === data.id) server.channels.delete(id);
        return void server.channels.delete(data.id);
      case Event.ThreadDelete:
        return void server.channels.delete(data.id);
      default:
    }
  }

  async #fetchServer(id: string): Promise<Server> {
    const details = await Promise.all([
      this.#api.get<APIGuild>(Routes.guild(id)),
      this.#api.get<APIChannel[]>(Routes.guildChannels(id)),
      this.#api.get<APIGuildMember>(Routes.guildMember(id, this.#botId)),
    ]);
    // The gateway's own copy may have come meanwhile, and events are applied to that one.
    const server = this.#servers.get(id) ?? this.#build(...details);
    this.#servers.set(id, server);
    return server;
  }

  #build(guild: APIGuild, channels: readonly APIChannel[], bot: APIGuildMember | undefined): Server {
    const server: Server = {
      id: guild.id,
      ownerId: guild.owner_id,
      roles: new Map(),
      channels: new Map(),
      bot: { id: this.#botId, roles: bot?.roles ?? [] },
    };
    for (const role of guild.roles) putRole(server, role);
    for (const channel of channels) this.put(server, channel);
    return server;
  }
}

function putRole(server: Server, { id, name, permissions, tags }: APIRole): void {
  server.roles.set(id, { name, permissions: BigInt(permissions), botId: tags?.bot_id });
}
