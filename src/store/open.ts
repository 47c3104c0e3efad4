import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { DEADLINE_MS, perNamespace } from "./backends/backend.ts";
import { Connection } from "./connection.ts";
import { assertUsable, clearMark, encryptStore } from "./marks.ts";
import type { StoreSettings } from "./settings.ts";
import { type Store, StoreError, type Table, type TableSpec } from "./table.ts";
import { TableState, TypedTable } from "./typed-table.ts";

const UPKEEP_INTERVAL_MS = 60_000;

/** Opens a store, creating it if need be. Given a key for the first time, it encrypts what the store holds. */
export async function openStore(settings: StoreSettings): Promise<Store> {
  const connection = await Connection.open(settings);
  const hasKey = settings.encryptionKey !== undefined;
  try {
    await assertUsable(connection);
    if (hasKey) await encryptStore(connection);
  } catch (error) {
    await connection.close();
    throw error;
  }

  const states = perNamespace(() => new TableState());
  const tables = new WeakMap<object, unknown>();

  /** If another process has added a key meanwhile, its next start must encrypt what this one wrote. */
  async function flagPlainWrites(): Promise<void> {
    if (!hasKey) await clearMark(connection, "encrypted");
  }

  const upkeep = setInterval(() => {
    // A failure here shows in every other call too, and the next round tries again.
    void Promise.allSettled([connection.tidy(), flagPlainWrites()]);
  }, UPKEEP_INTERVAL_MS).unref();

  return {
    table<T>(spec: TableSpec<T>): Table<T> {
      if (!tables.has(spec)) tables.set(spec, new TypedTable(connection, spec, states[spec.name]));
      return tables.get(spec) as Table<T>;
    },

    async check() {
      await assertUsable(connection);
      const key = `check:${randomUUID()}`;
      const value = { version: 1, json: JSON.stringify(key) };
      await connection.write("meta", [{ key, value: { value, expires: Date.now() + UPKEEP_INTERVAL_MS } }]);
      const [record] = await connection.read("meta", [key]);
      if (record instanceof StoreError || record?.value.json !== value.json) {
        throw new StoreError(`The store (${connection.location.label}) took a write and did not give it back.`);
      }
      await connection.delete("meta", key);
    },

    async close() {
      clearInterval(upkeep);
      const finished = Promise.all(Object.values(states).map(({ queue }) => queue.idle())).then(flagPlainWrites);
      // A store that is down or hung must not hold up a shutdown.
      const patience = new AbortController();
      await Promise.race([finished, sleep(DEADLINE_MS / 2, undefined, patience)]).catch(() => {});
      patience.abort();
      await connection.close();
    },
  };
}
