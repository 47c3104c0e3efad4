import { type APIOverwrite, PermissionFlagsBits as Permission } from "discord-api-types/v10";

const EVERYTHING = -1n;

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

export interface Member {
  id: string;
  /** Without @everyone. */
  roles: readonly string[];
}

export function has(granted: bigint, wanted: bigint): boolean {
  return (granted & wanted) === wanted || (granted & Permission.Administrator) !== 0n;
}

/** What it takes to say anything at all. */
export function toSpeak(inThread: boolean): bigint {
  return Permission.ViewChannel | (inThread ? Permission.SendMessagesInThreads : Permission.SendMessages);
}

export function namesOfMissing(granted: bigint, wanted: bigint): string[] {
  return Object.entries(USED)
    .filter(([, permission]) => (wanted & permission) !== 0n && !has(granted, permission))
    .map(([name]) => name);
}

/** Discord's own order: the roles' permissions, then the overwrites for @everyone, for roles, and for the member. */
export function permissionsOf(
  server: { id: string; ownerId: string; roles: ReadonlyMap<string, { permissions: bigint }> },
  overwrites: readonly APIOverwrite[],
  member: Member,
): bigint {
  let granted = [server.id, ...member.roles].reduce((all, id) => all | (server.roles.get(id)?.permissions ?? 0n), 0n);
  if (member.id === server.ownerId || has(granted, Permission.Administrator)) return EVERYTHING;
  for (const targets of [[server.id], member.roles, [member.id]]) {
    const layer = overwrites.filter(({ id }) => targets.includes(id));
    for (const { deny } of layer) granted &= ~BigInt(deny);
    for (const { allow } of layer) granted |= BigInt(allow);
  }
  return has(granted, Permission.ViewChannel) ? granted : 0n;
}
