import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { RecordCache } from "../../src/store/cache.ts";
import { immutable } from "../../src/store/immutable.ts";
import { StoreError } from "../../src/store/index.ts";
import { all, cachedNotes, counters, notes, open, sqliteUrl } from "./helpers.ts";

const inMemory = () => open("sqlite::memory:");

function watchWrites() {
  const writes = [];
  const listener = ({ table, key, phase }) => writes.push(`${phase} ${table} ${key}`);
  subscribe("errand:store:write", listener);
  onTestFinished(() => void unsubscribe("errand:store:write", listener));
  return writes;
}

test("any burst of calls, cached or not, ends as it would on a Map", async () => {
  const store = await inMemory();
  const call = fc.record({
    kind: fc.constantFrom("set", "setMany", "delete", "update", "get"),
    key: fc.constantFrom("a", "b", "c"),
    text: fc.string({ maxLength: 300, size: "max" }),
    cached: fc.boolean(),
    wait: fc.boolean(),
  });
  const handles = [store.table(notes), store.table({ ...notes, cacheBytes: 400 })];
  const model = {};
  await fc.assert(
    fc.asyncProperty(fc.array(call, { maxLength: 30 }), async (calls) => {
      const pending = [];
      for (const { kind, key, text, cached, wait } of calls) {
        const table = handles[Number(cached)];
        const extend = (old = "") => (old + text).slice(-300);
        const argument = { set: text, update: extend }[kind];
        pending.push(
          kind === "setMany"
            ? table.setMany([
                [key, text],
                ["a", text],
              ])
            : table[kind](key, argument),
        );
        if (kind === "set" || kind === "setMany") model[key] = text;
        if (kind === "setMany") model.a = text;
        if (kind === "update") model[key] = extend(model[key]);
        if (kind === "delete") delete model[key];
        if (wait) await pending.at(-1);
      }
      await Promise.all(pending);
      for (const table of handles) expect(await table.getMany(["a", "b", "c"])).toEqual([model.a, model.b, model.c]);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("a slow read does not put an overwritten value into the cache", async () => {
  const cache = new RecordCache(1000);
  const read = Promise.withResolvers();
  const filling = cache.fill(["a"], read.promise);
  cache.forget("a");
  cache.set("a", { value: "new" });
  read.resolve([{ value: "old" }]);
  await filling;
  expect(cache.get("a").value).toBe("new");
});

test("the cache answers for records and their absence, within its size", async () => {
  const url = sqliteUrl();
  const [cached, other] = [(await open(url)).table(cachedNotes), (await open(url)).table(notes)];
  await cached.setMany([
    ["small", "cached"],
    ["large", "x".repeat(200_000)],
  ]);
  await cached.get("absent");
  await other.setMany(["small", "large", "absent"].map((key) => [key, "stored"]));
  expect(await cached.getMany(["small", "large", "absent"])).toEqual(["cached", "stored", undefined]);
});

test("update writes only a change, and every write is announced", async () => {
  const table = (await inMemory()).table(counters);
  const writes = watchWrites();
  expect(await table.update("a", () => undefined)).toBeUndefined();
  expect(await table.update("a", () => 1)).toBe(1);
  await table.update("a", (same) => same);
  await expect(table.update("a", () => Promise.reject(new RangeError("mine")))).rejects.toThrow(RangeError);
  await table.update("a", () => undefined);
  await table.setMany([
    ["b", 1],
    ["c", 2],
  ]);
  expect(writes.join()).toBe(
    "before usage a,after usage a,before usage a,after usage a,before usage b,before usage c,after usage b,after usage c",
  );
  expect(await all(table.entries())).toEqual({ b: 1, c: 2 });
});

test("a value that could not be read back is not written", async () => {
  const store = await inMemory();
  await expect(
    store.table(counters).setMany([
      ["a", 1],
      ["b", NaN],
    ]),
  ).rejects.toThrow(/"b" in "usage" cannot be written/);
  await expect(store.table({ ...counters, schema: z.unknown() }).set("a", 1n)).rejects.toThrow(/not plain JSON/);
  expect(await all(store.table(counters).entries())).toEqual({});
});

test.each(["", "x".repeat(513), "a\0b", "\ud800"])("bad key %# is refused", async (key) => {
  const table = (await inMemory()).table(notes);
  for (const call of [table.get(key), table.set(key, "x"), table.delete(key)].map((call) => call.catch((e) => e))) {
    expect(await call).toBeInstanceOf(StoreError);
  }
});

test("closing finishes the writes under way, and refuses later ones", async () => {
  const url = sqliteUrl();
  const store = await open(url);
  const write = store.table(notes).update("a", () => sleep(20, "finished"));
  await store.close();
  await write;
  await expect(store.table(notes).set("a", "late")).rejects.toThrow(/it is closed/);
  expect(await (await open(url)).table(notes).get("a")).toBe("finished");
});

test("an immutable part stays the same object from write to write, and is still checked", async () => {
  const schema = z.array(immutable(z.object({ n: z.number() })));
  const table = (await inMemory()).table({ name: "facts", schema, cacheBytes: 10_000 });
  const given = { n: 1 };
  await table.set("key", [given]);
  given.n = 2;
  const [kept] = (await table.get("key"))!;
  expect(kept).toEqual({ n: 1 });
  await table.set("key", [kept!, given]);
  expect((await table.get("key"))![0]).toBe(kept);
  await expect(table.set("key", [kept!, { n: NaN }])).rejects.toThrow("does not fit its schema");
});
