import type { SQLInputValue, StatementSync } from "node:sqlite";
import { KeyvSqlite, type SqliteDriver } from "@keyv/sqlite";
import { LRUCache } from "lru-cache";
import { type Backend, perNamespace } from "./backend.ts";
import { sqlOperations, sqlTable } from "./sql.ts";
import { openDatabase, whenUnlocked } from "./sqlite-file.ts";

// With WAL and NORMAL, a commit reaches the operating system before it returns, and only checkpoints wait for the disk.
const PRAGMAS =
  "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA secure_delete = ON";

export async function connect(path: string): Promise<Backend> {
  const database = openDatabase(path);
  const statements = new LRUCache<string, StatementSync>({ max: 256, memoMethod: (sql) => database.prepare(sql) });
  const query = (sql: string, ...parameters: unknown[]): Promise<unknown[]> =>
    whenUnlocked(() => statements.memo(sql).all(...(parameters as SQLInputValue[])));
  // Keyv's stock driver opens a connection for each adapter and compiles each statement anew.
  const driver: SqliteDriver = { name: "custom", connect: async () => ({ query, close: async () => {} }) };

  try {
    await whenUnlocked(() => database.exec(PRAGMAS));
    const adapters = perNamespace((namespace) => new KeyvSqlite({ driver, table: sqlTable(namespace) }));
    await Promise.all(Object.values(adapters).map((adapter) => adapter.ready));
    const operations = sqlOperations(adapters, sqlTable, query);
    return {
      ...operations,
      async tidy() {
        await operations.tidy();
        // The log holds old copies of deleted records until it is emptied.
        await query("PRAGMA wal_checkpoint(TRUNCATE)");
      },
      close: async () => database.close(),
    };
  } catch (error) {
    database.close();
    throw error;
  }
}
