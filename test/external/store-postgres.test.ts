import { Client } from "pg";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { copyStore, openStore } from "../../src/store/index.ts";
import { dump, KEY, notes, numbered, open } from "../store/helpers.ts";
import { storeSuite } from "../store/suite.ts";
import { startPostgres } from "./support/postgres.ts";
import { startRedis } from "./support/redis.ts";

const postgres = await startPostgres();
const { query } = postgres;
afterAll(() => postgres.stop());

async function holdLock(url, mode) {
  const client = new Client(url);
  await client.connect();
  await client.query(`BEGIN; LOCK errand_facts, errand_meta IN ${mode} MODE`);
  return () => client.end();
}

// Filling a real disk needs a mount of its own, so a trigger raises the server's error for it.
const FULL_DISK = `
  CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;
  CREATE TRIGGER full_disk BEFORE INSERT ON errand_facts EXECUTE FUNCTION full_disk();
  CREATE TRIGGER full_disk BEFORE INSERT ON errand_meta EXECUTE FUNCTION full_disk()`;

storeSuite({
  freshUrl: () => postgres.freshUrl(),
  texts: async (url, table) =>
    (await query(url, `SELECT value FROM errand_${table} ORDER BY key`)).map((row) => row.value),
  plant: (url, table, key, text) => query(url, `INSERT INTO errand_${table} (key, value) VALUES ($1, $2)`, [key, text]),
  expiry: async (url, table, key) =>
    Number((await query(url, `SELECT expires FROM errand_${table} WHERE key = $1`, [key]))[0].expires),
  faults: {
    async down() {
      await postgres.halt();
      return { mend: postgres.restart, message: /PostgreSQL at 127\.0\.0\.1.*ECONNREFUSED/, reads: "fail" };
    },
    async hung() {
      await postgres.pause();
      return { mend: postgres.resume, message: /timeout/, reads: "fail", mayLand: true };
    },
    locked: async (url) => ({ mend: await holdLock(url, "EXCLUSIVE"), message: /timeout/ }),
    async full(url) {
      await query(url, FULL_DISK);
      return { mend: () => query(url, "DROP FUNCTION full_disk CASCADE"), message: /No space left/ };
    },
  },
});

test("a wrong password is named, and not shown", async () => {
  const { message } = await openStore({ url: postgres.url.replace(postgres.password, "hunter2") }).catch((e) => e);
  expect(message).toMatch(/Could not open the store .*password authentication failed/);
  expect(message).not.toContain("hunter2");
});

test("a store opens while a backup holds its tables, and a burst takes at most four connections", async () => {
  const url = await postgres.freshUrl();
  await (await open(url)).close();
  onTestFinished(await holdLock(url, "ACCESS SHARE"));
  const table = (await open(url)).table(notes);
  await Promise.all(numbered(200).map(([key, text]) => table.set(key, text)));
  const ours = "application_name = 'errand' AND datname = current_database()";
  expect(await query(url, `SELECT 1 FROM pg_stat_activity WHERE ${ours}`)).toHaveLength(4);
});

test("a store is copied from PostgreSQL to Redis and back", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const urls = [await postgres.freshUrl(), redis.url, await postgres.freshUrl()];
  const [first, middle, last] = urls.map((url) => ({ url, encryptionKey: KEY }));
  await (await open(first.url, KEY)).table({ ...notes, ttlMs: 3_600_000 }).setMany(numbered(500));
  await copyStore(first, middle);
  expect(await copyStore(middle, last)).toMatchObject({ facts: 500 });
  expect(await dump(last.url, KEY)).toEqual(await dump(first.url, KEY));
});
