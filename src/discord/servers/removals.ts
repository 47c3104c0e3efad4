import { GatewayDispatchEvents as Event, type GatewayDispatchPayload } from "discord.js";
import { type Bot, inBackground } from "../bot.ts";
import { shardOf } from "../settings.ts";

/** Erases the data of threads, channels and servers that are gone, also those that went while the bot was down. */
export function eraseRemoved(bot: Bot, payload: GatewayDispatchPayload, shard: number, shardCount: number): void {
  const { registry } = bot;
  const { privacy } = bot.conversation.services;
  // The registry's entry goes last, so that the next start finishes an erasure that a crash cut short.
  const eraseServer = async (server: string): Promise<void> => {
    await privacy.erasePlace({ server });
    await registry.dropServer(server);
  };
  const eraseChannel = async (server: string, channel: string): Promise<void> => {
    await privacy.erasePlace({ channel });
    await registry.dropChannel(server, channel);
  };
  const erase = (step: () => Promise<void>): void => inBackground(bot, "Erasing a removed place's data", step);

  const { t: event, d: data } = payload;
  switch (event) {
    case Event.Ready: {
      // It lists the servers that are in an outage too.
      const joined = new Set(data.guilds.map(({ id }) => id));
      return erase(async () => {
        for (const server of registry.servers())
          if (shardOf(server, shardCount) === shard && !joined.has(server) && !bot.atlas.peek(server))
            await eraseServer(server);
      });
    }
    case Event.GuildCreate:
      if (data.unavailable) return;
      return erase(async () => {
        // The cache has the channels made since, and lacks those of a type that the library does not know.
        const listed = new Set(data.channels.map(({ id }) => id));
        for (const channel of registry.channelsOf(data.id) ?? [])
          if (!listed.has(channel) && bot.atlas.peek(data.id)?.channels.cache.has(channel) === false)
            await eraseChannel(data.id, channel);
      });
    case Event.GuildDelete:
      return data.unavailable ? undefined : erase(() => eraseServer(data.id));
    // An erasure reads through the store, so it is spared where the bot was never used.
    case Event.ChannelDelete:
      return erase(async () => registry.channelsOf(data.guild_id) && eraseChannel(data.guild_id, data.id));
    case Event.ThreadDelete:
      return erase(async () => {
        if (registry.channelsOf(data.guild_id)?.includes(data.parent_id)) await privacy.erasePlace({ thread: data.id });
      });
    default:
  }
}
