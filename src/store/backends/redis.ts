import KeyvRedis, { createClient, type RedisClientType } from "@keyv/redis";
import { type Backend, DEADLINE_MS, PAGE_SIZE, perNamespace } from "./backend.ts";

const SWAP = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL') end";

export async function connect(url: string): Promise<Backend> {
  // Nothing is queued or retried in the background: a call connects if it must, or fails at once.
  const client: RedisClientType = createClient({ url, socket: { reconnectStrategy: false } });
  client.setMaxListeners(0);
  const adapters = perNamespace(
    (namespace) => new KeyvRedis<string>(client, { namespace: `errand:${namespace}`, throwOnErrors: true }),
  );
  // A lost connection fails the calls that it concerns. Passed on to Keyv as an event too, it would end the process.
  client.removeAllListeners("error").on("error", () => {});

  function disconnect(): void {
    if (client.isOpen) client.destroy();
  }

  const waiting = new Set<(error: Error) => void>();

  /** Replies come in order, so one that is overdue holds up all the others. */
  function giveUp(): void {
    for (const reject of waiting) reject(new Error(`no answer within ${DEADLINE_MS / 1000} seconds`));
    disconnect();
  }

  async function limit<T>(call: Promise<T>): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const timer = setTimeout(giveUp, DEADLINE_MS);
    waiting.add(reject);
    // The adapter wraps a failure to connect in a message about its own options.
    call.then(resolve, (error: Error) => reject(error.cause ?? error));
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      waiting.delete(reject);
    }
  }

  const ready = (): Promise<unknown> => limit(adapters.meta.getClient());
  await ready();

  return {
    adapters,
    limit,
    // The adapter's iterator repeats keys, loads a thousand values at once and has no place for a deadline.
    async *scan(namespace) {
      const adapter = adapters[namespace];
      const prefix = adapter.createKeyPrefix("", adapter.namespace);
      const seen = new Set<string>();
      let cursor = "0";
      do {
        await ready();
        const found = await limit(client.scan(cursor, { MATCH: `${prefix}*`, COUNT: 1000 }));
        cursor = found.cursor;
        const keys = found.keys.map((key) => key.slice(prefix.length)).filter((key) => !seen.has(key) && seen.add(key));
        while (keys.length > 0) {
          const page = keys.splice(0, PAGE_SIZE);
          const texts = await limit(adapter.getMany<string>(page));
          yield page.map((key, index) => [key, texts[index] as string | undefined]);
        }
      } while (cursor !== "0");
    },
    async swap(namespace, key, before, after) {
      const adapter = adapters[namespace];
      const keys = [adapter.createKeyPrefix(key, adapter.namespace)];
      await ready();
      await limit(client.eval(SWAP, { keys, arguments: [before, after] }));
    },
    // Redis removes expired keys by itself.
    tidy: async () => {},
    close: async () => disconnect(),
  };
}
