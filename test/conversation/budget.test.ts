import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { Agent } from "../../src/agent/agent.ts";
import type { ModelRequest } from "../../src/agent/model.ts";
import { estimateRequest } from "../../src/agent/usage.ts";
import { eventually, isSummary, lastOf, setUp, storeUrl, untilAborted, visitOf } from "./support.ts";

const ROLE = "100000000000000001";
const HOUR = 3_600_000;
const inChannel = (channel: number, member = "a") => visitOf(member, { channel: `c${channel}` });
/** A model that uses all the room that it is given. */
const greedy = async (request: ModelRequest) => {
  await sleep(2);
  return { text: "OK.", tokens: estimateRequest(request) + request.settings.maxOutputTokens! };
};

afterEach(() => void vi.useRealTimers());

test("runs hold under a burst and across a restart, and lift when the refusal says", async () => {
  const options = { url: storeUrl(), env: { USER_RUNS_PER_HOUR: "5" } };
  const first = await setUp(options);
  const results = await Promise.allSettled(Array.from({ length: 20 }, (_, i) => first.ask("hi", inChannel(i))));
  expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(5);
  await first.crash();

  const { ask } = await setUp(options);
  const refusal = await ask("hi").catch((error) => error);
  expect(refusal.message).toContain("5 questions an hour");
  expect((await ask("hi", visitOf("b"))).kind).toBe("answer");
  expect(refusal.liftsAt - Date.now()).toBeGreaterThan(0.9 * HOUR);
  vi.useFakeTimers({ toFake: ["Date"], now: refusal.liftsAt + 1 });
  expect((await ask("hi")).kind).toBe("answer");
});

test.each([
  ["before any count was stored", 0],
  ["after some were", 2],
])("a crash %s leaves each run counted once", async (_, stored) => {
  const options = { url: storeUrl(), env: { USER_RUNS_PER_HOUR: "3" } };
  const first = await setUp({ ...options, script: untilAborted });
  const ids = [];
  for (const channel of [1, 2, 3]) {
    const { id, admission } = first.send("hi", inChannel(channel));
    await admission;
    if (ids.push(id) === stored) await first.services.budget.flush();
  }
  await first.crash();

  const second = await setUp(options);
  for (const id of ids) await second.replyTo(id);
  await expect(second.ask("hi")).rejects.toThrow("3 questions an hour");
  expect((await second.services.usage.ofMember(visitOf())).runsLastHour).toBe(3);
  expect((await second.services.usage.ofServer(visitOf().place.server!)).days).toMatchObject([{ runs: 3 }]);
});

test("a question that is deleted before its model answers stays counted through a crash", async () => {
  const options = { url: storeUrl(), env: { USER_RUNS_PER_HOUR: "1" } };
  const first = await setUp(options);
  first.surface.gather = (_, { signal }) => untilAborted({ signal } as ModelRequest);
  const { id, admission } = first.send("hi");
  await admission;
  await first.conversation.forgetMessages(visitOf().place.channel, [{ id, at: Date.now() }]);
  await first.crash();
  await expect((await setUp(options)).ask("hi")).rejects.toThrow("1 question an hour");
});

test("an answered question stands for its count while that cannot be stored", async () => {
  const options = { url: storeUrl(), env: { USER_RUNS_PER_HOUR: "1" } };
  const first = await setUp(options);
  first.faults.hinder = (table, operation) => table === "usage" && operation === "setMany";
  expect((await first.ask("hi")).kind).toBe("answer");
  await first.crash();
  await expect((await setUp(options)).ask("hi")).rejects.toThrow("1 question an hour");
});

test("a run that a crash left uncounted is counted once by whichever process takes it up", async () => {
  const options = { url: storeUrl(), script: untilAborted };
  const first = await setUp(options);
  await first.send("hi").admission;
  await first.crash();
  for (const name of ["second", "third"]) {
    const next = await setUp({ ...options, identity: { name, owns: () => true } });
    await eventually(() => expect(next.requests).toHaveLength(1));
    expect((await next.services.usage.ofMember(visitOf())).runsLastHour).toBe(1);
    await next.crash();
  }
});

test("a clock that was once fast holds nobody back later", async () => {
  const { ask } = await setUp({ env: { USER_RUNS_PER_HOUR: "2" } });
  const start = Date.now();
  for (const hours of [10, 0, 2, 4]) {
    vi.useFakeTimers({ toFake: ["Date"], now: start + hours * HOUR });
    expect((await ask("hi")).kind).toBe("answer");
  }
});

