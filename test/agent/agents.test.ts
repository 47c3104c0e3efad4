import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Agent, handoff } from "../../src/agent/agent.ts";
import { GuardrailError } from "../../src/agent/guardrails.ts";
import { OutputError } from "../../src/agent/output.ts";
import { newRunState } from "../../src/agent/state.ts";
import { TOOL_NAME } from "../../src/agent/tool.ts";
import { SpanRecorder } from "../../src/agent/trace.ts";
import { withoutToolTraffic } from "../../src/agent/transcript.ts";
import { call, counted, play, scripted } from "./support.ts";

const spanish = new Agent({
  name: "Español",
  description: "Spanish",
  instructions: "Habla.",
  tools: [counted("mira")],
});
const front = (options = {}) =>
  new Agent({ name: "front", instructions: "Greet.", tools: [counted("look")], handoffs: [spanish], ...options });
const transfer = () => call("transfer_to_espanol");

describe("a handoff", () => {
  test("replaces the instructions and tools, and passes the history on", async () => {
    const model = scripted([transfer()], "Hola");
    const history = [{ role: "user", text: "Earlier" }];
    const { agent, events } = await play(front(), model, { history, instructions: "Be kind." });
    expect(model.requests[0].tools[1]).toMatchObject({ name: "transfer_to_espanol", description: "Spanish" });
    expect(model.requests[1]).toMatchObject({ instructions: "Habla.\n\nBe kind.", toolNames: ["mira"] });
    expect(model.requests[1].messages.map(({ role }) => role)).toEqual(["user", "user", "assistant", "tool"]);
    expect(agent).toBe(spanish);
    expect(events).toContainEqual({ type: "handoff", from: "front", to: "Español" });
  });

  test("filters what came before it, and not the target's own calls", async () => {
    const agent = front({ handoffs: [handoff(spanish, { filter: withoutToolTraffic })] });
    const model = scripted([call("look")], { text: "One moment.", calls: [transfer()] }, [call("mira")], "Hola");
    const { results } = await play(agent, model);
    expect(model.requests[2].messages).toEqual([{ role: "user", text: "Hi" }]);
    expect(model.requests[3].messages.map(({ text }) => text)).toEqual(["Hi", "", "mira done"]);
    expect(results).toHaveLength(3);
  });

  test("may change what its filter is given, and the history stays as it was", async () => {
    const filter = (messages) => messages.map((message) => Object.assign(message, { text: "Hidden" }));
    const history = [{ role: "user", text: "Earlier" }];
    const model = scripted([transfer()], "Hola");
    const { state } = await play(front({ handoffs: [handoff(spanish, { filter })] }), model, { history });
    expect(model.requests[1].messages[0].text).toBe("Hidden");
    expect([history[0].text, state.frame.messages[0].text]).toEqual(["Earlier", "Hi"]);
  });

  test("loop ends", async () => {
    const a = new Agent({ name: "a" });
    a.addHandoff(new Agent({ name: "b", handoffs: [a] }));
    const model = scripted(({ tools }) => (tools.length ? [call(tools[0].name)] : "Enough."));
    const { text, state } = await play(a, model);
    expect([text, state.frame.handoffs.length]).toEqual(["Enough.", 4]);
  });

  test("that comes second in a turn is ignored", async () => {
    const agent = front({ handoffs: [spanish, new Agent({ name: "other" })] });
    const outcome = await play(agent, scripted([transfer(), call("transfer_to_other")], "Hola"));
    expect(outcome.agent).toBe(spanish);
    expect(outcome.results[1]).toMatchObject({ failed: true, text: expect.stringMatching(/^Ignored/) });
  });

  test("does not outlast its run", async () => {
    const agent = front();
    const { state } = await play(agent, scripted([transfer()], "Hola"));
    expect((await play(agent, scripted("Hello"), { history: state.frame.messages })).agent).toBe(agent);
  });

  test("has a legal name of its own in any script", () => {
    const names = ["天气", "翻译", "Погода", "x".repeat(99)].map((name) => handoff(new Agent({ name })).name);
    expect(new Set(names).size).toBe(4);
    for (const name of names) expect(name).toMatch(TOOL_NAME);
  });
});

describe("an agent used as a tool", () => {
  const asking = () => scripted([call("ask_espanol", { input: "Translate" })], [call("mira")], "Hola", "It is Hola.");

  test("sees its question alone, and returns to its caller", async () => {
    const agent = front({ tools: [spanish.asTool()] });
    const model = asking();
    const outcome = await play(agent, model, { history: [{ role: "user", text: "Earlier" }], stream: true });
    expect(model.requests[1]).toMatchObject({ messages: [{ text: "Translate" }], stream: undefined });
    expect(outcome).toMatchObject({ text: "It is Hola.", results: [{ text: "Hola" }] });
    expect(outcome.agent).toBe(agent);
    expect(outcome.state.usage.input).toBe(40);
  });

  test("has its spans under its call's", async () => {
    const spans = [];
    const recorder = new SpanRecorder(spans);
    await play(front({ tools: [spanish.asTool()] }), asking(), { emit: (event) => recorder.record(event) });
    recorder.close(false);
    expect(spans.map(({ name, parent }) => `${spans[parent]?.name ?? ""}>${name}`)).toEqual([
      ">front",
      "front>scripted",
      "front>ask_espanol",
      "ask_espanol>Español",
      "Español>scripted",
      "Español>mira",
      "Español>scripted",
      "front>scripted",
    ]);
    expect(spans.every(({ startedAt, endedAt }) => endedAt >= startedAt)).toBe(true);
    expect(spans[1]).toMatchObject({ input: "Hi", usage: { cached: 4 } });
  });

  test("that fails tells its caller what it had done", async () => {
    const down = () => Promise.reject(new Error("Down."));
    const model = scripted([call("ask_espanol", { input: "Go" })], [call("mira")], down, "Sorry.");
    const { results } = await play(front({ tools: [spanish.asTool()] }), model);
    expect(results[0].text).toBe("Error: Down.\nTools that had run: mira.");
  });

  test("cannot nest without end", async () => {
    const tools = [];
    const agent = new Agent({ name: "self", tools: [() => tools] });
    tools.push(agent.asTool());
    const model = scripted(({ messages }) =>
      messages.length === 1 ? [call("ask_self", { input: "Again" })] : messages.at(-1).text,
    );
    expect((await play(agent, model)).text).toBe("Error: Agents nest at most 3 deep.");
  });
});

