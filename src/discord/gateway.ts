import { setTimeout as sleep } from "node:timers/promises";
import { SimpleIdentifyThrottler, WebSocketManager, WebSocketShardEvents as ShardEvent } from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes as Close,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  GatewayIntentBits as Intent,
} from "discord-api-types/v10";
import type { Log } from "../agent/log.ts";
import { MINUTE } from "../conversation/time.ts";
import { type Api, BAD_TOKEN, DiscordError, persist } from "./api.ts";
import type { DiscordSettings } from "./settings.ts";

/** Logins that are never used: at none, Discord resets the token. */
const SPARE_LOGINS = 10;
/** More than two of Discord's heartbeats. */
const SILENCE_MS = 100_000;

const FATAL: Record<number, string> = {
  [Close.AuthenticationFailed]: BAD_TOKEN,
  [Close.InvalidShard]: "Discord refused the shard. Check SHARD_IDS and SHARD_COUNT.",
  [Close.ShardingRequired]: "A shard has more than 2,500 servers. Raise SHARD_COUNT, or unset it.",
  [Close.InvalidAPIVersion]: "Discord no longer takes this version of its API. Update Errand.",
  [Close.InvalidIntents]: "Discord does not know an intent that Errand asked for. Update Errand.",
  [Close.DisallowedIntents]:
    "The Message Content intent is not allowed any more. Start Errand again to run without it, or enable it in the Developer Portal.",
};

export interface GatewayOptions {
  settings: DiscordSettings;
  api: Api;
  log: Log;
  /** Ends every wait. */
  signal: AbortSignal;
  onFatal: (error: Error) => void;
}

export interface Listener {
  event(payload: GatewayDispatchPayload, shard: number, shardCount: number): void;
  /** All that Discord sent this shard until now has arrived. */
  heard(shard: number): void;
}

/** This process's shards. The library reconnects and resumes them; its events come through as plain data. */
export class Gateway {
  readonly #options: GatewayOptions;
  /** By connected shard: when Discord was last heard from. */
  readonly #live = new Map<number, number>();
  #manager: WebSocketManager | undefined;
  #shardIds: number[] = [];
  #problem: string | undefined = "Not connected yet.";

  constructor(options: GatewayOptions) {
    this.#options = options;
  }

  /** Resolves when the first shard is in, since Discord lets the others in only one every five seconds. */
  async connect(readsContent: boolean, listener: Listener): Promise<void> {
    const { settings, api, log, signal } = this.#options;
    const intents = Intent.Guilds | Intent.GuildMessages | Intent.DirectMessages;
    const manager = (this.#manager = new WebSocketManager({
      token: settings.token,
      rest: api.rest,
      intents: readsContent ? intents | Intent.MessageContent : intents,
      shardIds: settings.shardIds ?? null,
      shardCount: settings.shardCount ?? null,
      buildIdentifyThrottler: () => ({ waitForIdentify }),
    }));

    const { shards, session_start_limit: limit } = await this.#untilLoginsAllow(manager, signal);
    const shardCount = settings.shardCount ?? shards;
    this.#shardIds = await manager.getShardIds();
    const throttler = new SimpleIdentifyThrottler(limit.max_concurrency);
    const counted = new Set(this.#shardIds);
    const waitForIdentify = async (shard: number, closed: AbortSignal): Promise<void> => {
      if (!counted.delete(shard)) await this.#untilLoginsAllow(manager, closed);
      await throttler.waitForIdentify(shard, closed);
    };

    const connected = Promise.withResolvers<void>();
    const hear = (shard: number): void => {
      if (!this.#live.has(shard)) return;
      this.#live.set(shard, Date.now());
      listener.heard(shard);
    };
    manager.on(ShardEvent.Dispatch, ({ data, shardId }) => {
      if (signal.aborted) return;
      if (data.t === Event.Ready || data.t === Event.Resumed) {
        this.#live.set(shardId, Date.now());
        this.#problem = undefined;
        connected.resolve();
      }
      listener.event(data, shardId, shardCount);
      hear(shardId);
    });
    manager.on(ShardEvent.HeartbeatComplete, ({ shardId }) => hear(shardId));
    manager.on(ShardEvent.Error, ({ error, shardId }) => log.warn({ err: error, shard: shardId }, "A shard failed."));
    manager.on(ShardEvent.Closed, ({ code, shardId }) => this.#closed(shardId, code));

    signal.throwIfAborted();
    signal.addEventListener("abort", () => connected.reject(signal.reason));
    // It rejects at a shard's first error. The shard then tries again by itself, or closes with a fatal code.
    manager.connect().catch((err: unknown) => log.debug({ err }, "A shard did not connect at its first try."));
    await connected.promise;
  }

  health(): { ok: boolean; problem?: string } {
    const down = this.#shardIds.filter((shard) => Date.now() - (this.#live.get(shard) ?? 0) > SILENCE_MS);
    const problem = this.#problem ?? (down.length > 0 ? `Not connected to Discord: shard ${down.join(", ")}.` : "");
    return problem ? { ok: false, problem } : { ok: true };
  }

  async close(): Promise<void> {
    this.#problem = "Stopped.";
    // A dead connection never answers the goodbye.
    await Promise.race([this.#manager?.destroy(), sleep(1000, undefined, { ref: false })]);
  }

  #closed(shard: number, code: number): void {
    const { log, signal, onFatal } = this.#options;
    const wasLive = this.#live.delete(shard);
    if (signal.aborted) return;
    if (FATAL[code]) onFatal(new Error(`Discord closed the connection with code ${code}. ${FATAL[code]}`));
    else if (wasLive) log.info({ shard, code }, "The connection to Discord was lost, and is being made again.");
  }

  /** Waits until each shard can log in with some logins to spare, so that a crash loop cannot use them up. */
  async #untilLoginsAllow(manager: WebSocketManager, signal: AbortSignal): Promise<APIGatewayBotInfo> {
    const { settings, log } = this.#options;
    const fetchLimit = (): Promise<APIGatewayBotInfo> =>
      manager.fetchGatewayInformation(true).catch((error: unknown) => Promise.reject(new DiscordError(error)));
    const onFailure = (err: unknown): void => log.warn({ err }, "Discord is not answering. Trying again.");
    for (;;) {
      const info = await persist(fetchLimit, { patienceMs: Infinity, signal, onFailure }).catch((error: unknown) => {
        if (!signal.aborted) this.#options.onFatal(error as Error);
        throw error;
      });
      const { remaining, reset_after: resetMs } = info.session_start_limit;
      if (remaining - (settings.shardIds?.length ?? settings.shardCount ?? info.shards) >= SPARE_LOGINS) return info;
      const until = new Date(Date.now() + resetMs).toISOString();
      this.#problem = `Only ${remaining} of Discord's daily logins are left, and using them up would reset the token. Waiting until ${until}.`;
      log.warn({ remaining }, this.#problem);
      await sleep(Math.min(Math.max(resetMs, 1000), 10 * MINUTE), undefined, { signal });
    }
  }
}
