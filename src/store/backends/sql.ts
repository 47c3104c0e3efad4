import { setImmediate as nextTurn } from "node:timers/promises";
import { type Backend, type Namespace, NAMESPACES, PAGE_SIZE } from "./backend.ts";

interface Row {
  key: string;
  value: string;
  expires: number | string | null;
}

const END_OF_TIME: Row = { key: "", value: "", expires: Number.MAX_SAFE_INTEGER };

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
    async *scan(namespace, horizon) {
      const select = `SELECT key, value, expires FROM ${tableOf(namespace)}`;
      const byKey = (last?: Row): Promise<unknown[]> =>
        query(`${select} WHERE key > ? ORDER BY key LIMIT ${PAGE_SIZE}`, last?.key ?? "");
      const latestFirst = ({ key, expires } = END_OF_TIME): Promise<unknown[]> =>
        query(
          `${select} WHERE expires <= ? AND (expires < ? OR key < ?) ORDER BY expires DESC, key DESC LIMIT ${PAGE_SIZE}`,
          expires,
          expires,
          key,
        );
      let rows: Row[] = [];
      do {
        rows = (await (horizon ? latestFirst : byKey)(rows.at(-1))) as Row[];
        const live = rows.filter(({ expires }) => expires === null || Number(expires) > Date.now());
        yield live.map(({ key, value }) => [key, value]);
      } while (rows.length === PAGE_SIZE && !(horizon && Number(rows.at(-1)!.expires) < horizon()));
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
