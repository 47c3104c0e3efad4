import {
  ChannelType,
  type GuildBasedChannel,
  type GuildMember,
  PermissionFlagsBits as Permission,
  PermissionsBitField,
  Constants,
} from "discord.js";

export type Granted = Readonly<PermissionsBitField>;

export const NOTHING: Granted = new PermissionsBitField().freeze();

/** All that the bot uses, under the names that Discord shows. */
const USED = {
  "View Channel": Permission.ViewChannel,
  "Send Messages": Permission.SendMessages,
  "Send Messages in Threads": Permission.SendMessagesInThreads,
  "Create Public Threads": Permission.CreatePublicThreads,
  "Embed Links": Permission.EmbedLinks,
  "Attach Files": Permission.AttachFiles,
  "Read Message History": Permission.ReadMessageHistory,
};

export const INVITE_PERMISSIONS = Object.values(USED).reduce((all, permission) => all | permission);

export function isThread(type: ChannelType): boolean {
  return (Constants.ThreadChannelTypes as readonly ChannelType[]).includes(type);
}

/** What it takes to say anything at all. */
export function toSpeak(inThread: boolean): bigint {
  return Permission.ViewChannel | (inThread ? Permission.SendMessagesInThreads : Permission.SendMessages);
}

export function namesOfMissing(granted: Granted, wanted: bigint): string[] {
  return Object.entries(USED)
    .filter(([, permission]) => (wanted & permission) !== 0n && !granted.has(permission))
    .map(([name]) => name);
}

/** Whoever cannot view a channel can do nothing in it, which `permissionsFor` leaves to its caller. */
export function permissionsIn(channel: GuildBasedChannel, member: GuildMember): Granted {
  const granted: Granted | null = channel.permissionsFor(member);
  return granted?.has(Permission.ViewChannel) ? granted : NOTHING;
}

/** False for a private thread unless they manage threads: who else is in one takes a call to find out. */
export function surelySees(channel: GuildBasedChannel, member: GuildMember): boolean {
  const needed = channel.type === ChannelType.PrivateThread ? Permission.ManageThreads : Permission.ViewChannel;
  return permissionsIn(channel, member).has(needed);
}