test("a question that the store refuses is not counted", async () => {
  const { ask, faults } = await setUp({ env: { USER_RUNS_PER_HOUR: "1" } });
  faults.hinder = (table) => table === "questions";
  await expect(ask("hi")).rejects.toThrow("store is down");
  faults.hinder = undefined;
  expect((await ask("hi")).kind).toBe("answer");
});

test.each([
  ["USER_TOKENS_PER_DAY", "Your", () => "a"],
  ["SERVER_TOKENS_PER_DAY", "This server's", (i: number) => `m${i}`],
  ["TOTAL_TOKENS_PER_DAY", "The bot's", (i: number) => `m${i}`],
])("%s is never passed in a burst, and lifts at midnight", async (setting, whose, member) => {
  const { ask, services } = await setUp({ env: { [setting]: "20000" }, script: greedy });
  await Promise.allSettled(Array.from({ length: 25 }, (_, i) => ask("hi", inChannel(i, member(i)))));
  const { tokens } = (await services.usage.ofServer("home")).days[0]!;
  expect(tokens).toBeLessThanOrEqual(20_000);
  expect(tokens).toBeGreaterThan(18_000);

  const refusal = await ask("hi").catch((error) => error);
  expect(refusal.message).toContain(`${whose} daily limit of 20,000 tokens`);
  expect(new Date(refusal.liftsAt).toISOString()).toContain("T00:00:00.000Z");
  vi.useFakeTimers({ toFake: ["Date"], now: refusal.liftsAt });
  expect((await ask("hi")).kind).toBe("answer");
});

test("calls that only might pass the limit wait, and are not refused", async () => {
  const { ask } = await setUp({ env: { USER_TOKENS_PER_DAY: "6000" }, script: () => sleep(2, "OK.") });
  const replies = await Promise.all(Array.from({ length: 10 }, (_, i) => ask("hi", inChannel(i))));
  expect(replies.map(({ kind }) => kind)).toEqual(Array(10).fill("answer"));
});

test("two processes keep one budget between them", async () => {
  const url = storeUrl();
  const env = { USER_RUNS_PER_HOUR: "6", TOTAL_TOKENS_PER_DAY: "60000" };
  const shards = [];
  for (const name of ["east", "west"])
    shards.push(await setUp({ url, env, script: greedy, identity: { name, owns: () => false } }));
  await shards[0]!.services.processes.refresh();
  const burst = (member: (i: number) => string) =>
    Promise.allSettled(Array.from({ length: 30 }, (_, i) => shards[i % 2]!.ask("hi", inChannel(i, member(i)))));

  await burst(() => "a");
  for (let i = 0; i < 10; i++) await shards[i % 2]!.ask("hi", inChannel(i)).catch(() => {});
  expect(shards.flatMap(({ delivered }) => delivered)).toHaveLength(6);
  await burst((i) => `m${i}`);
  const { tokens } = (await shards[0]!.services.usage.ofServer("home")).days[0]!;
  expect(tokens).toBeLessThanOrEqual(60_000);
  expect(tokens).toBeGreaterThan(30_000);
});

test("a role has its own limits", async () => {
  const { ask } = await setUp({
    env: { USER_RUNS_PER_HOUR: "1" },
    rules: { roleBudgets: { [ROLE]: { runsPerHour: 0 } } },
  });
  for (let i = 0; i < 3; i++) await ask("hi", visitOf("patron", {}, { roles: [ROLE] }));
  await ask("hi");
  await expect(ask("hi")).rejects.toThrow("1 question an hour");
});

test("nested agents and summaries are charged, with their cost", async () => {
  const inner = new Agent({ name: "inner" });
  const { ask, services, requests } = await setUp({
    env: { CONTEXT_TOKENS: "500" },
    rules: { prices: { scripted: { input: 2, output: 0 } } },
    tools: [inner.asTool()],
    script: (r) => ({
      tokens: 1000,
      ...(lastOf(r).text.endsWith("nest") && !isSummary(r)
        ? { call: ["ask_inner", { input: "x" }] }
        : { text: "y".repeat(1200) }),
    }),
  });
  await ask("nest");
  await ask("more");
  await eventually(async () =>
    expect((await services.usage.ofMember(visitOf())).days[0]).toMatchObject({ runs: 2, tokens: 5000, cost: 0.01 }),
  );
  expect(requests.filter(isSummary)).toHaveLength(1);
});

