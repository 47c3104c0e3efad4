import { expect, test } from "vitest";
import { ModelError, type ModelRequest } from "../../../src/agent/model.ts";
import { estimateMessages } from "../../../src/agent/usage.ts";
import { eventually, isSummary, lastOf, setUp, textOf, visitOf } from "../support.ts";

const env = { CONTEXT_TOKENS: "1000", USER_RUNS_PER_HOUR: "0", USER_TOKENS_PER_DAY: "0" };
const ANSWER = "word ".repeat(60);

test("nobody waits for a summary, and it then stands in for the oldest exchanges", async () => {
  const summary = Promise.withResolvers<string>();
  const { ask, requests, services } = await setUp({ env, script: (r) => (isSummary(r) ? summary.promise : ANSWER) });
  for (let i = 0; i < 13; i++) await ask(`question ${i}.`);
  expect(textOf(requests.find(isSummary))).toContain("question 0.");
  expect(textOf(requests.at(-1))).toContain("question 0.");

  summary.resolve("The gist.");
  await eventually(async () => expect((await services.histories.read("general")).summary).toBeDefined());
  await ask("and now?");
  expect(textOf(requests.at(-1))).toMatch(
    /^\[Summary of earlier messages\]\nThe gist\.(?!.*question 0\.).*question 11\..*question 12\./s,
  );
});

test("a summary's request begins as the answers' do, and is made again without tools if the model calls one", async () => {
  const { ask, requests, services } = await setUp({
    env,
    script: (r) => (!isSummary(r) ? ANSWER : r.tools.length > 0 ? { call: ["forget", { all: true }] } : "The gist."),
  });
  for (let i = 0; !requests.some(isSummary); i++) await ask(`question ${i}.`);
  await eventually(async () => expect((await services.histories.read("general")).summary?.text).toBe("The gist."));
  const [cheap, plain] = requests.filter(isSummary);
  const { instructions, tools, messages } = requests[requests.indexOf(cheap!) - 1]!;
  expect(cheap).toMatchObject({ instructions, tools });
  expect(cheap!.messages.slice(0, -1)).toEqual(messages.slice(0, cheap!.messages.length - 1));
  expect(plain!.tools).toEqual([]);
});

test("a failed summary loses nothing", async () => {
  const bench = await setUp({ env, script: (r) => (isSummary(r) ? { text: "Half a", finish: "length" } : ANSWER) });
  for (let i = 0; i < 30; i++) await bench.ask(`question ${i}.`);
  expect((await bench.services.histories.read("general")).exchanges).toHaveLength(30);

  bench.requests.length = 0;
  bench.script = (r) => (isSummary(r) ? "The gist." : ANSWER);
  while (!bench.requests.some(isSummary)) await bench.ask("again");
  await eventually(async () =>
    expect((await bench.services.histories.read("general")).exchanges.length).toBeLessThan(12),
  );
  const seen =
    bench.requests.filter(isSummary).map(textOf).join() +
    JSON.stringify(await bench.services.histories.read("general"));
  for (let i = 0; i < 30; i++) expect(seen).toContain(`question ${i}.`);
});

test("an overflow shrinks the history and tries again, and soon stops happening", async () => {
  let overflows = 0;
  const script = (request: ModelRequest) => {
    if (estimateMessages(request.messages) <= 1500) return isSummary(request) ? "The gist." : ANSWER;
    overflows++;
    throw new ModelError("context_overflow", "too long");
  };
  const { ask } = await setUp({ env: { ...env, CONTEXT_TOKENS: "12000" }, script });
  for (let i = 0; i < 60; i++) expect((await ask(`question ${i}.`)).kind).toBe("answer");
  expect(overflows).toBe(1);
  expect((await ask("x".repeat(10_000))).text).toBe("That is more than the model can read at once.");
  expect((await ask("fine")).kind).toBe("answer");
});

test("the record and the prompt of an old channel are no larger than a young one's", async () => {
  const { ask, services, requests } = await setUp({ env, script: (r) => (isSummary(r) ? "The gist." : ANSWER) });
  const largestOver = async (questions: number) => {
    let [record, prompt] = [0, 0];
    for (let i = 0; i < questions; i++) {
      await ask("question");
      record = Math.max(record, JSON.stringify(await services.histories.read("general")).length);
      prompt = Math.max(prompt, textOf(requests.pop()).length);
    }
    return { record, prompt };
  };
  const young = await largestOver(100);
  const old = await largestOver(1000);
  expect(old.record).toBeLessThan(young.record * 1.2);
  expect(old.prompt).toBeLessThan(young.prompt * 1.2);
});

