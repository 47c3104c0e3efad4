import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "../../src/store/backends/sqlite-file.ts";
import { openStore } from "../../src/store/index.ts";
import { inProcess, KEY, notes, numbered, open, sqliteUrl, tempFolder } from "./helpers.ts";
import { storeSuite } from "./suite.ts";

const databaseAt = (url) => openDatabase(url.slice("sqlite:".length));

function query(url, sql, ...parameters) {
  const database = databaseAt(url);
  try {
    return database.prepare(sql).all(...parameters);
  } finally {
    database.close();
  }
}

function lock(url) {
  const database = databaseAt(url);
  database.exec("BEGIN IMMEDIATE");
  return () => database.close();
}

storeSuite({
  freshUrl: async () => sqliteUrl(),
  texts: async (url, table) => query(url, `SELECT value FROM errand_${table} ORDER BY key`).map((row) => row.value),
  plant: async (url, table, key, text) =>
    query(url, `INSERT INTO errand_${table} (key, value) VALUES (?, ?)`, key, text),
  expiry: async (url, table, key) => query(url, `SELECT expires FROM errand_${table} WHERE key = ?`, key)[0].expires,
  faults: { locked: async (url) => ({ mend: lock(url), message: /SQLite at .*database is locked/ }) },
});

const mode = (...path) => (statSync(join(...path)).mode & 0o777).toString(8);
const onDisk = (folder) =>
  readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join("");

test("a write waits for another process's lock without blocking this one", async () => {
  const url = sqliteUrl();
  const table = (await open(url)).table(notes);
  const unlock = lock(url);
  const write = table.set("a", "late");
  await sleep(30);
  unlock();
  await write;
  expect(await table.get("a")).toBe("late");
});

test("a file that cannot grow gives an error, and keeps what it took", async () => {
  const url = sqliteUrl();
  const { ended } = inProcess(
    `const table = (await openStore({ url: "${url}" })).table({ ...notes, cacheBytes: 1e7 });
    let count = 0;
    try {
      for (; count < 1000; count++) await table.set("key " + count, "x".repeat(50_000));
    } catch ({ name, message }) {
      console.log(JSON.stringify({ count, name, message, failed: (await table.get("key " + count)) ?? null }));
    }`,
    { shell: "ulimit -f 4000" },
  );
  const { count, ...outcome } = JSON.parse((await ended).output);
  expect(outcome).toEqual({
    name: "StoreError",
    message: expect.stringMatching(/write to the store .*disk/),
    failed: null,
  });
  expect(count).toBeGreaterThan(0);
  const store = await open(url);
  await store.check();
  expect(await Array.fromAsync(store.table(notes).entries())).toHaveLength(count);
});

test("the data folder and its files are private, and other folders are left alone", async () => {
  const folder = tempFolder();
  chmodSync(folder, 0o755);
  mkdirSync(join(folder, "data"), { mode: 0o755 });
  writeFileSync(join(folder, "data/errand.sqlite"), "", { mode: 0o644 });
  const { ended } = inProcess(`
    process.chdir("${folder}");
    for (const url of ["sqlite://./data/errand.sqlite", "sqlite:here.sqlite", "sqlite://${folder}/new/a b.sqlite"]) {
      await (await openStore({ url })).check();
    }
    crash();`);
  expect((await ended).output).toBe("");
  expect([mode(folder), mode(folder, "data"), mode(folder, "new")]).toEqual(["755", "700", "700"]);
  for (const file of ["data/errand.sqlite", "here.sqlite", "new/a b.sqlite"]) {
    expect(["", "-wal", "-shm"].map((suffix) => mode(folder, file + suffix))).toEqual(["600", "600", "600"]);
  }
});

test("deleted, replaced and expired content leaves the files within a minute", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const folder = tempFolder();
  const store = await open(`sqlite:${folder}/errand.sqlite`);
  const table = store.table(notes);
  await table.setMany([
    ["small", "secret"],
    ["large", "secret ".repeat(9000)],
    ["replaced", "secret ".repeat(9000)],
  ]);
  await store.table({ ...notes, ttlMs: 1000 }).setMany(numbered(100, () => "secret"));
  await table.delete("small");
  await table.delete("large");
  await table.set("replaced", "public");
  expect(onDisk(folder)).toContain("secret");
  vi.advanceTimersByTime(60_000);
  await expect.poll(() => onDisk(folder).includes("secret"), { timeout: 10_000 }).toBe(false);
  expect(onDisk(folder)).toContain("public");
});

test("adding a key leaves no plain text in the files", async () => {
  const folder = tempFolder();
  const url = `sqlite:${folder}/errand.sqlite`;
  const store = await open(url);
  await store.table(notes).setMany(numbered(300, (n) => "secret ".repeat(n * 5 + 1)));
  await store.close();
  await open(url, KEY);
  expect(onDisk(folder).includes("secret")).toBe(false);
});

test("a path that is no database is refused and left alone", async () => {
  const folder = tempFolder();
  const text = "Some notes that are not a database.\n".repeat(20);
  writeFileSync(join(folder, "notes.txt"), text);
  await expect(openStore({ url: `sqlite:${folder}/notes.txt` })).rejects.toThrow(/notes\.txt.*not a database/);
  await expect(openStore({ url: `sqlite:${folder}` })).rejects.toThrow(/not a file/);
  expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe(text);
});
