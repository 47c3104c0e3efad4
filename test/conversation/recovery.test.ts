import { expect, test } from "vitest";
import { lull } from "../../src/agent/lull.ts";
import { tool } from "../../src/agent/tool.ts";
import { eventually, lastOf, setUp, storeUrl, untilAborted, visitOf } from "./support.ts";

const never = () => new Promise<never>(() => {});

test("the next start goes on from the last completed step, in order", async () => {
  const url = storeUrl();
  let runs = 0;
  const tools = [tool({ name: "look", description: "", execute: () => `Result ${++runs}` })];
  const first = await setUp({
    url,
    tools,
    script: (r) => (lastOf(r).role === "user" ? { call: ["look"] } : untilAborted(r)),
  });
  const [running, waiting] = [first.send("one"), first.send("two")];
  await eventually(() => expect(first.requests).toHaveLength(2));
  // A step is saved when the process next waits.
  await lull();
  await first.crash();

  const second = await setUp({ url, tools, script: (r) => lastOf(r).text.slice(-8) });
  await second.replyTo(waiting.id);
  expect(second.delivered).toMatchObject([{ id: running.id, text: "Result 1", maybeSent: true }, { id: waiting.id }]);
  expect(runs).toBe(1);
});

test("a side effect cut off by a crash is not repeated, and both model and member are told", async () => {
  const url = storeUrl();
  let runs = 0;
  const tools = [tool({ name: "send", description: "", sideEffects: true, execute: () => (runs++, never()) })];
  const first = await setUp({ url, tools, script: () => ({ call: ["send"] }) });
  const { id } = first.send("go");
  await eventually(() => expect(runs).toBe(1));
  await first.crash();

  // The model even tries again.
  const second = await setUp({
    url,
    tools,
    script: (r) => (r.messages.length === 3 ? { call: ["send"] } : r.messages[2]!.text),
  });
  const { text, notices } = await second.replyTo(id);
  expect([text, ...notices]).toEqual([expect.stringContaining("unknown"), expect.stringContaining("unknown")]);
  expect(runs).toBe(1);
});

test("after five crashes a question gets a notice, and the one behind it an answer", async () => {
  const url = storeUrl();
  let bench = await setUp({ url, script: untilAborted });
  const [poison, innocent] = [bench.send("poison"), bench.send("innocent")];
  await innocent.admission;
  for (let crash = 1; crash <= 5; crash++) {
    await eventually(() => expect(bench.requests).toHaveLength(1));
    await bench.crash();
    bench = await setUp({ url, script: (r) => (lastOf(r).text.endsWith("poison") ? untilAborted(r) : "OK.") });
  }
  expect((await bench.replyTo(poison.id)).text).toContain("crashed 5 times");
  expect((await bench.replyTo(innocent.id)).text).toBe("OK.");
  expect(bench.requests).toHaveLength(1);
});

test("orderly stops are not crashes, and a question asked during one is kept", async () => {
  const url = storeUrl();
  let bench = await setUp({ url, script: untilAborted });
  const slow = bench.send("slow");
  await slow.admission;
  for (let stop = 1; stop <= 6; stop++) {
    await bench.close();
    bench = await setUp({ url, script: untilAborted });
  }
  await bench.conversation.close(0);
  const late = bench.send("late");
  expect((await late.admission).status).toBe("accepted");
  await bench.close();

  bench = await setUp({ url });
  expect([(await bench.replyTo(slow.id)).text, (await bench.replyTo(late.id)).text]).toEqual(["OK.", "OK."]);
});

test("an approval request survives a crash, and is not shown again", async () => {
  const url = storeUrl();
  const tools = [tool({ name: "book", description: "", needsApproval: true, execute: () => "Booked." })];
  const first = await setUp({ url, tools, script: () => ({ call: ["book"] }) });
  const { id } = await first.ask("go");
  await first.crash();

  const second = await setUp({ url, tools, script: (r) => lastOf(r).text });
  await second.conversation.controls.decide({ visit: visitOf(), questionId: id, round: 0 }, true);
  await second.replyTo(id, 1);
  expect(second.delivered).toMatchObject([{ text: "Booked." }]);
});

test("a process takes up only its own servers' questions", async () => {
  const url = storeUrl();
  const first = await setUp({ url, script: untilAborted });
  const sent = ["east", "west"].map((server) => first.send("hi", visitOf("a", { server, channel: server })));
  await Promise.all(sent.map(({ admission }) => admission));
  await first.crash();

  for (const [at, name] of ["east", "west"].entries()) {
    const shard = await setUp({ url, identity: { name, owns: (server) => server === name } });
    await shard.replyTo(sent[at]!.id);
    expect(shard.requests).toHaveLength(1);
  }
});

test("an approval request that the store missed is saved when it is back", async () => {
  const tools = [tool({ name: "book", description: "", needsApproval: true, execute: () => "Booked." })];
  const bench = await setUp({ tools, script: () => ({ call: ["book"] }) });
  bench.faults.hinder = (table) => table === "questions" && bench.delivered.length > 0;
  await bench.ask("go");
  bench.faults.hinder = undefined;
  await eventually(async () => expect(await bench.dump()).toContain('"parked":true'));
});
