import { KeyvPostgres, type KeyvPostgresOptions } from "@keyv/postgres";
import type { KeyvStorageAdapter } from "keyv";
import { Pool } from "pg";
import { type Backend, DEADLINE_MS, type Namespace, NAMESPACES, perNamespace } from "./backend.ts";
import { sqlOperations, sqlTable } from "./sql.ts";

type Query = (sql: string, parameters?: unknown[]) => Promise<unknown[]>;

const Adapter = KeyvPostgres as new (options: KeyvPostgresOptions) => KeyvStorageAdapter;

export async function connect(url: string): Promise<Backend> {
  const pool = new Pool({
    connectionString: url,
    application_name: "errand",
    max: 4,
    keepAlive: true,
    allowExitOnIdle: true,
    connectionTimeoutMillis: DEADLINE_MS,
    query_timeout: DEADLINE_MS,
    // The server gives up first, so that a write reported as failed does not land once a lock is lifted.
    statement_timeout: DEADLINE_MS - 1000,
  });
  // The pool replaces an idle connection that breaks, but ends the process if nobody listens.
  pool.on("error", () => {});
  const query: Query = async (sql, parameters) => (await pool.query(sql, parameters)).rows;

  // Left alone, the adapter hides its pool and alters its table at every start, which waits behind any backup.
  const schema: string[] = [];
  class PooledAdapter extends Adapter {
    async init(...statements: string[]): Promise<Query> {
      schema.push(...statements);
      return query;
    }
  }
  const adapters = perNamespace((namespace) => new PooledAdapter({ table: sqlTable(namespace), keyLength: 512 }));

  try {
    const tables = NAMESPACES.map(tableOf);
    const missing = await query("SELECT 1 FROM unnest($1::text[]) name WHERE to_regclass(name) IS NULL", [tables]);
    // One transaction, and one process at a time.
    if (missing.length > 0) await query(["SELECT pg_advisory_xact_lock(hashtext('errand'))", ...schema].join(";"));
  } catch (error) {
    await pool.end();
    throw error;
  }
  return {
    ...sqlOperations(adapters, tableOf, (sql, ...parameters) => query(numberParameters(sql), parameters)),
    close: () => pool.end(),
  };
}

/** The adapter uses the public schema, whatever the search path. */
function tableOf(namespace: Namespace): string {
  return `public.${sqlTable(namespace)}`;
}

function numberParameters(sql: string): string {
  let count = 0;
  return sql.replaceAll("?", () => `$${++count}`);
}
