import {
  type APIGuildMember,
  RESTJSONErrorCodes as Code,
  type Guild,
  type GuildMember,
  type RESTAPIPartialCurrentUserGuild,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { servesServer } from "../../conversation/access.ts";
import { ANY_SERVER, type Policy } from "../../conversation/options.ts";
import { DAY, MINUTE } from "../../agent/durations.ts";
import { absentIfRefused, type Api, isRefused } from "../api.ts";
import type { Atlas } from "./atlas.ts";
import { type Lifetime, Lookup } from "./lookup.ts";
import type { Registry } from "./registry.ts";

/** A no is soon asked again, since whoever was turned away may be about to mend it. */
const NO: Lifetime = { freshMs: 15_000, keptMs: 15_000 };
/** Discord has no call for the servers that a user is in, so a DM's author is looked for in one after another. */
const MAX_SEARCHED_SERVERS = 100;

/** Who is in which server. Without the privileged members intent, only asking Discord tells. */
export class Membership {
  readonly #api: Api;
  readonly #atlas: Atlas;
  readonly #registry: Registry;
  readonly #policy: Policy;
  readonly #owners: readonly string[];
  readonly #lastSeenIn = new LRUCache<string, string>({ max: 10_000 });
  readonly #hosted = new Lookup(
    (server) => this.#findOwner(server),
    (isHosted) => (isHosted ? { freshMs: 5 * MINUTE, keptMs: DAY } : NO),
  );
  readonly #rolesAnywhere = new Lookup(
    (user) => this.#search(user),
    (roles) => (roles ? { freshMs: MINUTE, keptMs: 10 * MINUTE } : NO),
  );
  readonly #candidates = new Lookup(
    () => this.#listServers(),
    () => ({ freshMs: MINUTE, keptMs: 10 * MINUTE }),
  );

  constructor(parts: { api: Api; atlas: Atlas; registry: Registry }, policy: Policy, owners: readonly string[]) {
    this.#api = parts.api;
    this.#atlas = parts.atlas;
    this.#registry = parts.registry;
    this.#policy = policy;
    this.#owners = owners;
  }

  /** Undefined if they are not in the server. An outage throws. */
  fetch(server: string, user: string): Promise<APIGuildMember | undefined> {
    return this.#ifMember(server, this.#api.get<APIGuildMember>(Routes.guildMember(server, user)));
  }

  /** The same for one of this process's servers. With the roles that they are known to have, the cache may do. */
  async member(server: Guild, id: string, roles?: readonly string[]): Promise<GuildMember | undefined> {
    this.#atlas.keep(server.id, id);
    const fetch = (): Promise<GuildMember> => server.members.fetch({ user: id, force: true });
    return (roles && this.#atlas.peekMember(server, { id, roles })) ?? this.#ifMember(server.id, this.#api.run(fetch));
  }

  /** The gateway showed them there just now. */
  saw(server: string, user: string): void {
    this.#lastSeenIn.set(user, server);
    if (this.#owners.includes(user)) this.#hosted.set(server, true);
  }

  /** Whether an owner is in the server. It is not looked up where the owner's lists decide anyway. */
  async isHosted(server: string): Promise<boolean> {
    const served = servesServer(this.#policy, server, false);
    if (served === servesServer(this.#policy, server, true)) return served;
    return this.#owners.includes(this.#atlas.peek(server)?.ownerId ?? "") || this.#hosted.get(server);
  }

  /** A user's roles in the servers that the bot serves, in any process; undefined if they are in none. */
  rolesAnywhere(user: string): Promise<string[] | undefined> {
    return this.#rolesAnywhere.get(user);
  }

  async #ifMember<T>(server: string, fetching: Promise<T>): Promise<T | undefined> {
    try {
      return await fetching;
    } catch (cause) {
      // The gateway has not said that the bot was removed.
      if (isRefused(cause, Code.UnknownGuild) && this.#atlas.peek(server))
        throw new Error("Discord cannot reach the server just now.", { cause });
      return absentIfRefused(cause);
    }
  }

  async #findOwner(server: string): Promise<boolean> {
    for (const owner of this.#owners) if (await this.fetch(server, owner)) return true;
    return false;
  }

  async #search(user: string): Promise<string[] | undefined> {
    const { allowed, blocked, toolRoles, roleBudgets } = this.#policy;
    const rules = [allowed.roles, blocked.roles, Object.keys(toolRoles), Object.keys(roleBudgets)];
    const rolesMatter = rules.some((rule) => rule.length > 0);
    const lastSeenIn = this.#lastSeenIn.get(user);
    const servers = new Set([...(lastSeenIn ? [lastSeenIn] : []), ...(await this.#candidates.get("all"))]);
    let roles: string[] | undefined;
    for (const server of servers) {
      const member = (await this.isHosted(server)) && (await this.fetch(server, user));
      if (member) roles = [...(roles ?? []), server, ...member.roles];
      if (member && !rolesMatter) break;
    }
    return roles;
  }

  /** The likeliest first: those that have been served, then those that may be. */
  async #listServers(): Promise<string[]> {
    const joined = await this.#api.get<RESTAPIPartialCurrentUserGuild[]>(Routes.userGuilds());
    const listed = this.#policy.allowed.servers.filter((id) => id !== ANY_SERVER);
    const servers = [...this.#registry.servers(), ...listed, ...joined.map(({ id }) => id)];
    return [...new Set(servers)].slice(0, MAX_SEARCHED_SERVERS);
  }
}
