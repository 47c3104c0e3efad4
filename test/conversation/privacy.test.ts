import { afterEach, expect, test, vi } from "vitest";
import type { ModelRequest } from "../../src/agent/model.ts";
import { tool } from "../../src/agent/tool.ts";
import { eventually, isSummary, lastOf, quoteBy, setUp, storeUrl, textOf, untilAborted, visitOf } from "./support.ts";

/** Repeats what it is told, so that everything derived from a word holds that word. */
const echo = (request: ModelRequest) =>
  isSummary(request)
    ? `Gist: ${[...new Set(textOf(request).match(/mark\w+/g))].join(" ")}`
    : `You said ${lastOf(request).text}`;
const env = { CONTEXT_TOKENS: "500", USER_RUNS_PER_HOUR: "0" };

afterEach(() => void vi.useRealTimers());

test.each(["question", "answer", "quote"] as const)(
  "deleting the %s removes the exchange and its trace",
  async (what) => {
    const { ask, conversation, dump } = await setUp({ script: echo });
    await ask("markKept");
    const { id } = await ask("markGone", visitOf(), quoteBy("b", "quoted"));
    const deleted = { question: id, answer: `answer to ${id}`, quote: "message b" }[what];
    await conversation.forgetMessages("general", [{ id: deleted, at: Date.now() }]);
    expect(await dump()).toMatch(/^(?!.*markGone).*markKept/s);
  },
);

test("deleting a summarised message removes the summary, and deleting another does not", async () => {
  const { ask, conversation, services, dump } = await setUp({ env, script: echo });
  const at = Date.now();
  const { id } = await ask("markGone");
  for (let i = 0; i < 80; i++) await ask("filler");
  await conversation.forgetMessages("general", [{ id: "never read", at }]);
  expect((await services.histories.read("general")).summary?.text).toContain("markGone");
  await conversation.forgetMessages("general", [{ id, at }]);
  expect(await dump()).not.toContain("markGone");
});

test("a summary that was being written when its source was deleted is thrown away", async () => {
  const gate = Promise.withResolvers<void>();
  const bench = await setUp({ env, script: async (r) => (isSummary(r) && (await gate.promise), echo(r)) });
  const at = Date.now();
  const { id } = await bench.ask("markGone");
  while (!bench.requests.some(isSummary)) await bench.ask("filler");
  await bench.conversation.forgetMessages("general", [{ id, at }]);
  gate.resolve();
  for (let i = 0; i < 5; i++) await bench.ask("filler");
  expect(await bench.dump()).not.toContain("markGone");
});

test("erasing a member removes them everywhere, keeps them out, and does not refill their budget", async () => {
  const bench = await setUp({ env, script: echo });
  const { ask, services, dump } = bench;
  const before = Date.now() - 1;
  await ask("markSummarised");
  for (let i = 0; i < 40; i++) await ask("markOther", visitOf("b"));
  await ask("markPrivate", visitOf(), { private: true });
  await ask("markDm", visitOf("a", { kind: "dm", channel: "dm", server: undefined }));
  await ask("what?", visitOf("b", { channel: "second" }), quoteBy("a", "markQuoted"));
  await services.facts.add({ asker: { id: "a", name: "" }, serverId: "home" }, "markFact", {});
  bench.script = untilAborted;
  await bench.send("markOpen").admission;

  const exported = JSON.stringify(await services.privacy.export("a"));
  for (const mark of ["Summarised", "Private", "Dm", "Fact", "Open"]) expect(exported).toContain(`mark${mark}`);
  expect(exported).not.toContain("markOther");

  await services.privacy.eraseMember("a");
  expect(new Set((await dump()).match(/mark\w+|Member a/g))).toEqual(new Set(["markOther"]));
  expect(await services.privacy.export("a")).toMatchObject({ channels: [], facts: [], openQuestions: [] });
  expect((await services.usage.ofMember(visitOf())).days[0]!.runs).toBe(4);

  bench.script = echo;
  const reply = await ask("again", visitOf("b"), quoteBy("a", "markOld", before));
  expect([reply.text.includes("markOld"), reply.notices]).toEqual([false, [expect.stringContaining("erased")]]);
});

test("another process erases its share, also if it was down and the shards have changed", async () => {
  const url = storeUrl();
  const shard = (name: string, server: string) =>
    setUp({ url, script: echo, identity: { name, owns: (id) => id === server } });
  const [east, west, north] = [await shard("0/3", "east"), await shard("1/3", "west"), await shard("2/3", "north")];
  await west.ask("markWest", visitOf("a", { server: "west", channel: "w" }));
  await north.ask("markNorth", visitOf("a", { server: "north", channel: "n" }));
  await north.close();

  await east.services.privacy.eraseMember("a");
  await eventually(async () => expect(await east.dump()).not.toContain("markWest"));
  expect(await east.dump()).toContain("markNorth");
  await shard("3/4", "north");
  expect(await east.dump()).not.toContain("markNorth");
});

