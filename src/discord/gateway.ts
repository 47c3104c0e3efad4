import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIInteraction,
  type Client,
  GatewayCloseCodes as Close,
  DiscordjsErrorCodes,
  GatewayDispatchEvents as Event,
  Events,
  type GatewayDispatchPayload,
  type IIdentifyThrottler,
  type Interaction,
  SimpleIdentifyThrottler,
  SimpleShardingStrategy,
  Status,
} from "discord.js";
import type { Log } from "../agent/log.ts";
import { MINUTE } from "../agent/durations.ts";
import { BAD_TOKEN, DiscordError, persist } from "./api.ts";
import { BotClient, type ClientParts } from "./client.ts";

/** Logins that are never used: at none, Discord resets the token. */
const SPARE_LOGINS = 10;
/** More than two of Discord's heartbeats. */
const SILENCE_MS = 100_000;
const HEARTBEAT_CHECK_MS = 5000;

const FATAL: Record<number, string> = {
  [Close.AuthenticationFailed]: BAD_TOKEN,
  [Close.InvalidShard]: "Discord refused the shard. Check SHARD_IDS and SHARD_COUNT.",
  [Close.ShardingRequired]: "A shard has more than 2,500 servers. Raise SHARD_COUNT, or unset it.",
  [Close.InvalidAPIVersion]: "Discord no longer takes this version of its API. Update Errand.",
  [Close.InvalidIntents]: "Discord does not know an intent that Errand asked for. Update Errand.",
  [Close.DisallowedIntents]:
    "The Message Content intent is not allowed any more. Start Errand again to run without it, or enable it in the Developer Portal.",
};

type Manager = ConstructorParameters<typeof SimpleShardingStrategy>[0];

export interface GatewayOptions extends Omit<ClientParts, "ws"> {
  log: Log;
  onFatal: (error: Error) => void;
}

export interface Listener {
  /** It comes before the client's caches take the event in. */
  event(payload: GatewayDispatchPayload, shard: number, shardCount: number): void;
  interaction(interaction: Interaction, data: APIInteraction): void;
  /** All that Discord sent this shard until that time has arrived. */
  heard(shard: number, at: number): void;
}

/** Logs the client in, within Discord's daily logins, and watches its shards. The library reconnects and resumes them. */
export class Gateway {
  readonly client: Client;
  readonly #options: GatewayOptions;
  /** By connected shard: when Discord was last heard from. */
  readonly #live = new Map<number, number>();
  readonly #identified = new Set<number>();
  #throttler: SimpleIdentifyThrottler | undefined;
  #heartbeats: NodeJS.Timeout | undefined;
  #problem: string | undefined = "Not connected yet.";

  constructor(options: GatewayOptions) {
    this.#options = options;
    const ws = {
      buildStrategy: (manager: Manager) => this.#strategy(manager),
      buildIdentifyThrottler: (manager: Manager): IIdentifyThrottler => ({
        waitForIdentify: (shard, closed) => this.#waitForIdentify(manager, shard, closed),
      }),
    };
    this.client = new BotClient({ ...options, ws });
  }

