import type { Component, Message } from "./message.ts";
import type { Role } from "./server.ts";
import type { User } from "./user.ts";
import type { World } from "./world.ts";

export interface AllowedMentions {
  parse?: string[] | null;
  users?: string[] | null;
  roles?: string[] | null;
  replied_user?: boolean | null;
}

export interface Mentions {
  users: User[];
  roles: Role[];
  everyone: boolean;
}

/** Whom a message pings: those that its text names, as far as `allowed` and the author's permissions let it. */
export function findMentions(world: World, message: Message, allowed: AllowedMentions): Mentions {
  const { channel, author, replyTo } = message;
  const text = message.content + displayedText(message.components);
  const named = (pattern: RegExp, kind: "users" | "roles") =>
    Array.from(text.matchAll(pattern), (match) => match[1]!).filter(
      (id) => allowed.parse?.includes(kind) || allowed[kind]?.includes(id),
    );
  const mayPingAll = () => channel.server !== undefined && channel.can(author, "MentionEveryone");

  const users = new Set(named(/<@!?(\d+)>/g, "users").flatMap((id) => world.users.get(id) ?? []));
  if (replyTo && allowed.replied_user) users.add(replyTo.author);
  const roleIds = named(/<@&(\d+)>/g, "roles");
  return {
    users: [...users],
    roles:
      channel.server?.roles.filter((role) => roleIds.includes(role.id) && (role.mentionable || mayPingAll())) ?? [],
    everyone: /@(everyone|here)/.test(text) && allowed.parse?.includes("everyone") === true && mayPingAll(),
  };
}

function displayedText(components: Component[] = []): string {
  return components.map((component) => ` ${component.content ?? ""}${displayedText(component.components)}`).join("");
}
