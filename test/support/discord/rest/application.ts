import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import {
  activeThreads,
  channelPayload,
  memberPayload,
  rolePayload,
  serverDetails,
  threadMemberPayload,
  userPayload,
} from "../payloads.ts";
import { refusal } from "../refusal.ts";
import { serverPermissions } from "../world/permissions.ts";
import type { Server } from "../world/server.ts";
import { isBefore, snowflake } from "../world/snowflake.ts";
import type { User } from "../world/user.ts";
import type { World } from "../world/world.ts";
import { type Command, commandList } from "./command-rules.ts";
import { id, parseForm } from "./form.ts";
import { type Call, type Routes, serverOf } from "./route.ts";

const TEAM_ID = snowflake();
const createsToday = new WeakMap<World | Server, number>();
const page = (most: number, usual: number) =>
  z.object({ limit: z.coerce.number().int().min(1).max(most).default(usual), after: id.default("0") });

/** The application, its commands, users and servers. */
export const applicationRoutes: Routes = {
  "GET /gateway": ({ world }) => ({ url: world.gateway.url }),
  "GET /gateway/bot": ({ world: { gateway, settings } }) => ({
    url: gateway.url,
    shards: settings.shards,
    session_start_limit: { ...settings.sessionStartLimit },
  }),
  "GET /applications/@me": ({ world }) => application(world),
  "GET /oauth2/applications/@me": ({ world }) => application(world),

  "GET /applications/:application/commands": (call) => scopeOf(call).commands,
  "PUT /applications/:application/commands": putCommands,
  "GET /applications/:application/guilds/:guild/commands": (call) => scopeOf(call).commands,
  "PUT /applications/:application/guilds/:guild/commands": putCommands,

  "GET /users/@me": ({ world }) => ({ ...userPayload(world.bot), mfa_enabled: false, locale: "en-US" }),
  "GET /users/:user": ({ world, params }) => userPayload(userOf(world, params.user!)),
  "POST /users/@me/channels": ({ world, body }) => {
    return channelPayload(world, userOf(world, parseForm(z.object({ recipient_id: id }), body).recipient_id).dm);
  },
  "GET /users/@me/guilds": ({ world, query }) => {
    const joined = [...world.servers.values()].filter(({ hasBot }) => hasBot);
    return pageOf(joined, parseForm(page(200, 200), query)).map((server) => {
      const permissions = String(serverPermissions(server, world.bot));
      return { id: server.id, name: server.name, icon: null, banner: null, owner: false, permissions, features: [] };
    });
  },

  "GET /guilds/:guild": (call) => serverDetails(call.world, serverOf(call)),
  "GET /guilds/:guild/roles": (call) => {
    const server = serverOf(call);
    return server.roles.map((role) => rolePayload(call.world, server, role));
  },
  "GET /guilds/:guild/channels": (call) => {
    return [...serverOf(call).channels].filter((c) => !c.isThread).map((c) => channelPayload(call.world, c));
  },
  "GET /guilds/:guild/threads/active": (call) => {
    const { world } = call;
    const threads = activeThreads(world, serverOf(call));
    return {
      threads: threads.map((thread) => channelPayload(world, thread)),
      members: threads.filter((t) => t.threadMembers.has(world.bot)).map((t) => threadMemberPayload(t, world.bot)),
      has_more: false,
    };
  },
  "GET /guilds/:guild/members": (call) => {
    const server = serverOf(call);
    if (!call.world.membersEnabled) throw refusal(50001, "listing members needs the privileged members intent");
    const members = pageOf([...server.members.keys()], parseForm(page(1000, 1), call.query));
    return members.map((user) => memberPayload(server, user));
  },
  "GET /guilds/:guild/members/:user": (call) => {
    const [server, user] = [serverOf(call), userOf(call.world, call.params.user!)];
    if (!server.members.has(user)) throw refusal(10007);
    return memberPayload(server, user);
  },
};

function userOf(world: World, userId: string): User {
  const user = world.users.get(userId);
  if (!user) throw refusal(10013);
  return user;
}

function pageOf<T extends { id: string }>(all: T[], { limit, after }: { limit: number; after: string }): T[] {
  const later = all.filter((item) => isBefore(after, item.id));
  return later.sort((a, b) => (isBefore(a.id, b.id) ? -1 : 1)).slice(0, limit);
}

function scopeOf(call: Call): World | Server {
  if (call.params.application !== call.world.bot.id) throw refusal(10002);
  return call.params.guild ? serverOf(call) : call.world;
}

function putCommands(call: Call): Command[] {
  const scope = scopeOf(call);
  const wanted = parseForm(commandList, call.body);
  const isEntryPoint = ({ type }: { type: number }) => type === 4;
  if (scope.commands.some(isEntryPoint) && !wanted.some(isEntryPoint)) throw refusal(50240);
  let creates = createsToday.get(scope) ?? 0;
  const commands = wanted.map((fields) => {
    const old = scope.commands.find(({ type, name }) => type === fields.type && name === fields.name);
    if (!old) creates++;
    const ids = { id: old?.id ?? snowflake(), application_id: call.world.bot.id, guild_id: call.params.guild };
    const same = old && isDeepStrictEqual(old, { ...fields, ...ids, version: old.version });
    return same ? old : { ...fields, ...ids, version: snowflake() };
  });
  if (creates > 200) throw refusal(30034);
  createsToday.set(scope, creates);
  return (scope.commands = commands);
}

function application(world: World): object {
  const { bot, settings, applicationFlags } = world;
  const team = settings.team && {
    id: TEAM_ID,
    name: "Team",
    icon: null,
    owner_user_id: (settings.team[0] ?? world.owner).id,
    members: settings.team.map((user) => {
      return { user: userPayload(user), team_id: TEAM_ID, membership_state: 2, role: "admin", permissions: ["*"] };
    }),
  };
  // A team's application is owned by a placeholder user, who is in no server.
  const teamUser = team && { id: TEAM_ID, username: `team${TEAM_ID}`, global_name: null };
  return {
    id: bot.id,
    name: bot.name,
    bot: userPayload(bot),
    owner: { ...userPayload(world.owner), ...teamUser },
    team: team ?? null,
    flags: applicationFlags,
    flags_new: String(applicationFlags),
    bot_public: settings.publicBot,
    bot_require_code_grant: false,
    interactions_endpoint_url: settings.interactionsEndpointUrl ?? null,
    integration_types_config: { 0: {}, 1: {} },
    approximate_guild_count: [...world.servers.values()].filter(({ hasBot }) => hasBot).length,
    approximate_user_install_count: 0,
    approximate_user_authorization_count: 0,
    icon: null,
    description: "",
    type: null,
    verify_key: "0".repeat(64),
    redirect_uris: [],
    role_connections_verification_url: null,
    explicit_content_filter: 0,
    eligible_oauth2_scopes: [],
  };
}
