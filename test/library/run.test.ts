import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Agent, ApprovalError, OutputError, resume, run, stream, trace, z } from "../../src/index.ts";
import { call, counted, never, scripted } from "../agent/support.ts";

const plain = new Agent({ name: "plain", tools: [counted("look")] });

describe("a result", () => {
  test("has a history that is the next run's input", async () => {
    const model = scripted([call("look")], "One.", "Two.");
    const first = await run(plain, "First", { model });
    const input = [...first.history, { role: "user", text: "Second" }];
    const second = await run(plain, input, { model });
    expect(first).toMatchObject({ finalOutput: "One.", lastAgent: plain, usage: { input: 20, cached: 8, output: 4 } });
    expect(model.requests[2].messages).toEqual(input);
    expect(second.history).toEqual([...input, { role: "assistant", text: "Two." }]);
    expect(second.trace).toMatchObject({ workflow: "plain", status: "answered", input: "Second", output: "Two." });
  });

  test("is text when only the agent that took over has an outputType", async () => {
    const typed = new Agent({ name: "typed", outputType: z.object({ n: z.number() }) });
    const model = scripted([call("transfer_to_typed")], '{"n":1}');
    expect((await run(plain.clone({ handoffs: [typed] }), "Hi", { model })).finalOutput).toBe('{"n":1}');
    expect((await run(typed, "Hi", { model })).finalOutput).toEqual({ n: 1 });
  });

  test("says when the answer was cut off, and is never empty or a refusal", async () => {
    const ask = (reply) => run(plain, "Hi", { model: scripted(reply) });
    expect((await ask({ text: "Half", finish: "length" })).notices).toEqual([expect.stringMatching(/cut off/)]);
    await expect(ask(" ")).rejects.toThrow(OutputError);
    await expect(ask({ text: "No.", finish: "refusal" })).rejects.toThrow("The model declined: No.");
  });
});

describe("input", () => {
  test.each([[[{ role: "user", content: "Hi" }]], [[]], [undefined]])("such as %j is refused", async (input) => {
    await expect(run(plain, input, { model: scripted("OK") })).rejects.toThrow(/must be a string, or messages/);
  });

  test("that ends in a call does not run it", async () => {
    const look = counted("look");
    const input = [
      { role: "user", text: "Hi" },
      { role: "assistant", text: "", calls: [call("look")] },
    ];
    const { history } = await run(new Agent({ name: "a", tools: [look] }), input, { model: scripted("OK") });
    expect([look.ran, history[2].text]).toEqual([[], "Not run."]);
  });
});

describe("events", () => {
  test("can be read late, and the result follows", async () => {
    const running = stream(plain, "Hi", { model: scripted([call("look")], "One two") });
    expect((await running.result).finalOutput).toBe("One two");
    const events = await Array.fromAsync(running);
    expect(events.flatMap((event) => event.delta ?? event.call?.name ?? [])).toEqual(["look", "One ", "two"]);
  });

  test("end in the run's error", async () => {
    const model = scripted(() => Promise.reject(new Error("Down")));
    await expect(Array.fromAsync(stream(plain, "Hi", { model }))).rejects.toThrow("Down");
  });

  test("come while the run lasts, and leaving them stops it", async () => {
    const agent = new Agent({ name: "a", tools: [counted("stuck", { execute: never })] });
    const running = stream(agent, "Hi", { model: scripted([call("stuck")]) });
    for await (const event of running) if (event.type === "tool_started") break;
    await expect(running.result).rejects.toMatchObject({ name: "AbortError" });
  });

  test("whose listener throws end the run, and do not pass for a tool's error", async () => {
    const model = scripted([call("look")], "OK");
    const onEvent = ({ type }) => {
      if (type === "tool_finished") throw new Error("Listener");
    };
    await expect(run(plain, "Hi", { model, onEvent })).rejects.toThrow("Listener");
    expect(model.requests).toHaveLength(1);
  });
});

