import { PAGE_SIZE } from "./backends/backend.ts";
import { Connection } from "./connection.ts";
import { assertUsable, clearMark, encryptStore, hasMark, setMark } from "./marks.ts";
import type { StoredRecord } from "./record.ts";
import type { StoreSettings } from "./settings.ts";
import { StoreError, type TableName, TABLES } from "./table.ts";

/**
 * Copies every record, with its format version and expiry, into an empty store, and counts them by table.
 * The source is only read. A copy that was cut short can be run again, and its target does not open until then.
 */
export async function copyStore(from: StoreSettings, to: StoreSettings): Promise<Record<TableName, number>> {
  const source = await Connection.open(from);
  let target: Connection | undefined;
  try {
    await assertUsable(source);
    target = await Connection.open(to);
    await makeRoom(target);
    if (to.encryptionKey !== undefined) await encryptStore(target);
    await setMark(target, "copying");
    const counts = {} as Record<TableName, number>;
    for (const table of TABLES) counts[table] = await copyTable(source, target, table);
    await clearMark(target, "copying");
    return counts;
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}

/** Clears what an unfinished copy left, and refuses any other data. */
async function makeRoom(target: Connection): Promise<void> {
  await hasMark(target, "key");
  const unfinished = await hasMark(target, "copying");
  for (const table of TABLES) {
    for await (const [key] of target.records(table)) {
      if (!unfinished) {
        throw new StoreError(`The target (${target.location.label}) already holds data. Copy into an empty store.`);
      }
      await target.delete(table, key);
    }
  }
}

async function copyTable(source: Connection, target: Connection, table: TableName): Promise<number> {
  const page: { key: string; value: StoredRecord }[] = [];
  let count = 0;
  for await (const [key, record] of source.records(table)) {
    if (record instanceof StoreError) throw record;
    count++;
    if (page.push({ key, value: record }) === PAGE_SIZE) await target.write(table, page.splice(0));
  }
  if (page.length > 0) await target.write(table, page);
  return count;
}
