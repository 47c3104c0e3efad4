import {
  Client,
  type ClientOptions,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  type GatewayMessageCreateDispatchData,
  GatewayIntentBits as Intent,
  Options,
} from "discord.js";
import { restOptions } from "./api.ts";
import type { Application } from "./application.ts";
import type { DiscordSettings } from "./settings.ts";

const SWEEP_SECONDS = 60;
const INTENTS = [Intent.Guilds, Intent.GuildMessages, Intent.DirectMessages];

/** A private part of the library's `WebSocketManager`. */
interface PacketHandler {
  handlePacket(packet?: GatewayDispatchPayload, shard?: unknown): boolean;
}

export interface ClientParts {
  settings: DiscordSettings;
  application: Application;
  /** Whether a member is worth a place in the cache. */
  keepsMember: (server: string, user: string) => boolean;
  /** Whether a message tells of its author what the cache should know and does not. */
  bringsMember: (message: GatewayMessageCreateDispatchData) => boolean;
  ws: ClientOptions["ws"];
  /** Aborts when the bot stops. */
  signal: AbortSignal;
}

/**
 * The process's one discord.js client. It caches servers, roles, channels, active threads and a few members, and nothing
 * else. Without partials, it caches no DM channel either.
 */
export class BotClient extends Client {
  readonly #signal: AbortSignal;

  constructor({ settings, application, keepsMember, bringsMember, ws, signal }: ClientParts) {
    const { shardIds, shardCount } = settings;
    super({
      intents: application.readsContent ? [...INTENTS, Intent.MessageContent] : INTENTS,
      // Left at their defaults, both would be read from the environment. "auto" replaces the count at login.
      shards: shardIds ?? (shardCount ? Array.from({ length: shardCount }, (_, shard) => shard) : "auto"),
      shardCount: shardCount ?? Number.MAX_SAFE_INTEGER,
      allowedMentions: { parse: [] },
      rest: restOptions(settings),
      ws,
      makeCache: Options.cacheWithLimits({
        AutoModerationRuleManager: 0,
        EntitlementManager: 0,
        GuildEmojiManager: 0,
        GuildMemberManager: {
          maxSize: 0,
          keepOverLimit: ({ id, guild }) => id === application.botId || keepsMember(guild.id, id),
        },
        GuildScheduledEventManager: 0,
        GuildStickerManager: 0,
        MessageManager: 0,
        PresenceManager: 0,
        StageInstanceManager: 0,
        ThreadMemberManager: 0,
        UserManager: 0,
        VoiceStateManager: 0,
      }),
      sweepers: {
        threads: {
          interval: SWEEP_SECONDS,
          // One that was archived between two sessions is only missing from its server's new list.
          filter: () => (thread) => thread.archived === true || !thread.guild.channels.cache.has(thread.id),
        },
      },
    });
    this.rest.setToken(settings.token);
    this.#signal = signal;

    // The library would build and throw away several objects for every message in every channel.
    const manager = this.ws as unknown as PacketHandler;
    const handle = manager.handlePacket.bind(manager);
    manager.handlePacket = (packet, shard) =>
      (packet?.t === Event.MessageCreate && !bringsMember(packet.d)) || handle(packet, shard);
  }

  /** A failed `login` calls it too, which would leave no client to try again with. */
  override async destroy(): Promise<void> {
    if (this.#signal.aborted) await super.destroy();
  }
}
