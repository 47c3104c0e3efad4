import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { copyStore, openStore, StoreError, TABLES } from "../../src/store/index.ts";
import {
  all,
  cachedNotes,
  connect,
  counters,
  dump,
  inProcess,
  KEY,
  notes,
  numbered,
  open,
  OTHER_KEY,
  sqliteUrl,
} from "./helpers.ts";

const HOUR = 3_600_000;

/**
 * What every backend must do. `backend` gives `freshUrl()`; `texts(url, table)` and `plant(url, table, key, text)`,
 * which go round the store; and `faults`, each a function that breaks the store and returns its mend.
 */
export function storeSuite(backend) {
  async function fresh(key) {
    const url = await backend.freshUrl();
    return { url, store: await open(url, key) };
  }

  describe.each([
    ["plain", undefined],
    ["encrypted", KEY],
  ])("%s records", (_, key) => {
    test("are kept exactly, apart by table, and across a restart", async () => {
      const { url, store } = await fresh(key);
      const odd = ["a", "A", "a ", "*", "a::b", "'; DROP TABLE x; --", "%_\\", '{"}', "__proto__", "語".repeat(512)];
      const text = 'nul \0, lone \ud800, emoji 🌦️, ":base64:" and \\';
      await store.table(notes).setMany(odd.map((name) => [name, text + name]));
      await store.table(counters).set("a", 0);
      await store.check();
      await store.close();

      const reopened = await open(url, key);
      const table = reopened.table(notes);
      expect(await table.getMany([...odd, "none", "a"])).toEqual([
        ...odd.map((name) => text + name),
        undefined,
        `${text}a`,
      ]);
      expect(Object.keys(await all(table.entries())).sort()).toEqual(odd.toSorted());
      await table.delete("a");
      await table.delete("none");
      expect(await table.get("a")).toBeUndefined();
      expect(await all(reopened.table(counters).entries())).toEqual({ a: 0 });
    });

    test("survive kill -9 once their write has resolved", async () => {
      const url = await backend.freshUrl();
      const { ended } = inProcess(`
        const store = await openStore(${JSON.stringify({ url, encryptionKey: key })});
        await store.table(notes).set("a", "kept");
        crash();`);
      expect(await ended).toEqual({ status: "SIGKILL", output: "" });
      expect(await (await open(url, key)).table(notes).get("a")).toBe("kept");
    });

    test.each(["", "garbage", "1::{secret", '1::{"secret":1}', "xchacha:secret"])(
      "that hold %j are an error, and leave the rest readable",
      async (text) => {
        const { url, store } = await fresh(key);
        const table = store.table(cachedNotes);
        await table.setMany([
          ["a", "first"],
          ["c", "last"],
        ]);
        await backend.plant(url, "facts", "b", text);

        const error = await table.get("b").catch((error) => error);
        expect(error).toBeInstanceOf(StoreError);
        expect(error.message).toMatch(/^The record "b" in "facts" cannot be read/);
        expect(error.message).not.toContain("secret");
        await expect(table.update("b", () => "new")).rejects.toThrow(StoreError);
        await expect(all(table.entries())).rejects.toThrow(StoreError);
        const onUnreadable = vi.fn();
        expect(await all(table.entries(onUnreadable))).toEqual({ a: "first", c: "last" });
        expect(onUnreadable.mock.calls).toEqual([["b", expect.any(StoreError)]]);
        await table.delete("b");
        expect(await table.get("b")).toBeUndefined();
      },
    );
  });

  test("writes to one key land in the order of the calls", async () => {
    const { store } = await fresh();
    const table = store.table(counters);
    const add = () => table.update("n", async (n) => (await sleep(0), n + 1));
    await Promise.all([
      table.set("n", 7),
      table.delete("n"),
      table.setMany([
        ["n", 1],
        ["m", 1],
        ["n", 100],
      ]),
      ...Array.from({ length: 50 }, add),
    ]);
    expect(await table.getMany(["n", "m"])).toEqual([150, 1]);
  });

  test("records migrate, and one from a newer version is left alone", async () => {
    const { store } = await fresh();
    const second = { name: "facts", schema: z.array(z.string()), migrations: [(text) => [text]] };
    const third = {
      name: "facts",
      schema: z.object({ lines: z.array(z.string()) }),
      migrations: [...second.migrations, (lines) => ({ lines })],
    };
    await store.table(notes).set("old", "one");
    await store.table(second).set("newer", ["two"]);
    await expect(store.table(notes).update("newer", () => "lost")).rejects.toThrow(/newer version of Errand/);
    expect(await all(store.table(third).entries())).toEqual({ old: { lines: ["one"] }, newer: { lines: ["two"] } });
  });

  test("entries gives each record once while rows are deleted, and lets other work run", async () => {
    const { store } = await fresh();
    const table = store.table(notes);
    await table.setMany(numbered(1200));
    const seen = [];
    let seenAtNextTurn;
    setImmediate(() => (seenAtNextTurn = seen.length));
    for await (const [key] of table.entries()) if (seen.push(key) % 2) await table.delete(key);
    expect(seen.sort()).toEqual(
      numbered(1200)
        .map(([key]) => key)
        .sort(),
    );
    expect(seenAtNextTurn).toBeLessThan(100);
    expect(await Array.fromAsync(table.entries())).toHaveLength(600);
  });

  test("entries since a time gives each such record once, and on SQL stops soon after", async () => {
    const { url, store } = await fresh();
    const table = store.table({ ...notes, ttlMs: HOUR });
    const records = numbered(600);
    await table.setMany(records.slice(0, 500));
    await sleep(5);
    const since = Date.now();
    await table.setMany(records.slice(500));
    const keys = (await Array.fromAsync(table.entries(undefined, () => since))).map(([key]) => key);
    expect(new Set(keys).size).toBe(keys.length);
    expect(keys).toEqual(expect.arrayContaining(records.slice(500).map(([key]) => key)));
    expect(keys).toHaveLength(url.startsWith("redis") ? 600 : 128);
    expect(await Array.fromAsync(table.entries(undefined, () => -Infinity))).toHaveLength(600);
  });

  test("expired records are gone from reads, the cache and the backend", async () => {
    const { url, store } = await fresh();
    const table = store.table({ ...cachedNotes, ttlMs: 20 });
    await table.setMany(numbered(100));
    await store.table({ ...notes, ttlMs: HOUR }).set("lasting", "here");
    await sleep(40);
    expect(await table.get("key 0")).toBeUndefined();
    expect(await all(table.entries())).toEqual({ lasting: "here" });
    await (await connect(url)).tidy();
    expect(await backend.texts(url, "facts")).toHaveLength(1);
  });

  test("several processes can create and share one store", async () => {
    const url = await backend.freshUrl();
    const runs = ["a", "b", "c"].map((name) =>
      inProcess(`
        const store = await openStore({ url: "${url}", encryptionKey: "${KEY}" });
        for (let n = 0; n < 200; n++) await store.table(notes).set("${name}" + n, "x");
        await store.close();`),
    );
    for (const { ended } of runs) expect(await ended).toEqual({ status: 0, output: "" });
    expect(await Array.fromAsync((await open(url, KEY)).table(notes).entries())).toHaveLength(600);
  });

  test.each(Object.keys(backend.faults))("a store that is %s gives a clear error, then works again", async (name) => {
    const { url, store } = await fresh();
    const table = store.table(cachedNotes);
    await table.set("a", "before");
    const leaving = await open(url);
    await Promise.all([leaving.check(), leaving.check()]);
    const { mend, message, reads, mayLand } = await backend.faults[name](url);
    try {
      const calls = [table.set("a", "after"), table.setMany(numbered(3)), store.check()];
      if (reads === "fail") {
        const uncached = store.table(notes);
        calls.push(uncached.get("b"), uncached.getMany(["b"]), uncached.delete("c"), all(uncached.entries()));
        calls.push(
          uncached.update("d", () => "blind"),
          openStore({ url }),
        );
      }
      const [outcomes] = await Promise.all([Promise.allSettled(calls), leaving.close()]);
      for (const { reason } of outcomes) {
        expect(reason).toBeInstanceOf(StoreError);
        expect(reason.message).toMatch(message);
        expect(reason.message).not.toContain("test-password");
      }
    } finally {
      await mend();
    }
    await store.check();
    expect(mayLand ? ["before", "after"] : ["before"]).toContain(await table.get("a"));
    expect(await table.get("d")).toBeUndefined();
    await table.set("a", "mended");
    expect(await store.table(notes).get("a")).toBe("mended");
  });

  async function filled(key) {
    const { url, store } = await fresh(key);
    for (const name of TABLES) await store.table({ ...notes, name }).set("one", `secret of ${name}`);
    const expiring = { ...notes, ttlMs: HOUR, migrations: [String] };
    await store.table(expiring).setMany(numbered(100, (n) => `secret ${n}`));
    await store.close();
    return { url, records: await dump(url, key) };
  }

  async function plainTexts(url) {
    const texts = await Promise.all(TABLES.map((table) => backend.texts(url, table)));
    return texts.flat().filter((text) => !text.startsWith("xchacha:") || text.includes("secret"));
  }

  describe("encryption", () => {
    test("a new key encrypts what is there, across a crash midway, and keeps expiry times", async () => {
      const { url, records } = await filled();
      const expiry = await backend.expiry(url, "facts", "key 1");
      const before = (await plainTexts(url)).length;
      const { ended } = inProcess(`
        const { encryptInPlace } = Connection.prototype;
        Connection.prototype.encryptInPlace = function (table) {
          return table === "facts" ? crash() : encryptInPlace.call(this, table);
        };
        await openStore({ url: "${url}", encryptionKey: "${KEY}" });`);
      expect((await ended).status).toBe("SIGKILL");
      expect((await plainTexts(url)).length).toBeGreaterThan(100);
      expect((await plainTexts(url)).length).toBeLessThan(before);
      await expect(openStore({ url })).rejects.toThrow(/STORE_ENCRYPTION_KEY is not set/);

      await open(url, KEY);
      expect(await plainTexts(url)).toEqual([]);
      expect(await dump(url, KEY)).toEqual(records);
      expect(expiry).toBe(records.facts["key 1"].expires);
      expect(await backend.expiry(url, "facts", "key 1")).toBe(expiry);
    });

    test("encrypting never undoes another process's write", async () => {
      const { url } = await filled();
      const [encrypting, writer] = [await connect(url, KEY), await connect(url, KEY)];
      const newer = numbered(100).map(([key]) => ({ key, value: { value: { version: 1, json: '"newer"' } } }));
      const pass = encrypting.encryptInPlace("facts");
      for (const record of newer) await writer.write("facts", [record]);
      await pass;
      const { facts } = await dump(url, KEY);
      expect(newer.filter(({ key }) => facts[key].value.json !== '"newer"')).toEqual([]);
    });

    test("a wrong or missing key stops the opening and changes nothing", async () => {
      const { url } = await filled(KEY);
      const snapshot = () => Promise.all(["meta", ...TABLES].map((table) => backend.texts(url, table)));
      const before = await snapshot();
      await expect(openStore({ url, encryptionKey: OTHER_KEY })).rejects.toThrow(/KEY does not decrypt it/);
      await expect(openStore({ url })).rejects.toThrow(/STORE_ENCRYPTION_KEY is not set/);
      expect(await snapshot()).toEqual(before);
    });

    test("what a process without the key still writes is encrypted at the next start", async () => {
      const { url, store } = await fresh();
      await open(url, KEY);
      await store.table(notes).set("late", "secret");
      await expect(store.check()).rejects.toThrow(/STORE_ENCRYPTION_KEY is not set/);
      await store.close();
      expect(await (await open(url, KEY)).table(notes).get("late")).toBe("secret");
      expect(await plainTexts(url)).toEqual([]);
    });
  });

  describe("copying", () => {
    test("keeps every table, version and expiry, to SQLite and back under another key", async () => {
      const { url, records } = await filled(KEY);
      const [middle, last] = [sqliteUrl(), await backend.freshUrl()];
      const counts = await copyStore({ url, encryptionKey: KEY }, { url: middle });
      expect(counts).toEqual({ ...Object.fromEntries(TABLES.map((name) => [name, 1])), facts: 101 });
      await copyStore({ url: middle }, { url: last, encryptionKey: OTHER_KEY });
      expect(await dump(last, OTHER_KEY)).toEqual(records);
      expect(await plainTexts(last)).toEqual([]);
      expect(await backend.expiry(last, "facts", "key 1")).toBe(records.facts["key 1"].expires);
      await expect(openStore({ url: last })).rejects.toThrow(/is not set/);
    });

    test("refuses a target that holds data, and leaves it as it was", async () => {
      const { url, records } = await filled();
      await expect(copyStore({ url: sqliteUrl() }, { url, encryptionKey: KEY })).rejects.toThrow(/already holds data/);
      await expect(copyStore({ url }, { url })).rejects.toThrow(/already holds data/);
      expect(await dump(url)).toEqual(records);
    });

    test("that was cut short leaves a target that will not open, and can be run again", async () => {
      const { url, records } = await filled();
      const target = await backend.freshUrl();
      await backend.plant(url, "settings", "bad", "garbage");
      await expect(copyStore({ url }, { url: target })).rejects.toThrow(/"bad" in "settings"/);
      await expect(openStore({ url: target })).rejects.toThrow(/unfinished copy/);

      const source = await open(url);
      await source.table({ ...notes, name: "settings" }).delete("bad");
      await source.table(notes).delete("one");
      delete records.facts.one;
      await copyStore({ url }, { url: target });
      await open(target);
      expect(await dump(target)).toEqual(records);
    });
  });
}
