import { setImmediate as nextTurn } from "node:timers/promises";
import { type Backend, type Namespace, NAMESPACES, PAGE_SIZE } from "./backend.ts";

interface Row {
  key: string;
  value: string;
  expires: number | string | null;
}

/** Each namespace has its own SQL table: in a shared one, listing a small namespace would walk every key. */
export function sqlTable(namespace: Namespace): string {
  return `errand_${namespace}`;
}

/** What SQLite and PostgreSQL do alike. `query` takes `?` for a parameter. */
export function sqlOperations(
  adapters: Backend["adapters"],
  tableOf: (namespace: Namespace) => string,
  query: (sql: string, ...parameters: unknown[]) => Promise<unknown[]>,
): Pick<Backend, "adapters" | "scan" | "swap" | "tidy"> {
  return {
    adapters,
    // Until PostgreSQL has statistics, the filters in the adapter's iterator make it sort the whole table for each page.
    async *scan(namespace) {
      const page = `SELECT key, value, expires FROM ${tableOf(namespace)} WHERE key > ? ORDER BY key LIMIT ${PAGE_SIZE}`;
      let rows: Row[] = [];
      do {
        rows = (await query(page, rows.at(-1)?.key ?? "")) as Row[];
        const live = rows.filter(({ expires }) => expires === null || Number(expires) > Date.now());
        yield live.map(({ key, value }) => [key, value]);
      } while (rows.length === PAGE_SIZE);
    },
    async swap(namespace, key, before, after) {
      await query(`UPDATE ${tableOf(namespace)} SET value = ? WHERE key = ? AND value = ?`, after, key, before);
    },
    // The adapters' own sweep is one statement, which a large backlog would make stall or time out.
    async tidy() {
      const now = Date.now();
      for (const table of NAMESPACES.map(tableOf)) {
        const page = `SELECT key FROM ${table} WHERE expires <= ? ORDER BY expires LIMIT ${PAGE_SIZE}`;
        // The outer test spares a record that another process renews while this statement runs.
        const sweep = `DELETE FROM ${table} WHERE key IN (${page}) AND expires + 0 <= ? RETURNING key`;
        while ((await query(sweep, now, now)).length === PAGE_SIZE) await nextTurn();
      }
    },
  };
}
