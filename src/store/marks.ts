import type { Connection } from "./connection.ts";
import type { StoredRecord } from "./record.ts";
import { StoreError, TABLES } from "./table.ts";

/**
 * What a store notes about itself:
 * - `key`: it has an encryption key. Only that key can read this mark.
 * - `encrypted`: no value is left from before the key.
 * - `copying`: a copy into it has begun and not ended.
 */
type Mark = "key" | "encrypted" | "copying";

const PRESENT: StoredRecord = { value: { version: 1, json: "true" } };

export async function hasMark(connection: Connection, mark: Mark): Promise<boolean> {
  const [record] = await connection.read("meta", [mark]);
  if (!(record instanceof StoreError)) return record !== undefined;
  throw new StoreError(
    `The store (${connection.location.label}) cannot be used: ${record.message}. ` +
      "Set STORE_ENCRYPTION_KEY to the key that it was written with. Nothing was changed.",
  );
}

export function setMark(connection: Connection, mark: Mark): Promise<void> {
  return connection.write("meta", [{ key: mark, value: PRESENT }]);
}

export function clearMark(connection: Connection, mark: Mark): Promise<void> {
  return connection.delete("meta", mark);
}

/** Throws, having changed nothing, if the key is wrong or missing or the store is half a copy. */
export async function assertUsable(connection: Connection): Promise<void> {
  await hasMark(connection, "key");
  if (await hasMark(connection, "copying")) {
    throw new StoreError(
      `The store (${connection.location.label}) holds an unfinished copy. Run \`errand copy-store\` again.`,
    );
  }
}

/** The key is marked first and the end last, so after a crash only the same key opens the store, and carries on. */
export async function encryptStore(connection: Connection): Promise<void> {
  if (await hasMark(connection, "encrypted")) return;
  await setMark(connection, "key");
  for (const table of TABLES) await connection.encryptInPlace(table);
  await connection.tidy();
  await setMark(connection, "encrypted");
}
