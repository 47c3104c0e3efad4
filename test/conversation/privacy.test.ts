import { afterEach, expect, test, vi } from "vitest";
import type { ModelRequest } from "../../src/agent/model.ts";
import { eventually, isSummary, lastOf, setUp, storeUrl, textOf, untilAborted, visitOf } from "./support.ts";

/** Repeats what it is told, so that everything derived from a word holds that word. */
const echo = (request: ModelRequest) =>
  isSummary(request)
    ? `Gist: ${[...new Set(textOf(request).match(/mark\w+/g))].join(" ")}`
    : `You said ${lastOf(request).text}`;
const env = { CONTEXT_TOKENS: "500", USER_RUNS_PER_HOUR: "0" };
const quoteBy = (author: string, text: string, at = Date.now()) => ({
  route: [
    { label: "replied to", text, pointedAt: true, source: { id: text, at, author: { id: author, name: author } } },
  ],
});

afterEach(() => void vi.useRealTimers());

test.each(["question", "answer", "quote"] as const)(
  "deleting the %s removes the exchange and its trace",
  async (what) => {
    const { ask, conversation, dump } = await setUp({ script: echo });
    await ask("markKept");
    const { id } = await ask("markGone", visitOf(), quoteBy("b", "quoted"));
    const deleted = { question: id, answer: `answer to ${id}`, quote: "quoted" }[what];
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
