/** Opens the store that 0.1.0 wrote, by scripts/write-sample-store.ts. Once released, that file never changes. */
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterAll, expect, test, vi } from "vitest";
import { Agent } from "../../src/agent/agent.ts";
import { SILENT } from "../../src/agent/log.ts";
import { conversationEnvSchema, policyOf, rulesSchema } from "../../src/conversation/options.ts";
import { Docket } from "../../src/conversation/questions/docket.ts";
import { Schedules } from "../../src/conversation/schedules/index.ts";
import { createServices } from "../../src/conversation/services.ts";
import { Registry } from "../../src/discord/servers/registry.ts";
import { openStore, TABLES } from "../../src/store/index.ts";
import { Transcript } from "../../src/web/chat/transcript.ts";

const dir = mkdtempSync(join(tmpdir(), "errand-released-"));
const file = join(dir, "errand.sqlite");
copyFileSync(join(import.meta.dirname, "../fixtures/store-0.1.0.sqlite"), file);

/** By table and key, read without any of Errand's code. */
const raw = {};
const database = new DatabaseSync(file);
for (const { name } of database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all()) {
  if (!name.startsWith("errand_")) continue;
  for (const { key, value } of database.prepare(`SELECT key, value FROM ${name}`).all()) {
    const [, version, json] = /^(\d+):\d*:(.*)$/s.exec(value)!;
    (raw[name.replace("errand_", "")] ??= {})[key] = { version: Number(version), value: JSON.parse(json) };
  }
}
vi.setSystemTime(database.prepare("SELECT written_at FROM sample").get().written_at);
database.close();

const store = await openStore({ url: `sqlite://${file}` });
const opening = vi.spyOn(store, "table");
const services = createServices({
  store,
  log: SILENT,
  policy: policyOf(conversationEnvSchema.parse({}), rulesSchema.parse({})),
  identity: { name: "all", owns: () => true },
  agents: () => [new Agent({ name: "assistant" })],
  redact: (text) => text,
});
const docket = new Docket(services);
const schedules = new Schedules({ store, log: SILENT });
const registry = new Registry(services, Object.keys(raw.discord)[0].split(":")[0]);
const transcript = new Transcript(services, "playground:all");
const specs = opening.mock.calls.map(([spec]) => spec);

afterAll(async () => {
  await store.close();
  vi.useRealTimers();
  rmSync(dir, { recursive: true });
});

const valuesOf = (table: string) => Object.values(raw[table]).map(({ value }) => value);
const { visit } = valuesOf("questions")[0].question;
const [member, { server, channel }] = [visit.asker.id, visit.place];
const placeOf = (kind: string) => valuesOf("directory").find(({ place }) => place.kind === kind).place;

test("every table has a spec and records", () => {
  expect(new Set(specs.map(({ name }) => name))).toEqual(new Set(TABLES));
  expect(new Set(Object.keys(raw))).toEqual(new Set(TABLES));
});

test.each(specs)("every record in $name is read, with nothing dropped or changed but by a migration", async (spec) => {
  const written = Object.entries(raw[spec.name]).map(([key, { version, value }]) => [
    key,
    (spec.migrations ?? []).slice(version - 1).reduce((older, migrate) => migrate(older), value),
  ]);
  expect(Object.fromEntries(await Array.fromAsync(store.table(spec).entries()))).toMatchObject(
    Object.fromEntries(written),
  );
});

test("a thread has its summary and its tool call, and the call's trace", async () => {
  const { summary, exchanges } = await services.histories.read(placeOf("thread").channel);
  expect(summary).toMatchObject({ text: "They talked of herons.", members: [member] });
  expect(exchanges.at(-1).messages).toMatchObject([
    { role: "user", text: expect.stringContaining("About sum") },
    { role: "assistant", calls: [{ name: "calculator" }] },
    { role: "tool", text: "42" },
    { role: "assistant", text: "Done: 42" },
  ]);
  expect(await services.traces.get(exchanges.at(-1).id)).toMatchObject({ status: "answered", output: "Done: 42" });
});

test("a run on a full page of the ledger is known as answered", async () => {
  const [key, { value }] = Object.entries(raw.ledger)[0];
  expect(await services.histories.hasRecorded(key.split(":")[0], value[0].id, value[0].startedAt)).toBe(true);
});

test("an approval and a retry wait, and a suspended question is still open", async () => {
  const open = (await Array.fromAsync(docket.table.entries())).map(([, saved]) => saved);
  expect(open.toSorted((a, b) => a.admittedAt - b.admittedAt)).toMatchObject([
    { question: { text: "About table" }, parked: true, reply: { kind: "approval" } },
    { question: { text: "About failure" }, parked: true, reply: { kind: "failure" } },
    { question: { text: "About patience" }, suspended: true },
  ]);
});

test("facts, settings and schedules are in force", async () => {
  for (const scope of [{ serverId: server }, { channelId: placeOf("dm").channel }])
    expect(await services.facts.list({ asker: visit.asker, ...scope })).toMatchObject([
      { text: "Keeps bees", home: "Leeds", units: "metric", timeZone: "Europe/London" },
    ]);
  expect(await services.settings.inForce(placeOf("thread"))).toEqual({ instructions: "Be brief.", units: "metric" });
  const listed = await schedules.list({ member, place: visit.place });
  expect(listed.map(({ kind, text, watch }) => `${kind}: ${text ?? watch.condition}`).toSorted()).toEqual([
    "prompt: Post the forecast",
    "reminder: At an interval",
    "reminder: By the calendar",
    "reminder: Once",
    "watch: frost",
  ]);
});

test("usage still counts, and an erasure still holds", async () => {
  const { runsLastHour, days } = await services.usage.ofMember(visit);
  expect(Math.min(runsLastHour, Math.max(...days.map(({ tokens }) => tokens)))).toBeGreaterThan(5);
  const [{ member: leaver }] = raw.erasures["process:all"].value.orders;
  expect((await services.privacy.erasedAt([leaver, member])).map((at) => at > 0)).toEqual([true, false]);
});

test("the places to catch up on are known, and the playground has its chat", async () => {
  await Promise.all([registry.load(), transcript.load()]);
  expect(registry.channelsOf(server)).toContain(channel);
  expect([registry.channelsOf(undefined), registry.marks.length]).toEqual([[placeOf("dm").channel], 1]);
  expect(transcript.turns()).toMatchObject([{ reply: { text: "Done: 42" } }, { report: { text: "2^10 = 1024" } }]);
});
