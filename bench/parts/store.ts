// Times the store alone: node bench/parts/store.ts <url of an empty store> [writes | scale]
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { openStore } from "../../src/store/index.ts";

const [url, part = "writes"] = process.argv.slice(2);
const store = await openStore({ url, encryptionKey: process.env.STORE_ENCRYPTION_KEY });
const schema = z.array(z.object({ role: z.enum(["user", "assistant"]), text: z.string() }));
const table = (name, options) => store.table({ name, schema, ...options });
const record = (bytes, n = 0) =>
  Array.from({ length: Math.ceil(bytes / 250) }, () => ({
    role: "user",
    text: `${n} `.padEnd(Math.min(bytes, 250) - 25, "word "),
  }));

const histories = table("histories", { ttlMs: 3_600_000, cacheBytes: 4_000_000 });
const ledger = table("ledger", { ttlMs: 3_600_000, cacheBytes: 100_000 });
const questions = table("questions");
const traces = table("traces", { ttlMs: 3_600_000 });

async function measure(name, runs, work) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  for (let n = 0; n < runs; n++) await work(n).then(() => nextTurn());
  const { user, system } = process.cpuUsage(cpu);
  const each = (ms) => (ms / runs).toFixed(3);
  const times = `${each((user + system) / 1000)} ms CPU, ${each(performance.now() - start)} ms elapsed`;
  console.log(`${name}: ${times}, longest stall ${(delay.max / 1e6).toFixed(0)} ms`);
  delay.disable();
}

const counts = (n) => ledger.setMany(["member", "server", "total"].map((key) => [key, record(50, n)]));
const history = (n) => histories.set(`channel ${n % 20}`, record(50_000 - (n % 7) * 300, n));

async function answer(n) {
  for (let step = 1; step <= 3; step++)
    await Promise.all([questions.set(`${n}`, record(500 * step)), counts(n + step)]);
  await histories.get(`channel ${n % 20}`);
  await history(n);
  await traces.set(`${n}`, record(2000));
  await questions.set(`${n}`, record(500));
  await questions.delete(`${n}`);
}

if (part === "writes") {
  for (let n = 0; n < 300; n++) await answer(n);
  await measure("set, 500 bytes", 2000, (n) => questions.set(`${n % 20}`, record(500, n)));
  await measure("setMany, 3 of 50 bytes", 2000, counts);
  await measure("set, 50 KB", 1000, history);
  await measure("ten writes of an answer", 1000, answer);
} else {
  const large = record(10_000);
  for (let n = 0; n < 2000; n++) await histories.setMany(Array.from({ length: 50 }, (_, i) => [`${n} ${i}`, large]));
  await questions.setMany(Array.from({ length: 10 }, (_, n) => [`${n}`, record(500)]));
  await measure("open and close", 5, async () => (await openStore({ url })).close());
  await measure("list 10 records", 20, () => Array.fromAsync(questions.entries()));
  await measure("list 100,000 records", 1, async () => {
    let count = 0;
    for await (const _ of histories.entries()) count++;
    if (count !== 100_000) throw new Error(`Listed ${count} records`);
  });
}
await store.close();
