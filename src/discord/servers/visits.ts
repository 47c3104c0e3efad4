import {
  type APIChannel,
  type APIInteraction,
  type APIMessage,
  type APIUser,
  ApplicationIntegrationType as Install,
  ChannelType,
  InteractionContextType,
  PermissionFlagsBits as Permission,
  Routes,
} from "discord-api-types/v10";
import type { Asker, Place, Visit } from "../../conversation/visit.ts";
import { absentIfRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { type Channel, isThread, permissionsIn, type Server, surelySees } from "./atlas.ts";
import { has } from "./permissions.ts";

/** A member as Discord describes them beside a message or an interaction. */
export interface Person {
  user: APIUser;
  nick?: string | null;
  roles: string[];
}

export function nameOf(user: APIUser, nick?: string | null): string {
  return nick ?? user.global_name ?? user.username;
}

export async function visitInServer(
  bot: Bot,
  { server, channel }: { server: Server; channel: Channel },
  person: Person,
  granted = permissionsIn(server, channel, { id: person.user.id, roles: person.roles }),
): Promise<Visit> {
  bot.membership.saw(server.id, person.user.id);
  return {
    asker: askerOf(bot, { ...person, roles: [server.id, ...person.roles] }, granted),
    place: placeOf(bot, server, channel),
    hosted: await bot.membership.isHosted(server.id),
    seesHistory: has(granted, Permission.ReadMessageHistory),
  };
}

export async function visitInDm(bot: Bot, user: APIUser, channel: string): Promise<Visit> {
  const roles = await bot.membership.rolesAnywhere(user.id);
  const asker = askerOf(bot, { user, roles: roles ?? [] });
  return { asker, place: { kind: "dm", channel }, hosted: roles !== undefined, seesHistory: true };
}

export async function visitOfInteraction(bot: Bot, interaction: APIInteraction): Promise<Visit> {
  const { guild_id: serverId, member, context } = interaction;
  const [user, channelId] = [(member?.user ?? interaction.user)!, interaction.channel!.id];
  if (context === InteractionContextType.BotDM) return visitInDm(bot, user, channelId);
  if (!serverId || !member || !(Install.GuildInstall in interaction.authorizing_integration_owners))
    return personalVisit(bot, user, `${channelId}:${user.id}`);

  const server = bot.atlas.peek(serverId);
  // An interaction can come from a private thread that the bot is not in, and cannot look up.
  const told = interaction.channel as APIChannel;
  if (server && isThread(told.type) && !server.channels.has(channelId)) bot.atlas.put(server, told);
  const where = await bot.atlas.locate(serverId, channelId);
  await learnWhoseThread(bot, where.channel);
  return visitInServer(bot, where, member, BigInt(member.permissions));
}

/** A member's rights at this moment, without an event to tell them. Undefined if they can no longer be there. */
export function visitNow(bot: Bot, memberId: string, place: Place): Promise<Visit | undefined> {
  const look = async (): Promise<Visit | undefined> => {
    if (place.server === undefined) {
      const user = await bot.api.get<APIUser>(Routes.user(memberId));
      return place.kind === "dm" ? visitInDm(bot, user, place.channel) : personalVisit(bot, user, place.channel);
    }
    const where = await bot.atlas.locate(place.server, place.channel);
    const { server, channel } = where;
    const person = await bot.membership.fetch(server.id, memberId);
    if (!person) return undefined;
    const member = { id: memberId, roles: person.roles };
    if (!has(permissionsIn(server, channel, member), Permission.ViewChannel)) return undefined;
    if (!surelySees(server, channel, member)) await bot.api.get(Routes.threadMembers(channel.id, memberId));
    return visitInServer(bot, where, person);
  };
  return look().catch(absentIfRefused);
}

export function placeOf({ application }: Bot, server: Server, { id, parentId, thread }: Channel): Place {
  if (!thread) return { kind: "channel", channel: id, server: server.id, category: parentId };
  return {
    kind: "thread",
    channel: id,
    server: server.id,
    parent: parentId,
    category: server.channels.get(parentId ?? "")?.parentId,
    starter: thread.openedBy === application.botId ? thread.openedFor : thread.openedBy,
  };
}

function personalVisit(bot: Bot, user: APIUser, channel: string): Visit {
  const asker = askerOf(bot, { user, roles: [] });
  return { asker, place: { kind: "personal", channel }, hosted: false, seesHistory: true };
}

function askerOf({ application }: Bot, { user, nick, roles }: Person, granted = 0n): Asker {
  return {
    id: user.id,
    name: nameOf(user, nick),
    roles,
    owner: application.owners.includes(user.id),
    admin: has(granted, Permission.Administrator),
    manager: has(granted, Permission.ManageGuild),
    moderator: has(granted, Permission.ManageMessages),
  };
}

/** A thread that the bot opened is the asker's. After a restart, only the message that it hangs from says who that was. */
async function learnWhoseThread({ api, application }: Bot, { id, type, parentId, thread }: Channel): Promise<void> {
  if (thread?.openedBy !== application.botId || thread.openedFor || type === ChannelType.PrivateThread) return;
  const question = await api.get<APIMessage>(Routes.channelMessage(parentId!, id)).catch(absentIfRefused);
  thread.openedFor = question?.author.id ?? application.botId;
}
