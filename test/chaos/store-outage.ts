import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** Holds the write lock of a bot's SQLite store, as a backup or another program might. */
export function lockStore(dir: string, ms: number): void {
  const database = new DatabaseSync(join(dir, "data/errand.sqlite"), { timeout: 50 });
  try {
    database.exec("BEGIN IMMEDIATE");
    setTimeout(() => database.close(), ms);
  } catch {
    // It is locked already, by an outage that has not ended.
    database.close();
  }
}
