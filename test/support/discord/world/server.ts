import { Intent } from "../gateway.ts";
import { memberPayload, rolePayload, serverPayload } from "../payloads.ts";
import type { Command } from "../rest/command-rules.ts";
import { Channel, ChannelType, type Overwrite } from "./channel.ts";
import { bits, INVITE_PERMISSIONS, type Permission } from "./permissions.ts";
import { shardOf, snowflake } from "./snowflake.ts";
import { User } from "./user.ts";
import type { World } from "./world.ts";

export interface ServerOptions {
  name?: string;
  /** The application's owner by default. Give another user for a stranger's server. */
  owner?: User;
  /** `false` for a server that the bot is not in. */
  bot?: boolean;
  /** Picks an id that belongs to this `[shard, count]`. */
  shard?: [number, number];
}

export interface ChannelOptions {
  type?: "text" | "voice" | "category" | "announcement" | "forum";
  /** A category. With no overwrites of its own, the channel copies the category's. */
  parent?: Channel;
  overwrites?: Overwrite[];
}

export interface Membership {
  roles: Role[];
  nick?: string;
}

export class Role {
  readonly id: string;
  readonly name: string;
  permissions: bigint;
  mentionable = true;

  constructor(name: string, permissions: Permission[], id = snowflake()) {
    this.id = id;
    this.name = name;
    this.permissions = bits(permissions);
  }

  toString(): string {
    return `<@&${this.id}>`;
  }
}

export class Server {
  readonly id: string;
  readonly name: string;
  readonly owner: User;
  /** Grants what the invite asks for, plus commands and private threads, but not Mention Everyone. */
  readonly everyone: Role;
  /** The bot's managed role. */
  readonly botRole: Role;
  readonly roles: Role[];
  readonly members = new Map<User, Membership>();
  /** Threads included. */
  readonly channels = new Set<Channel>();
  /** The text channel that every server starts with. */
  readonly channel: Channel;
  commands: Command[] = [];
  available = true;
  readonly #world: World;

  constructor(world: World, { name = "Server", owner = world.owner, bot = true, shard }: ServerOptions = {}) {
    this.#world = world;
    let at = Date.now();
    while (shard && shardOf(snowflake(at), shard[1]) !== shard[0] % shard[1]) at--;
    this.id = snowflake(at);
    this.name = name;
    this.owner = owner;
    const usual: Permission[] = ["AddReactions", "UseApplicationCommands", "UseExternalApps", "CreatePrivateThreads"];
    this.everyone = new Role("@everyone", [...INVITE_PERMISSIONS, ...usual], this.id);
    this.botRole = new Role(world.bot.name, INVITE_PERMISSIONS);
    this.roles = [this.everyone, this.botRole];
    this.members.set(owner, { roles: [] });
    world.servers.set(this.id, this);
    this.channel = this.addChannel("general");
    if (bot) this.addBot();
  }

  get hasBot(): boolean {
    return this.members.has(this.#world.bot);
  }

  addChannel(name: string, { type = "text", parent, overwrites }: ChannelOptions = {}): Channel {
    const channel = new Channel(this.#world, { type: ChannelType[type], name, server: this, parent });
    if (!overwrites) parent?.overwrites.forEach((overwrite, id) => channel.overwrites.set(id, overwrite));
    for (const overwrite of overwrites ?? []) channel.putOverwrite(overwrite);
    channel.announce("CREATE");
    return channel;
  }

  addRole(name: string, permissions: Permission[] = []): Role {
    const role = new Role(name, permissions);
    this.roles.push(role);
    this.dispatch("GUILD_ROLE_CREATE", () => ({ guild_id: this.id, role: rolePayload(this.#world, this, role) }));
    return role;
  }

  setPermissions(role: Role, permissions: Permission[]): void {
    role.permissions = bits(permissions);
    this.dispatch("GUILD_ROLE_UPDATE", () => ({ guild_id: this.id, role: rolePayload(this.#world, this, role) }));
  }

  /** Adds a new user by name, or one who exists already. */
  addMember(who: string | User, { roles = [], nick }: Partial<Membership> = {}): User {
    const user = typeof who === "string" ? new User(this.#world, who) : who;
    this.members.set(user, { roles, nick });
    this.#memberEvent("GUILD_MEMBER_ADD", user, memberPayload(this, user));
    return user;
  }

  setRoles(user: User, roles: Role[]): void {
    const kept = user === this.#world.bot ? [this.botRole] : [];
    this.members.set(user, { ...this.members.get(user), roles: [...new Set([...kept, ...roles])] });
    this.#memberEvent("GUILD_MEMBER_UPDATE", user, memberPayload(this, user));
  }

  removeMember(user: User): void {
    if (user === this.#world.bot) return this.removeBot();
    this.#memberEvent("GUILD_MEMBER_REMOVE", user, { user: memberPayload(this, user).user });
    this.members.delete(user);
  }

  addBot(): void {
    this.members.set(this.#world.bot, { roles: [this.botRole] });
    this.dispatch("GUILD_CREATE", () => serverPayload(this.#world, this));
  }

  removeBot(): void {
    this.dispatch("GUILD_DELETE", () => ({ id: this.id }));
    this.members.delete(this.#world.bot);
  }

  startOutage(): void {
    this.dispatch("GUILD_DELETE", () => ({ id: this.id, unavailable: true }));
    this.available = false;
  }

  endOutage(): void {
    this.available = true;
    this.dispatch("GUILD_CREATE", () => serverPayload(this.#world, this));
  }

  dispatch(event: string, payload: (intents: number) => object, intent: number = Intent.guilds): void {
    if (this.hasBot && this.available) this.#world.gateway.dispatch(event, this.id, intent, payload);
  }

  /** Without the privileged members intent, a bot hears only of changes to itself. */
  #memberEvent(event: string, user: User, payload: object): void {
    const intent = user === this.#world.bot ? Intent.guilds : Intent.members;
    this.dispatch(event, () => ({ ...payload, guild_id: this.id }), intent);
  }

  toJSON(): object {
    return { id: this.id, name: this.name };
  }
}
