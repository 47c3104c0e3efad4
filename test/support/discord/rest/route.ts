import { refusal } from "../refusal.ts";
import type { Channel } from "../world/channel.ts";
import type { Permission } from "../world/permissions.ts";
import type { Server } from "../world/server.ts";
import type { RecordedRequest, World } from "../world/world.ts";

export interface Call extends Pick<RecordedRequest, "query" | "body" | "files"> {
  world: World;
  params: Record<string, string>;
}

/** Keyed like `GET /channels/:channel`. A handler returns the body, a `Created` body, or nothing for a 204. */
export type Routes = Record<string, (call: Call) => unknown>;

export class Created {
  readonly body: object;

  constructor(body: object) {
    this.body = body;
  }
}

export function serverOf({ world, params }: Call): Server {
  const server = world.servers.get(params.guild!);
  if (!server?.hasBot) throw refusal(10004);
  return server;
}

export function channelOf({ world, params }: Call): Channel {
  const channel = world.channels.get(params.channel!);
  if (!channel) throw refusal(10003);
  if (!channel.can(world.bot, "ViewChannel")) throw refusal(50001, `cannot see #${channel.name}`);
  return channel;
}

export function need({ world }: Call, channel: Channel, permission: Permission): void {
  if (!channel.can(world.bot, permission)) throw refusal(50013, permission);
}

export function needUnlocked({ world }: Call, channel: Channel): void {
  if (channel.locked && !channel.can(world.bot, "ManageThreads")) throw refusal(160005);
}