  /** Resolves when the first shard is in, since Discord lets the others in only one every five seconds. */
  async connect(listener: Listener): Promise<void> {
    const { client } = this;
    const { settings, log, signal } = this.#options;
    signal.throwIfAborted();
    const connected = Promise.withResolvers<void>();
    const hear = (shard: number, at: number): void => {
      if (at < (this.#live.get(shard) ?? Infinity)) return;
      this.#live.set(shard, at);
      listener.heard(shard, at);
    };
    let latest: GatewayDispatchPayload;
    client.on(Events.Raw, (payload: GatewayDispatchPayload, shard: number) => {
      latest = payload;
      if (signal.aborted) return;
      if (payload.t === Event.Ready || payload.t === Event.Resumed) {
        // Or else the client holds commands and changes of permissions back until every shard and server is in.
        client.ws.status = Status.Ready;
        this.#live.set(shard, 0);
        this.#problem = undefined;
        connected.resolve();
      }
      listener.event(payload, shard, client.options.shardCount!);
      hear(shard, Date.now());
    });
    // The client emits it straight after its raw event.
    client.on(Events.InteractionCreate, (interaction) => {
      if (!signal.aborted && latest.t === Event.InteractionCreate) listener.interaction(interaction, latest.d);
    });
    client.on(Events.ShardError, (err, shard) => log.warn({ err, shard }, "A shard failed."));
    client.on(Events.ShardReconnecting, (shard) => this.#closed(shard));
    client.on(Events.ShardDisconnect, ({ code }, shard) => this.#closed(shard, code));
    const hearHeartbeats = (): void => client.ws.shards.forEach((shard) => hear(shard.id, shard.lastPingTimestamp));
    this.#heartbeats = setInterval(hearHeartbeats, HEARTBEAT_CHECK_MS).unref();

    signal.addEventListener("abort", () => connected.reject(signal.reason));
    this.#throughOutage(() => client.login(settings.token), signal).catch(connected.reject);
    await connected.promise;
  }

  health(): { ok: boolean; problem?: string } {
    const shards = [...this.client.ws.shards.keys()];
    const down = shards.filter((shard) => Date.now() - (this.#live.get(shard) ?? 0) > SILENCE_MS);
    const problem = this.#problem ?? (down.length > 0 ? `Not connected to Discord: shard ${down.join(", ")}.` : "");
    return problem ? { ok: false, problem } : { ok: true };
  }

  async close(): Promise<void> {
    this.#problem = "Stopped.";
    clearInterval(this.#heartbeats);
    // A dead connection never answers the goodbye.
    await Promise.race([this.client.destroy(), sleep(1000, undefined, { ref: false })]);
  }

  #closed(shard: number, code = 0): void {
    const { log, signal, onFatal } = this.#options;
    const wasLive = this.#live.delete(shard);
    if (signal.aborted) return;
    if (FATAL[code]) onFatal(new Error(`Discord closed the connection with code ${code}. ${FATAL[code]}`));
    else if (wasLive) log.info({ shard }, "The connection to Discord was lost, and is being made again.");
  }

  #strategy(manager: Manager): SimpleShardingStrategy {
    const { log, signal } = this.#options;
    const untilLoginsAllow = (): Promise<void> => this.#untilLoginsAllow(manager, signal, false);
    return new (class extends SimpleShardingStrategy {
      override async spawn(shards: number[]): Promise<void> {
        await untilLoginsAllow();
        signal.throwIfAborted();
        await super.spawn(shards);
      }

      /** It rejects at a shard's first error. The shard then tries again by itself, or closes with a fatal code. */
      override connect(): Promise<void> {
        return super.connect().catch((err: unknown) => log.debug({ err }, "A shard did not connect at its first try."));
      }
    })(manager);
  }

  /** A shard's first login was allowed for when it was spawned. */
  async #waitForIdentify(manager: Manager, shard: number, closed: AbortSignal): Promise<void> {
    if (this.#identified.has(shard)) await this.#untilLoginsAllow(manager, closed, true);
    this.#identified.add(shard);
    await this.#throttler!.waitForIdentify(shard, closed);
  }

  /** Waits until each shard can log in with some logins to spare, so that a crash loop cannot use them up. */
  async #untilLoginsAllow(manager: Manager, signal: AbortSignal, isStale: boolean): Promise<void> {
    const { log } = this.#options;
    for (; ; isStale = true) {
      const info = await this.#throughOutage(() => manager.fetchGatewayInformation(isStale), signal);
      const { remaining, reset_after: resetMs, max_concurrency: concurrency } = info.session_start_limit;
      this.#throttler ??= new SimpleIdentifyThrottler(concurrency);
      if (remaining - this.client.ws.shards.size >= SPARE_LOGINS) return;
      const until = new Date(Date.now() + resetMs).toISOString();
      this.#problem = `Only ${remaining} of Discord's daily logins are left, and using them up would reset the token. Waiting until ${until}.`;
      log.warn({ remaining }, this.#problem);
      await sleep(Math.min(Math.max(resetMs, 1000), 10 * MINUTE), undefined, { signal });
    }
  }

  #throughOutage<T>(step: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const { log, onFatal } = this.#options;
    const attempt = (): Promise<T> =>
      step().catch((error: { code?: unknown }) => {
        signal.throwIfAborted();
        throw new DiscordError(error.code === DiscordjsErrorCodes.TokenInvalid ? { status: 401 } : error);
      });
    const onFailure = (err: unknown): void => {
      if (!signal.aborted) log.warn({ err }, "Discord is not answering. Trying again.");
    };
    return persist(attempt, { patienceMs: Infinity, signal, onFailure }).catch((error: unknown) => {
      if (!signal.aborted) onFatal(error as Error);
      throw error;
    });
  }
}