test("a reset clears the history, and what came before it is not read back in", async () => {
  const { ask, conversation, requests } = await setUp();
  await ask("old question");
  await expect(conversation.reset(visitOf())).rejects.toThrow("Manage Messages");
  await conversation.reset(visitOf("a", { starter: "a" }));
  const source = { id: "m1", at: Date.now() - 1000, author: { id: "b", name: "Member b" } };
  await ask("new", visitOf(), { route: [{ label: "earlier", text: "old chatter", source }] });
  expect(textOf(requests[1])).not.toContain("old");
});

test("a run of commands is remembered up to a cap", async () => {
  const { ask, conversation, requests } = await setUp();
  await ask("real question");
  for (let i = 0; i < 50; i++)
    await conversation.note(visitOf(), { id: `n${i}`, command: `/calc ${i}`, result: `= ${i}` });
  await ask("and doubled?");
  expect(requests[1]!.messages).toHaveLength(23);
  expect(textOf(requests[1])).toMatch(/real question.*\/calc 49\n= 49/s);
});

test("summaries that keep failing cost little, and lose nothing", async () => {
  const bench = await setUp({ env, script: (r) => (isSummary(r) ? { text: "Half a", finish: "length" } : ANSWER) });
  for (let i = 0; i < 200; i++) await bench.ask("question");
  // Each try is two requests: one that begins as the answers do, then a plain one.
  expect(bench.requests.filter(isSummary).length).toBeLessThan(2 * 20);
  expect((await bench.services.histories.read("general")).exchanges.length).toBe(200);
});

test("an exchange that the model will not summarise is dropped, and blocks no other", async () => {
  const summarise = (text: string) =>
    text.includes("poison") ? ({ text: "No.", finish: "refusal" } as const) : text.match(/q\d+\./g)!.join(" ");
  const { ask, services } = await setUp({ env, script: (r) => (isSummary(r) ? summarise(textOf(r)) : ANSWER) });
  for (let i = 0; i < 25; i++) await ask(i === 2 ? "poison" : `q${i}.`);
  expect((await services.histories.read("general")).summary?.text).toContain("q0. q1. q3. q4.");
});

test("an oversized exchange is kept cut, with its question, and pushes nothing out", async () => {
  const { ask, requests } = await setUp();
  await ask("earlier words");
  await ask("what is this?", visitOf("b"), { route: [{ label: "file", text: `start ${"語".repeat(50_000)}` }] });
  await ask("next");
  expect(textOf(requests.at(-1))).toMatch(/earlier words.*start.*what is this\?/s);
  expect(estimateMessages(requests.at(-1)!.messages)).toBeLessThan(7500);
});

test("reasoning and free commands cannot swell a history", async () => {
  const script = (r: ModelRequest) => (isSummary(r) ? "The gist." : { text: "OK.", opaque: "x".repeat(3000) });
  const { ask, conversation, services, requests } = await setUp({ env, script });
  for (let i = 0; i < 25; i++) await ask("hi");
  expect(JSON.stringify(await services.histories.read("general")).length).toBeLessThan(30_000);
  await ask("real question");
  for (let i = 0; i < 10; i++)
    await conversation.note(visitOf("b"), { id: `n${i}`, command: "/calc 9^999", result: "9".repeat(950) });
  await ask("next");
  expect(textOf(requests.findLast((request) => !isSummary(request)))).toContain("real question");
});

test("one member's oversized question does not shorten the channel's history", async () => {
  const script = (request: ModelRequest) => {
    // A digit is a token, which the estimate cannot know.
    if (textOf(request).length > 4200 && lastOf(request).text.includes("111"))
      throw new ModelError("context_overflow", "too long");
    return ANSWER;
  };
  const { ask, services } = await setUp({ script });
  await ask("first");
  expect((await ask("1".repeat(4000), visitOf("b"))).kind).toBe("answer");
  expect(services.summaries.limitOf("general")).toBe(12_000);
});
