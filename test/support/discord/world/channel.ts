import { Intent } from "../gateway.ts";
import { channelPayload } from "../payloads.ts";
import { Message, MessageType } from "./message.ts";
import { bits, channelPermissions, has, type Permission } from "./permissions.ts";
import type { Role, Server } from "./server.ts";
import { isBefore, snowflake } from "./snowflake.ts";
import type { User } from "./user.ts";
import type { World } from "./world.ts";

export const ChannelType = {
  text: 0,
  dm: 1,
  voice: 2,
  groupDm: 3,
  category: 4,
  announcement: 5,
  announcementThread: 10,
  publicThread: 11,
  privateThread: 12,
  forum: 15,
} as const;

export interface Overwrite {
  for: Role | User;
  allow?: Permission[];
  deny?: Permission[];
}

export interface ThreadOptions {
  /** Who opens it: the author of `from`, else the server's owner. */
  by?: User;
  /** The message that it hangs from, which stays in the parent channel. */
  from?: Message;
  /** The bot sees a private thread only once it is among `members`, or is mentioned there. */
  private?: boolean;
  members?: User[];
  archived?: boolean;
  locked?: boolean;
}

interface ChannelFields {
  type: number;
  name: string;
  id?: string;
  server?: Server;
  parent?: Channel;
  owner?: User;
}

/** A server's channel, a category, a thread, a forum post or a DM. */
export class Channel {
  readonly id: string;
  readonly type: number;
  name: string;
  readonly server: Server | undefined;
  readonly parent: Channel | undefined;
  /** Who opened the thread, or whose DM this is. */
  readonly owner: User | undefined;
  readonly overwrites = new Map<string, { type: number; allow: bigint; deny: bigint }>();
  readonly threadMembers = new Set<User>();
  /** What everyone here sees, oldest first. */
  readonly messages: Message[] = [];
  /** Each is seen by its `visibleTo` alone. */
  readonly ephemeral: Message[] = [];
  /** Deleted messages by id, so that a late reply to one still shows in its `replies`. */
  readonly removed = new Map<string, Message>();
  /** The time of each typing call by the bot. */
  readonly typing: number[] = [];
  /** Like Discord's, it may name a message that was deleted since. */
  lastMessageId: string | null = null;
  archived = false;
  locked = false;
  deleted = false;
  readonly #world: World;

  constructor(world: World, { type, name, id = snowflake(), server, parent, owner }: ChannelFields) {
    this.#world = world;
    this.id = id;
    this.type = type;
    this.name = name;
    this.server = server;
    this.parent = parent;
    this.owner = owner;
    world.channels.set(id, this);
    server?.channels.add(this);
  }

  get isThread(): boolean {
    return this.type >= ChannelType.announcementThread && this.type <= ChannelType.privateThread;
  }

  /** The bot's public messages here, without the system's notices about it. */
  get botMessages(): Message[] {
    return this.messages.filter((message) => message.author === this.#world.bot && !message.isSystem);
  }

  seenBy(user: User): Message[] {
    if (!this.can(user, "ViewChannel")) return [];
    const own = this.ephemeral.filter((message) => message.visibleTo === user);
    return [...this.messages, ...own].sort((a, b) => (isBefore(a.id, b.id) ? -1 : 1));
  }

  can(user: User, permission: Permission): boolean {
    if (!this.server && user !== this.owner && (user !== this.#world.bot || this.type !== ChannelType.dm)) return false;
    const granted = channelPermissions(this, user);
    const shutOut = this.type === ChannelType.privateThread && !this.threadMembers.has(user);
    return has(granted, permission) && (!shutOut || has(granted, "ManageThreads"));
  }

  /** The index of the first message whose id is not before this one. */
  position(id: string): number {
    let [low, high] = [0, this.messages.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (isBefore(this.messages[middle]!.id, id)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  message(id: string): Message | undefined {
    const message = this.messages[this.position(id)];
    return message?.id === id ? message : undefined;
  }

  /** Replaces the overwrite for one role or member; with neither `allow` nor `deny` it has no effect. */
  overwrite(target: Role | User, permissions: Omit<Overwrite, "for">): void {
    this.putOverwrite({ for: target, ...permissions });
    this.announce("UPDATE");
  }

  putOverwrite({ for: target, allow, deny }: Overwrite): void {
    this.overwrites.set(target.id, { type: "permissions" in target ? 0 : 1, allow: bits(allow), deny: bits(deny) });
  }

  /** For a forum post, see `user.post`. */
  addThread(name: string, options: ThreadOptions = {}): Channel {
    const { from, by = from?.author ?? this.server!.owner, members = [], archived = false, locked = false } = options;
    const open = this.type === ChannelType.announcement ? ChannelType.announcementThread : ChannelType.publicThread;
    const type = options.private ? ChannelType.privateThread : open;
    const thread = new Channel(this.#world, { type, name, id: from?.id, server: this.server, parent: this, owner: by });
    for (const user of [by, ...members]) thread.threadMembers.add(user);
    thread.announce("CREATE", { newly_created: true });
    if (from) {
      from.attachThread(thread);
      new Message(this.#world, thread, by, { type: MessageType.threadStarter, replyTo: from, ping: false }).publish();
    }
    if (archived || locked) thread.update({ archived, locked });
    return thread;
  }

  addThreadMember(user: User): void {
    if (this.threadMembers.has(user)) return;
    this.threadMembers.add(user);
    if (user === this.#world.bot && this.type === ChannelType.privateThread) this.announce("CREATE");
  }

  /** Renames, archives, locks or reopens. */
  update({ name = this.name, archived = this.archived, locked = this.locked }): void {
    Object.assign(this, { name, archived, locked });
    this.announce("UPDATE");
  }

  /** A channel's threads go with it, and Discord sends no event for them. */
  delete(): void {
    this.announce("DELETE");
    const threads = this.isThread ? [] : [...(this.server?.channels ?? [])].filter((c) => c.isThread);
    for (const channel of [this, ...threads.filter((thread) => thread.parent === this)]) {
      channel.deleted = true;
      this.#world.channels.delete(channel.id);
      this.server?.channels.delete(channel);
    }
  }

  bulkDelete(messages: Message[]): void {
    for (const message of messages) message.remove();
    this.dispatch("MESSAGE_DELETE_BULK", () => ({ ids: messages.map(({ id }) => id), ...this.address }));
  }

  get address(): { channel_id: string; guild_id: string | undefined } {
    return { channel_id: this.id, guild_id: this.server?.id };
  }

  /** Sends the bot a message event, if it can see this channel. */
  dispatch(event: string, payload: (intents: number) => object): void {
    if (this.#world.gateway.idle || !this.can(this.#world.bot, "ViewChannel")) return;
    if (this.server) this.server.dispatch(event, payload, Intent.guildMessages);
    else this.#world.gateway.dispatch(event, undefined, Intent.directMessages, payload);
  }

  announce(change: "CREATE" | "UPDATE" | "DELETE", extra?: object): void {
    if (this.isThread && !this.can(this.#world.bot, "ViewChannel")) return;
    const { id, type, parent, server } = this;
    const stub = this.isThread && change === "DELETE" && { id, type, guild_id: server?.id, parent_id: parent?.id };
    const event = `${this.isThread ? "THREAD" : "CHANNEL"}_${change}`;
    server?.dispatch(event, () => stub || { ...channelPayload(this.#world, this), ...extra });
  }

  toString(): string {
    return `<#${this.id}>`;
  }

  toJSON(): object {
    return { id: this.id, name: this.name };
  }
}
