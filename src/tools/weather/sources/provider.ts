import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { Agent, request } from "undici";
import { z } from "zod";
import { unlessAborted } from "../../../agent/abort.ts";
import { redactor } from "../../../agent/secrets.ts";
import { ProviderError, WeatherError } from "../data.ts";

/** Open-Meteo refuses an address that has more than about five requests open. */
const MOST_OPEN = 4;
const MOST_WAITING = 500;
const RETRY_AFTER_MS = 300;
const CACHE_CHARACTERS = 2_000_000;

const dispatcher = new Agent({ maxResponseSize: CACHE_CHARACTERS });

const complaintSchema = z.object({ reason: z.string().optional(), message: z.string().optional() });

export interface Lookup<Value> {
  origin: string;
  path: string;
  query: Record<string, string | number>;
  /** A reply is kept until the clock next reaches a multiple of this, which is when the provider's data moves on. */
  periodMs: number;
  /** Its result is what is cached, so callers must not change it. */
  read: (json: unknown) => Value;
}

interface Reply {
  status: number;
  text: string;
}

/** Reads JSON from one provider, sparingly: replies are cached, equal requests shared, and few are open at once. */
export class Provider {
  readonly #name: string;
  readonly #key: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #queue = new PQueue({ concurrency: MOST_OPEN });
  readonly #inFlight = new Map<string, Promise<unknown>>();
  readonly #cache = new LRUCache<string, { value: unknown; until: number }>({ max: 2000, maxSize: CACHE_CHARACTERS });

  /** `key` is the query parameter that signs each request. */
  constructor(name: string, key: Record<string, string>, timeoutMs = 8000) {
    this.#name = name;
    this.#key = key;
    this.#timeoutMs = timeoutMs;
  }

  /** `signal` ends this caller's wait. The request goes on, for those who share it. */
  async get<Value>(lookup: Lookup<Value>, signal?: AbortSignal): Promise<Value> {
    signal?.throwIfAborted();
    const id = lookup.path + JSON.stringify(lookup.query);
    const cached = this.#cache.get(id);
    if (cached && Date.now() < cached.until) return cached.value as Value;

    let shared = this.#inFlight.get(id);
    if (!shared) {
      shared = this.#load(id, lookup).finally(() => this.#inFlight.delete(id));
      this.#inFlight.set(id, shared);
    }
    return (await (signal ? unlessAborted(shared, signal) : shared)) as Value;
  }

  async #load<Value>(id: string, { origin, path, query, periodMs, read }: Lookup<Value>): Promise<Value> {
    const until = (Math.floor(Date.now() / periodMs) + 1) * periodMs;
    const url = origin.replace(/\/+$/, "") + path;
    const deadline = AbortSignal.timeout(this.#timeoutMs);
    let reply = await this.#send(url, query, deadline);
    if (reply.status >= 500 || (reply.status === 429 && /concurrent/i.test(reply.text))) {
      await sleep(RETRY_AFTER_MS);
      reply = await this.#send(url, query, deadline);
    }
    if (reply.status !== 200) throw this.#refusal(reply);
    try {
      const value = read(JSON.parse(reply.text));
      this.#cache.set(id, { value, until }, { size: reply.text.length });
      return value;
    } catch (error) {
      throw error instanceof WeatherError ? error : this.#failure("sent a reply that cannot be read");
    }
  }

  async #send(url: string, query: Lookup<unknown>["query"], signal: AbortSignal): Promise<Reply> {
    if (this.#queue.size >= MOST_WAITING) throw this.#failure("has too many look-ups waiting; try again shortly");
    const send = async (): Promise<Reply> => {
      const { statusCode, body } = await request(url, { query: { ...query, ...this.#key }, dispatcher, signal });
      return { status: statusCode, text: await body.text() };
    };
    try {
      return await this.#queue.add(send, { signal });
    } catch (error) {
      // Only the code is passed on: the error itself may hold the address, and so the key.
      const { code } = error as NodeJS.ErrnoException;
      throw this.#failure(signal.aborted ? "did not answer in time" : `cannot be reached${code ? ` (${code})` : ""}`);
    }
  }

  #refusal({ status, text }: Reply): WeatherError {
    const reason = reasonIn(text);
    if (status === 401 || status === 403 || /api ?key/i.test(reason)) return this.#failure("refused the bot's API key");
    if (status === 429) return this.#failure("is limiting the bot's requests; try again later");
    const clean = redactor(Object.values(this.#key))(reason).slice(0, 200).replace(/\.$/, "");
    return this.#failure(`answered HTTP ${status}${clean && ` (${clean})`}`);
  }

  #failure(what: string): ProviderError {
    return new ProviderError(`No weather data: ${this.#name} ${what}.`);
  }
}

function reasonIn(text: string): string {
  try {
    const { reason, message } = complaintSchema.parse(JSON.parse(text));
    return reason ?? message ?? "";
  } catch {
    return "";
  }
}
