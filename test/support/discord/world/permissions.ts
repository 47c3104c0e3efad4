import type { Channel } from "./channel.ts";
import type { Server } from "./server.ts";
import type { User } from "./user.ts";

const BITS = {
  KickMembers: 1,
  BanMembers: 2,
  Administrator: 3,
  ManageChannels: 4,
  ManageGuild: 5,
  AddReactions: 6,
  ViewChannel: 10,
  SendMessages: 11,
  ManageMessages: 13,
  EmbedLinks: 14,
  AttachFiles: 15,
  ReadMessageHistory: 16,
  MentionEveryone: 17,
  ManageRoles: 28,
  UseApplicationCommands: 31,
  ManageThreads: 34,
  CreatePublicThreads: 35,
  CreatePrivateThreads: 36,
  SendMessagesInThreads: 38,
  ModerateMembers: 40,
  UseExternalApps: 50,
};
const ALL = (1n << 53n) - 1n;

export type Permission = keyof typeof BITS;

export const INVITE_PERMISSIONS: Permission[] = [
  "ViewChannel",
  "SendMessages",
  "EmbedLinks",
  "AttachFiles",
  "ReadMessageHistory",
  "CreatePublicThreads",
  "SendMessagesInThreads",
];

export function bits(permissions: Permission[] = []): bigint {
  return permissions.reduce((sum, name) => sum | (1n << BigInt(BITS[name])), 0n);
}

export function has(granted: bigint, permission: Permission): boolean {
  return (granted & bits([permission])) !== 0n;
}

export function serverPermissions(server: Server, user: User): bigint {
  const membership = server.members.get(user);
  if (!membership) return 0n;
  const granted = membership.roles.reduce((sum, role) => sum | role.permissions, server.everyone.permissions);
  return user === server.owner || has(granted, "Administrator") ? ALL : granted;
}

/** Discord's order: roles, then the overwrites for everyone, for the member's roles, and for the member. */
export function channelPermissions(channel: Channel, user: User): bigint {
  const { server } = channel;
  if (!server) return bits([...INVITE_PERMISSIONS, "UseApplicationCommands", "UseExternalApps", "MentionEveryone"]);
  let granted = serverPermissions(server, user);
  const membership = server.members.get(user);
  if (granted === ALL || !membership) return granted;
  const { overwrites } = channel.isThread ? channel.parent! : channel;
  for (const targets of [[server.everyone], membership.roles, [user]]) {
    const layer = targets.flatMap((target) => overwrites.get(target.id) ?? []);
    for (const { deny } of layer) granted &= ~deny;
    for (const { allow } of layer) granted |= allow;
  }
  return has(granted, "ViewChannel") ? granted : 0n;
}
