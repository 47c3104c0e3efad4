import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { storeFailure } from "./backends/backend.ts";
import { createPrivately, isLocked, openDatabase, whenUnlocked } from "./backends/sqlite-file.ts";
import { IN_MEMORY, locate } from "./location.ts";
import { StoreError } from "./table.ts";

// An open transaction on an empty SQLite file is a lock that the operating system drops when the process dies.
const EXCLUSIVE = "BEGIN EXCLUSIVE";
const SHARED = "BEGIN; SELECT 1 FROM sqlite_schema";

/** Keeps the locks from the garbage collector, which would release them. */
const held = new Set<DatabaseSync[]>();

/**
 * Claims shards of an SQLite store for this process, until it ends or calls the function returned.
 * Throws if another process has one of them, or divides the shards differently. Other backends need no claim.
 */
export async function claimShards(url: string, shardIds: number[] | "all", shardCount?: number): Promise<() => void> {
  const location = locate(url);
  if (location.kind !== "sqlite" || location.path === IN_MEMORY) return () => {};

  const locks: DatabaseSync[] = [];
  const release = (): void => {
    held.delete(locks);
    for (const database of locks.splice(0)) database.close();
  };
  const refusal = (conflict: string, mend: string): StoreError =>
    new StoreError(`Another Errand process is using this store (${location.label}) ${conflict}. Stop it, or ${mend}.`);

  let turn: DatabaseSync | undefined;
  try {
    createPrivately(location.path);
    const folder = `${realpathSync(location.path)}.locks`;
    turn = await whenUnlocked(() => lock(join(folder, "turn"), EXCLUSIVE));

    const layout = shardIds === "all" ? "count-all" : `count-${shardCount ?? "auto"}`;
    for (const other of readdirSync(folder).filter((name) => name.startsWith("count-") && name !== layout)) {
      const probe = tryLock(join(folder, other));
      if (!probe) throw refusal(describe(other), "give both the same SHARD_COUNT and different SHARD_IDS");
      probe.close();
    }
    locks.push(lock(join(folder, layout), SHARED));

    for (const shard of shardIds === "all" ? ["all"] : new Set(shardIds)) {
      const claim = tryLock(join(folder, `shard-${shard}`));
      const conflict = shard === "all" ? describe(layout) : `for shard ${shard}`;
      if (!claim) throw refusal(conflict, "give this one its own STORE_URL or SHARD_IDS");
      locks.push(claim);
    }
  } catch (error) {
    release();
    throw storeFailure(location, "lock", error);
  } finally {
    turn?.close();
  }
  held.add(locks);
  return release;
}

function describe(layout: string): string {
  return layout === "count-all" ? "for all shards" : `with a shard count of ${layout.slice("count-".length)}`;
}

function lock(path: string, transaction: string): DatabaseSync {
  const database = openDatabase(path);
  try {
    database.exec(`PRAGMA journal_mode = MEMORY; ${transaction}`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

function tryLock(path: string): DatabaseSync | undefined {
  try {
    return lock(path, EXCLUSIVE);
  } catch (error) {
    if (isLocked(error)) return undefined;
    throw error;
  }
}