describe("approvals", () => {
  function host(options = {}) {
    const book = counted("book", { needsApproval: true, ...options });
    const model = scripted(({ messages }) => messages[2]?.text ?? [call("book", { n: 2 })]);
    return { book, agent: new Agent({ name: "host", tools: [book], model }) };
  }
  async function pause(agent) {
    const { state, approvals } = await run(agent, "Book", { approve: "later" });
    return { state: JSON.parse(JSON.stringify(state)), decisions: { [approvals[0].callId]: true } };
  }

  test.each([
    [true, /book done/, 1],
    [false, /denied/, 0],
    ["no", /denied/, 0],
  ])("by a callback that gives %j", async (decision, output, runs) => {
    const { agent, book } = host();
    expect((await run(agent, "Book", { approve: async () => decision })).finalOutput).toMatch(output);
    expect(book.ran).toHaveLength(runs);
  });

  test("that nobody answers can be stopped", async () => {
    const controller = new AbortController();
    const approve = () => (controller.abort(new Error("Stop")), never());
    await expect(run(host().agent, "Book", { approve, signal: controller.signal })).rejects.toThrow("Stop");
  });

  test("with no way to decide end in an error that can be resumed", async () => {
    const { agent, book } = host();
    const error = await run(agent, "Book").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ApprovalError);
    expect(book.ran).toEqual([]);
    expect((await resume(agent, error.paused.state, { approve: () => true })).finalOutput).toBe("book done");
  });

  test("decided later keep the run's usage and spans", async () => {
    const { agent } = host();
    const { state, decisions } = await pause(agent);
    expect((await resume(agent, state, { approve: "later" })).status).toBe("paused");
    const result = await resume(agent, state, { decisions });
    expect([result.usage.input, result.trace.id]).toEqual([20, state.id]);
    expect(result.trace.spans.map(({ kind }) => kind).join()).toBe("agent,model,agent,tool,model");
  });

  test("run once when one state is resumed several times", async () => {
    const { agent, book } = host();
    const { state, decisions } = await pause(agent);
    const both = await Promise.allSettled([1, 2].map(() => resume(agent, state, { decisions })));
    expect(both.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
    await expect(resume(agent, state, { approve: () => true })).rejects.toThrow(/resumed already/);
    expect(book.ran).toHaveLength(1);
  });

  test("can be tried again after a save that failed", async () => {
    const { agent, book } = host();
    const { state, decisions } = await pause(agent);
    const save = () => Promise.reject(new Error("Disk full"));
    await expect(resume(agent, state, { decisions, save })).rejects.toThrow("Disk full");
    expect(book.ran).toEqual([]);
    expect((await resume(agent, state, { decisions })).finalOutput).toBe("book done");
  });

  test("interrupted in the middle have an unknown outcome", async () => {
    const controller = new AbortController();
    const { agent, book } = host({ execute: () => (controller.abort(new Error("Crash")), never()) });
    let saved;
    const options = { approve: () => true, signal: controller.signal, save: (state) => void (saved = state) };
    await expect(run(agent, "Book", options)).rejects.toThrow("Crash");
    const { finalOutput, notices } = await resume(agent, saved);
    expect(finalOutput).toMatch(/outcome is unknown/);
    expect([notices.length, book.ran.length]).toEqual([1, 1]);
  });

  test("refuse a wrong agent, state or decision", async () => {
    const { agent } = host();
    const { state, decisions } = await pause(agent);
    const [callId] = Object.keys(decisions);
    await expect(resume(plain, state)).rejects.toThrow(/began with the agent "host"/);
    await expect(resume(agent, JSON.stringify(state))).rejects.toThrow(/not a saved run/);
    await expect(resume(agent, state, { decisions: { other: true } })).rejects.toThrow(/"other" does not wait/);
    await expect(resume(agent, state, { decisions: { [callId]: "no" } })).rejects.toThrow(/true or false/);
  });
});

test("trace groups its own runs, and not those beside it", async () => {
  const ask = async () => (await run(plain, "Hi", { model: scripted(() => sleep(1, "OK")) })).trace;
  const [[a1, a2], b, alone] = await Promise.all([
    trace("A", async () => [await ask(), await trace("Inner", ask)]),
    trace("B", ask),
    ask(),
  ]);
  expect([a1, a2, b, alone].map(({ workflow }) => workflow)).toEqual(["A", "Inner", "B", "plain"]);
  expect(a1.groupId).toBe(a2.groupId);
  expect(new Set([a1.groupId, b.groupId, alone.groupId]).size).toBe(3);
});