describe("toolUseBehavior", () => {
  const tools = [counted("look"), counted("show")];

  test.each([
    [undefined, "Worded."],
    ["run_llm_again", "Worded."],
    ["stop_on_first_tool", "look done"],
    [["show"], "show done"],
    [["other"], "Worded."],
  ])("%j answers %j", async (toolUseBehavior, text) => {
    const model = scripted([call("look"), call("show")], "Worded.");
    expect((await play(front({ tools, toolUseBehavior }), model)).text).toBe(text);
  });

  test("stops at neither a failed call nor a handoff", async () => {
    const agent = front({ toolUseBehavior: "stop_on_first_tool" });
    expect((await play(agent, scripted([call("look", "{")], [call("look")]))).text).toBe("look done");
    expect((await play(agent, scripted([transfer()], "Hola"))).text).toBe("Hola");
  });
});

describe("structured output", () => {
  const agent = front({ outputType: z.object({ guests: z.number() }) });

  test("is validated, and not streamed", async () => {
    const model = scripted('```json\r\n{"guests":2}\r\n```');
    expect((await play(agent, model, { stream: true })).value).toEqual({ guests: 2 });
    expect(model.requests[0]).toMatchObject({ outputSchema: { required: ["guests"] }, stream: undefined });
  });

  test("gets one chance to mend", async () => {
    const mending = scripted('{"guests":"two"}', '{"guests":2}');
    expect((await play(agent, mending)).value).toEqual({ guests: 2 });
    expect(mending.requests[1].messages.at(-1).text).toMatch(/expected number[^]*guests/);
    const stubborn = scripted("Two.");
    await expect(play(agent, stubborn)).rejects.toThrow(OutputError);
    expect(stubborn.requests).toHaveLength(2);
  });

  test("binds the agent that takes over", async () => {
    expect((await play(agent, scripted([transfer()], "Dos.", '{"guests":2}'))).value).toEqual({ guests: 2 });
  });

  test("reports a refusal as one", async () => {
    await expect(play(agent, scripted({ text: "No.", finish: "refusal" }))).rejects.toThrow("declined: No.");
  });
});

describe("guardrails", () => {
  const forbid = (word) => [async (text) => (text.includes(word) ? `No ${word}.` : undefined)];

  test("on input end the run before any model call, whichever new message trips them", async () => {
    const model = scripted("OK");
    const state = newRunState(["homework", "please"].map((text) => ({ role: "user", text })));
    const run = play(front({ inputGuardrails: forbid("homework") }), model, { state });
    await expect(run).rejects.toEqual(new GuardrailError("No homework."));
    expect(model.requests).toEqual([]);
  });

  test("on input cover a question that is edited in the middle of a run", async () => {
    const agent = front({ inputGuardrails: forbid("homework") });
    const { saves } = await play(agent, scripted([transfer()], "Hola"));
    const state = saves.at(-1);
    state.frame.messages.push({ role: "user", text: "I meant homework" });
    await expect(play(agent, scripted("OK"), { state })).rejects.toThrow("No homework.");
  });

  test("on input do not judge the loop's own request to mend", async () => {
    const agent = front({ inputGuardrails: forbid("schema"), outputType: z.number() });
    expect((await play(agent, scripted("One", "1"))).value).toBe(1);
  });

  test("of a handoff's target see the input", async () => {
    const agent = front({ handoffs: [spanish.clone({ inputGuardrails: forbid("Hi") })] });
    await expect(play(agent, scripted([transfer()], "Hola"))).rejects.toThrow("No Hi.");
  });

  test("on output hold after a handoff, and no rejected word is streamed", async () => {
    const model = scripted([transfer()], "Un secreto");
    const run = play(front({ outputGuardrails: forbid("secreto") }), model, { stream: true });
    await expect(run).rejects.toThrow("No secreto.");
    expect(model.requests.map(({ stream }) => stream)).toEqual([undefined, undefined]);
  });
});

test("instructions follow the context, and each agent has its own model and settings", async () => {
  const own = scripted("Hola");
  const target = spanish.clone({
    model: own,
    modelSettings: { temperature: 0 },
    instructions: async ({ asker }) => `Greet ${asker.name}.`,
  });
  const shared = scripted([transfer()]);
  await play(front({ handoffs: [target] }), shared, { context: { asker: { id: "1", name: "Member A" } } });
  expect(shared.requests.map(({ settings }) => settings)).toEqual([{}]);
  expect(own.requests).toMatchObject([{ instructions: "Greet Member A.", settings: { temperature: 0 } }]);
});
