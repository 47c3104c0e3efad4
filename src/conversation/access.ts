import type { Tool } from "../agent/tool.ts";
import { ANY_SERVER, type Policy } from "./options.ts";
import type { Asker, Visit } from "./visit.ts";

export function servesServer({ allowed, blocked }: Policy, server: string, ownerIsMember: boolean): boolean {
  return !blocked.servers.includes(server) && (ownerIsMember || overlap(allowed.servers, [server, ANY_SERVER]));
}

/** Why the bot does not serve this member here, if it does not. A block always beats an allowance. */
export function accessProblem(policy: Policy, { asker, place, hosted }: Visit): string | undefined {
  const { allowed, blocked } = policy;
  if (place.server !== undefined) {
    if (!servesServer(policy, place.server, hosted))
      return "This bot does not serve this server. It serves those that its owner is in or has allowed.";
    const channels = [place.channel, place.parent, place.category];
    const isOutside = allowed.channels.length > 0 && !overlap(allowed.channels, channels);
    if (isOutside || overlap(blocked.channels, channels)) return "The bot's owner has turned it off in this channel.";
  }

  if (asker.owner) return undefined;
  if (blocked.members.includes(asker.id)) return "The bot's owner has blocked you from using it.";
  if (overlap(blocked.roles, asker.roles)) return "The bot's owner has blocked one of your roles from using it.";
  if (allowed.members.includes(asker.id)) return undefined;
  if (place.kind === "personal") return "Only the bot's owner and those they allow can use it from their own account.";
  if (place.kind === "dm" && !hosted) return "This bot answers DMs only from members of the servers that it serves.";
  if (allowed.roles.length > 0 && !overlap(allowed.roles, asker.roles))
    return "The bot's owner has limited it to roles that you do not have.";
  return undefined;
}

/** A rule for the tool itself beats one for its group. With no rule, only a group's tools are closed. */
export function mayUse({ toolRoles }: Policy, asker: Asker, tool: Pick<Tool, "name" | "group">): boolean {
  if (asker.owner) return true;
  const rule = Object.hasOwn(toolRoles, tool.name) ? tool.name : tool.group;
  return rule === undefined || (Object.hasOwn(toolRoles, rule) && overlap(toolRoles[rule]!, asker.roles));
}

export function mayReset({ asker, place }: Visit): boolean {
  return place.server === undefined || asker.moderator || place.starter === asker.id;
}

function overlap(listed: readonly string[], held: readonly (string | undefined)[]): boolean {
  return listed.some((id) => held.includes(id));
}