test("a server's report lists its heaviest members with their exact figures", async () => {
  const { ask, services } = await setUp({
    script: (r) => ({ text: "OK.", tokens: Number(lastOf(r).text.split(" ").at(-1)) }),
  });
  await ask("1", visitOf("late"));
  for (let i = 0; i < 40; i++) await ask("100", visitOf(`m${i}`));
  await ask("500", visitOf("late"));
  const { members, days } = await services.usage.ofServer("home");
  expect([members.length, members[0], days[0]!.tokens]).toEqual([
    25,
    { id: "late", runs: 2, tokens: 501, cached: 0 },
    4501,
  ]);
});

test("the owner is told once when the total nears, and once when it is reached", async () => {
  const options = {
    url: storeUrl(),
    env: { TOTAL_TOKENS_PER_DAY: "100000" },
    script: () => ({ text: "OK.", tokens: 9000 }),
  };
  const told: string[] = [];
  for (let start = 0; start < 2; start++) {
    const { ask, services, close } = await setUp(options);
    services.alerts.tellOwner = async (text) => void told.push(text);
    for (let i = 0; i < 14; i++) {
      await ask("hi").catch(() => {});
      await services.alerts.review();
    }
    await close();
  }
  expect(told).toEqual([expect.stringContaining("near"), expect.stringContaining("reached")]);
});

test("one oversized question does not tell the owner that the total is used up", async () => {
  const { ask, services } = await setUp({ env: { TOTAL_TOKENS_PER_DAY: "10000" } });
  const told: string[] = [];
  services.alerts.tellOwner = async (text) => void told.push(text);
  expect((await ask("語".repeat(19_000))).text).toContain("daily limit");
  await services.alerts.review();
  expect(told).toEqual([]);
});

test("a question that waits for another's hold stops at once, and pays nothing", async () => {
  const bench = await setUp({ env: { TOTAL_TOKENS_PER_DAY: "6000" }, script: untilAborted });
  bench.send("first", inChannel(1, "b"));
  const { id, admission } = bench.send("second", inChannel(2));
  await admission;
  await sleep(20);
  bench.conversation.controls.stop(inChannel(2));
  expect((await bench.replyTo(id)).kind).toBe("stopped");
  expect([bench.requests.length, (await bench.services.usage.ofMember(visitOf())).days[0]!.tokens]).toEqual([1, 0]);
});

test("a call that is stopped pays for the time that it wrote", async () => {
  const bench = await setUp({ script: untilAborted });
  const { id } = bench.send("go");
  await eventually(() => expect(bench.requests).toHaveLength(1));
  const later = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 600_000);
  bench.conversation.controls.stop(visitOf());
  await new Promise(setImmediate);
  later.mockRestore();
  await bench.replyTo(id);
  const { tokens } = (await bench.services.usage.ofMember(visitOf())).days[0]!;
  expect(tokens).toBe(estimateRequest(bench.requests[0]!) + 4096);
});

test("another process's hold is waited for, and is no reason to refuse", async () => {
  const url = storeUrl();
  const shard = (name: string, script: () => string | Promise<string>) =>
    setUp({ url, script, env: { TOTAL_TOKENS_PER_DAY: "4400" }, identity: { name, owns: () => false } });
  const answer = Promise.withResolvers<string>();
  const [east, west] = [await shard("east", () => answer.promise), await shard("west", () => "OK.")];
  await east.services.processes.refresh();
  east.send("first", inChannel(1, "b"));
  await eventually(() => expect(east.requests).toHaveLength(1));
  const reply = west.ask("second", inChannel(2));
  await sleep(50);
  answer.resolve("OK.");
  expect((await reply).text).toBe("OK.");
});

test("an answer is kept when its usage cannot be saved", async () => {
  const bench = await setUp({ script: () => ((bench.faults.hinder = (table) => table === "usage"), "OK.") });
  expect((await bench.ask("hi")).text).toBe("OK.");
  expect((await bench.services.usage.ofMember(visitOf())).days[0]!.tokens).toBe(10);
});

test("refused questions take no room in their channel", async () => {
  const bench = await setUp({ env: { USER_RUNS_PER_HOUR: "1" }, script: untilAborted });
  await bench.send("running").admission;
  for (let i = 0; i < 250; i++) await bench.send("flood").admission;
  expect((await bench.send("hi", visitOf("b")).admission).status).toBe("accepted");
});
