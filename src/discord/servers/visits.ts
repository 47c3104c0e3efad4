import {
  type APIInteraction,
  type APIMessage,
  type APIThreadChannel,
  type APIUser,
  ChannelType,
  type Guild,
  type GuildBasedChannel,
  type GuildMember,
  ApplicationIntegrationType as Install,
  InteractionContextType,
  PermissionFlagsBits as Permission,
  PermissionsBitField,
  Routes,
} from "discord.js";
import type { Asker, Place, Visit } from "../../conversation/visit.ts";
import { absentIfRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { type Granted, isThread, NOTHING, permissionsIn, surelySees } from "./permissions.ts";

type Person = Pick<Asker, "id" | "name" | "roles">;

export function nameOf(user: APIUser, nick?: string | null): string {
  return nick ?? user.global_name ?? user.username;
}

/** `name` is for a member who came with a message, since the library keeps no global name for those. */
export function visitOfMember(
  bot: Bot,
  channel: GuildBasedChannel,
  member: GuildMember,
  name = member.displayName,
): Promise<Visit> {
  const person = { id: member.id, name, roles: [...member.roles.cache.keys()] };
  return visitInServer(bot, placeOf(bot, channel), person, permissionsIn(channel, member));
}

export async function visitInDm(bot: Bot, user: APIUser, channel: string): Promise<Visit> {
  const roles = await bot.membership.rolesAnywhere(user.id);
  const asker = askerOf(bot, { id: user.id, name: nameOf(user), roles: roles ?? [] });
  return { asker, place: { kind: "dm", channel }, hosted: roles !== undefined, seesHistory: true };
}

export async function visitOfInteraction(bot: Bot, interaction: APIInteraction): Promise<Visit> {
  const { guild_id: serverId, member, context } = interaction;
  const [user, channelId] = [(member?.user ?? interaction.user)!, interaction.channel!.id];
  if (context === InteractionContextType.BotDM) return visitInDm(bot, user, channelId);
  if (!serverId || !member || !(Install.GuildInstall in interaction.authorizing_integration_owners))
    return personalVisit(bot, user, `${channelId}:${user.id}`);

  const person = { id: user.id, name: nameOf(user, member.nick), roles: [serverId, ...member.roles] };
  const place = await placeOfInteraction(bot, serverId, interaction.channel!);
  return visitInServer(bot, place, person, new PermissionsBitField(BigInt(member.permissions)));
}

/** A member's rights at this moment, without an event to tell them. Undefined if they can no longer be there. */
export function visitNow(bot: Bot, memberId: string, place: Place): Promise<Visit | undefined> {
  const look = async (): Promise<Visit | undefined> => {
    if (place.server === undefined) {
      const user = await bot.api.get<APIUser>(Routes.user(memberId));
      return place.kind === "dm" ? visitInDm(bot, user, place.channel) : personalVisit(bot, user, place.channel);
    }
    const channel = await bot.atlas.locate(place.server, place.channel);
    const member = await bot.membership.member(channel.guild, memberId);
    if (!member || !permissionsIn(channel, member).has(Permission.ViewChannel)) return undefined;
    if (!surelySees(channel, member)) await bot.api.get(Routes.threadMembers(channel.id, memberId));
    return visitOfMember(bot, channel, member);
  };
  return look().catch(absentIfRefused);
}

export function placeOf({ application, atlas }: Bot, channel: GuildBasedChannel): Place {
  const { id, guild, parentId } = channel;
  if (!channel.isThread()) return { kind: "channel", channel: id, server: guild.id, category: parentId ?? undefined };
  const starter = channel.ownerId === application.botId ? atlas.notesOn(channel).openedFor : channel.ownerId;
  return threadPlace(guild, id, parentId!, starter);
}

function threadPlace(server: Guild, channel: string, parent: string, starter: string | undefined): Place {
  const category = server.channels.cache.get(parent)?.parentId ?? undefined;
  return { kind: "thread", channel, server: server.id, parent, category, starter };
}

/** An interaction can come from a thread that the bot cannot look up, so a thread is taken as Discord tells it. */
async function placeOfInteraction(
  bot: Bot,
  serverId: string,
  told: NonNullable<APIInteraction["channel"]>,
): Promise<Place> {
  const { api, application, atlas } = bot;
  if (!isThread(told.type)) return placeOf(bot, await atlas.locate(serverId, told.id));
  const { id, type, parent_id: parentId, owner_id } = told as APIThreadChannel;
  const { guild } = await atlas.locate(serverId, parentId!);
  const cached = atlas.peekThread(serverId, id);
  const openedBy = cached?.ownerId ?? owner_id;
  if (openedBy !== application.botId) return threadPlace(guild, id, parentId!, openedBy);

  // A thread that the bot opened is the asker's. After a restart, only the message that it hangs from says who that was.
  const notes: { openedFor?: string } = cached ? atlas.notesOn(cached) : {};
  if (!notes.openedFor && type !== ChannelType.PrivateThread) {
    const question = await api.get<APIMessage>(Routes.channelMessage(parentId!, id)).catch(absentIfRefused);
    notes.openedFor = question?.author.id ?? application.botId;
  }
  return threadPlace(guild, id, parentId!, notes.openedFor);
}

async function visitInServer(bot: Bot, place: Place, person: Person, granted: Granted): Promise<Visit> {
  bot.membership.saw(place.server!, person.id);
  return {
    asker: askerOf(bot, person, granted),
    place,
    hosted: await bot.membership.isHosted(place.server!),
    seesHistory: granted.has(Permission.ReadMessageHistory),
  };
}

function personalVisit(bot: Bot, user: APIUser, channel: string): Visit {
  const asker = askerOf(bot, { id: user.id, name: nameOf(user), roles: [] });
  return { asker, place: { kind: "personal", channel }, hosted: false, seesHistory: true };
}

function askerOf({ application }: Bot, person: Person, granted = NOTHING): Asker {
  return {
    ...person,
    owner: application.owners.includes(person.id),
    admin: granted.has(Permission.Administrator),
    manager: granted.has(Permission.ManageGuild),
    moderator: granted.has(Permission.ManageMessages),
  };
}
