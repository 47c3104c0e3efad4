/** What 10,000 waiting schedules cost: `node --expose-gc test/conversation/schedules/measure.ts`. Takes two minutes. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SILENT } from "../../../src/agent/log.ts";
import { Schedules } from "../../../src/conversation/schedules/index.ts";
import { openStore } from "../../../src/store/index.ts";

const COUNT = 10_000;
const dir = mkdtempSync(join(tmpdir(), "errand-schedules-"));
const store = await openStore({ url: `sqlite://${dir}/errand.sqlite` });
const open = (log = SILENT) => new Schedules({ store, log, weather: {} as never });
const heap = () => (gc!(), process.memoryUsage().heapUsed);

async function idleCpuMs() {
  heap();
  await sleep(10_000);
  const before = process.cpuUsage();
  await sleep(60_000);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function fill() {
  const schedules = open();
  for (let index = 0; index < COUNT; index++) {
    const id = String(10n ** 17n + BigInt(index));
    const context = { asker: { id, name: "Member A" }, place: { kind: "channel", channel: id, server: id } } as const;
    await schedules.set(context, { when: `in ${60 + index} minutes`, text: "Take the washing in before it rains." });
  }
}

await fill();
const idleCpuMsWithNone = await idleCpuMs();
const heapBefore = heap();
const loaded = Promise.withResolvers();
const schedules = open({ ...SILENT, info: loaded.resolve });
const startedAt = performance.now();
await schedules.start({ services: { identity: { owns: () => true } } } as never, {} as never);
const startMs = performance.now() - startedAt;
const read = await Promise.race([loaded.promise, sleep(60_000)]);
const backgroundReadMs = performance.now() - startedAt;
const heapMb = (heap() - heapBefore) / 1e6;
console.log({ read, startMs, backgroundReadMs, heapMb, idleCpuMsWithNone, idleCpuMs: await idleCpuMs() });
await schedules.close();
await store.close();
rmSync(dir, { recursive: true });