test("a question that ends while another process's erasure is on its way goes too", async () => {
  const url = storeUrl();
  const answer = Promise.withResolvers<string>();
  const asked = await setUp({ url, script: () => answer.promise, identity: { name: "0/2", owns: () => true } });
  const other = await setUp({ url, identity: { name: "1/2", owns: () => false } });
  const { id, admission } = asked.send("markLate");
  await admission;
  await other.services.privacy.eraseMember("a");
  answer.resolve("OK.");
  await asked.replyTo(id);
  await eventually(async () => expect(await asked.dump()).not.toContain("markLate"));
});

test("a channel takes its threads with it, and a server everything", async () => {
  const { ask, services, dump } = await setUp({ script: echo });
  await ask("markChannel");
  await ask("markThread", visitOf("a", { kind: "thread", channel: "thread", parent: "general" }));
  await ask("markSibling", visitOf("a", { channel: "sibling" }));
  await ask("markAway", visitOf("a", { server: "away", channel: "far" }));
  await services.settings.change({ server: "home" }, { instructions: "markSettings" });
  await services.facts.add({ asker: { id: "a", name: "" }, serverId: "home" }, "markFact", {});
  const marks = async () => [...new Set((await dump()).match(/(?<=mark)\w+/g))].sort();

  await services.privacy.erasePlace({ channel: "general" });
  expect(await marks()).toEqual(["Away", "Fact", "Settings", "Sibling"]);
  await services.privacy.erasePlace({ server: "home" });
  expect(await marks()).toEqual(["Away"]);
});

test("a thread is erased without a scan, and places that wait share one", async () => {
  const bench = await setUp({ script: echo });
  const { ask, services, dump } = bench;
  const thread = visitOf("a", { kind: "thread", channel: "thread", parent: "general" });
  await ask("markKept");
  await ask("markThread", thread);
  await services.settings.change({ server: "home", channel: "thread" }, { instructions: "markSettings" });
  bench.script = untilAborted;
  await bench.send("markOpen", thread).admission;
  const scan = vi.spyOn(services.histories.directory, "find");

  await services.privacy.erasePlace({ thread: "thread" });
  expect([new Set((await dump()).match(/mark\w+/g)), scan.mock.calls.length]).toEqual([new Set(["markKept"]), 0]);
  await Promise.all(["one", "general", "two"].map((channel) => services.privacy.erasePlace({ channel })));
  expect([(await dump()).match(/mark\w+/g), scan.mock.calls.length]).toEqual([null, 1]);
});

test("traces last a week, and an idle history HISTORY_DAYS", async () => {
  const { ask, services, dump } = await setUp({ env: { HISTORY_DAYS: "10" }, script: echo });
  const { id } = await ask("markIdle");
  const day = (count: number) => Date.now() + count * 86_400_000;
  expect(await services.traces.get(id)).toMatchObject({ input: "markIdle", status: "answered" });
  vi.useFakeTimers({ toFake: ["Date"], now: day(7.1) });
  expect([await services.traces.get(id), (await services.histories.read("general")).exchanges.length]).toEqual([
    undefined,
    1,
  ]);
  vi.setSystemTime(day(3));
  expect(await dump()).not.toContain("markIdle");
  expect((await services.histories.read("general")).exchanges).toEqual([]);
});

test.each(["gather", "deliver", "record"] as const)("a deletion during %s is not missed", async (step) => {
  const bench = await setUp({ script: echo });
  const { surface, conversation, faults } = bench;
  const deleted = step === "deliver" ? "answer to q" : "message b";
  let forgotten: Promise<void> | undefined;
  const forget = async () => {
    forgotten ??= conversation.forgetMessages("general", [{ id: deleted, at: Date.now() }]);
    await new Promise(setImmediate);
    return false;
  };
  if (step === "record") faults.hinder = (table) => table === "directory" && forget();
  else {
    const original = surface[step]!.bind(surface) as (...args: unknown[]) => Promise<never>;
    surface[step] = (...args: unknown[]) => forget().then(() => original(...args));
  }
  expect((await bench.ask("what?", visitOf(), { id: "q", ...quoteBy("b", "markGone") })).kind).toBe("answer");
  await forgotten;
  expect(await bench.dump()).not.toContain("markGone");
});

test.each(["deletion", "erasure"])("a parked question ends at the %s of what it quotes", async (event) => {
  const tools = [tool({ name: "book", description: "", needsApproval: true, execute: () => "Booked." })];
  const bench = await setUp({ tools, script: () => ({ call: ["book"] }) });
  const { id } = await bench.ask("go", visitOf(), quoteBy("b", "markGone"));
  bench.script = () => "";
  await bench.ask("fail", visitOf(), quoteBy("b", "markGone"));
  if (event === "erasure") await bench.services.privacy.eraseMember("b");
  else await bench.conversation.forgetMessages("general", [{ id: "message b", at: Date.now() }]);
  expect((await bench.replyTo(id, 1)).text).toContain("did not run");
  await eventually(async () => expect(await bench.dump()).not.toContain("markGone"));
});

test("a question whose quote was deleted stays unrecorded after a crash", async () => {
  const url = storeUrl();
  const tools = [tool({ name: "look", description: "", execute: () => "Seen." })];
  const first = await setUp({
    url,
    tools,
    script: (r) => (lastOf(r).role === "user" ? { call: ["look"] } : untilAborted(r)),
  });
  const { id } = first.send("go", visitOf(), quoteBy("b", "markGone"));
  await eventually(() => expect(first.requests).toHaveLength(2));
  await first.conversation.forgetMessages("general", [{ id: "message b", at: Date.now() }]);
  await first.crash();
  const second = await setUp({ url, tools });
  await second.replyTo(id);
  await eventually(async () => expect(await second.dump()).not.toContain("markGone"));
});

test("a deletion that meets a store outage is made up for", async () => {
  const { ask, conversation, services, faults, dump } = await setUp({ script: echo });
  const { id } = await ask("markGone");
  await ask("markGone", visitOf("a", { kind: "thread", channel: "thread", parent: "general" }));
  faults.hinder = () => true;
  await conversation.forgetMessages("general", [{ id, at: Date.now() }]);
  await services.privacy.erasePlace({ thread: "thread" });
  faults.hinder = undefined;
  await eventually(async () => expect(await dump()).not.toContain("markGone"));
});

test("a history that a deletion has kept from expiring can still be erased", async () => {
  const { ask, conversation, services, dump } = await setUp({ script: echo });
  const start = Date.now();
  await ask("markKept");
  const { id } = await ask("other");
  vi.useFakeTimers({ toFake: ["Date"], now: start + 20 * 86_400_000 });
  await conversation.forgetMessages("general", [{ id, at: start }]);
  vi.setSystemTime(start + 40 * 86_400_000);
  await services.privacy.eraseMember("a");
  expect(await dump()).not.toContain("markKept");
});

test("deleting a message older than the ledger spares a summary that is newer", async () => {
  const { ask, conversation, services } = await setUp({ env: { ...env, HISTORY_DAYS: "0" }, script: echo });
  const start = Date.now();
  for (let i = 0; i < 30; i++) await ask("old");
  vi.useFakeTimers({ toFake: ["Date"], now: start + 40 * 86_400_000 });
  await conversation.reset(visitOf("m", {}, { moderator: true }));
  for (let i = 0; i < 30; i++) await ask("markNew");
  await conversation.forgetMessages("general", [{ id: "never read", at: start }]);
  expect((await services.histories.read("general")).summary?.text).toContain("markNew");
});

test("a channel's records do not grow with its members, and any of them can be exported and erased", async () => {
  const { ask, services, dump } = await setUp({ env, script: echo });
  for (let i = 0; i < 500; i++) await ask(`mark${i}x`, visitOf(`m${i}`));
  const [listing] = await Array.fromAsync(services.histories.directory.find(() => true));
  expect(JSON.stringify(listing).length).toBeLessThan(2000);
  expect((await services.histories.read("general")).summary!.members.length).toBeLessThan(250);

  expect((await services.privacy.export("stranger")).channels).toEqual([]);
  for (const i of [3, 450]) {
    expect(JSON.stringify(await services.privacy.export(`m${i}`))).toContain(`mark${i}x`);
    await services.privacy.eraseMember(`m${i}`);
    expect(await dump()).not.toContain(`mark${i}x`);
  }
});

test("facts reach the shared history neither as a memory tool's arguments nor as reasoning", async () => {
  const bench = await setUp({
    script: (r) => (lastOf(r).role === "user" ? { call: ["remember", { fact: "markFact" }] } : "Noted."),
  });
  await bench.ask("remember that");
  bench.script = (r) => ({ text: "OK.", opaque: lastOf(r).text });
  await bench.ask("mine");
  await bench.ask("theirs", visitOf("b"));
  expect(JSON.stringify(bench.requests.at(-2))).toContain("markFact");
  expect(JSON.stringify(bench.requests.at(-1))).not.toContain("markFact");
});
