import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Agent } from "../../src/agent/agent.ts";
import { redactor } from "../../src/agent/secrets.ts";
import { noticesOf } from "../../src/agent/state.ts";
import { tool } from "../../src/agent/tool.ts";
import { call, counted, never, play, scripted } from "./support.ts";

const holding = (...tools) => new Agent({ name: "helper", instructions: "Help.", tools });

test("a tool's result goes back to the model, whose next reply is the answer", async () => {
  const model = scripted([call("look", { n: 1 })], "Found.");
  const history = [{ role: "user", text: "Earlier" }];
  const { text, state, events } = await play(holding(counted("look")), model, { history });
  expect(text).toBe("Found.");
  expect(model.requests[1].instructions).toBe("Help.");
  expect(model.requests[1].messages.map((message) => message.text)).toEqual(["Earlier", "Hi", "", "look done"]);
  expect(state).toMatchObject({ usage: { input: 20, cached: 8, output: 4 }, toolsUsed: ["look"], hasActed: false });
  expect(events.map(({ type }) => type).join(" ")).toBe(
    "agent_started model_started model_finished tool_started tool_finished model_started model_finished",
  );
});

test("text is streamed only when somebody watches", async () => {
  const deltas = async (stream) =>
    (await play(holding(), scripted("One two"), { stream })).events.flatMap((event) => event.delta ?? []);
  expect(await deltas(true)).toEqual(["One ", "two"]);
  expect(await deltas(false)).toEqual([]);
});

describe("calls", () => {
  test("of one turn run side by side, and their results keep the calls' order", async () => {
    const second = Promise.withResolvers();
    const slow = counted("slow", { execute: () => second.promise.then(() => sleep(1, "slow done")) });
    const fast = counted("fast", { execute: () => second.resolve() });
    const { results } = await play(holding(slow, fast), scripted([call("slow"), call("fast")], "OK"));
    expect(results.map(({ text }) => text)).toEqual(["slow done", "Done."]);
  });

  test.each([
    ["malformed JSON", call("look", '{"n":'), /not a valid JSON object/],
    ["a bare string", call("look", '"Berlin"'), /not a valid JSON object/],
    ["a list", call("look", "[1]"), /not a valid JSON object/],
    ["wrong arguments", call("look", { n: "many" }), /wrong arguments[^]*expected number[^]*at n/],
    ["an unknown tool", call("peek"), /no such tool.*Available: look/],
    ["cut-off arguments", call("look", { n: 1 }, { cut: true }), /cut off/],
  ])("with %s do not run, and the model is told why", async (_, bad, why) => {
    const look = counted("look");
    const model = scripted([bad], "Sorry.");
    expect((await play(holding(look), model)).text).toBe("Sorry.");
    expect(look.ran).toEqual([]);
    expect(model.requests[1].messages.at(-1)).toMatchObject({ failed: true, text: expect.stringMatching(why) });
  });

  test.each([
    ['{"n":"3","note":null}', { n: 3 }],
    ['{"note":"3"}', { note: "3" }],
    [" ", {}],
    ["null", {}],
  ])("with the arguments %j run with %j", async (written, input) => {
    const look = counted("look");
    await play(holding(look), scripted([call("look", written)], "OK"));
    expect(look.ran).toEqual([input]);
  });

  test("that throw give the model the message", async () => {
    const broken = counted("broken", { execute: () => Promise.reject(new Error("No such town.")) });
    const { results } = await play(holding(broken), scripted([call("broken")], "OK"));
    expect(results).toMatchObject([{ text: "Error: No such town.", failed: true }]);
  });

  test("end at their time limit even when they ignore the signal", async () => {
    let signal;
    const stuck = counted("stuck", { timeoutMs: 10, execute: (_, given) => ((signal = given.signal), never()) });
    const { results } = await play(holding(stuck), scripted([call("stuck")], "OK"));
    expect(results[0].text).toMatch(/took more than 0.01 seconds/);
    expect(signal.aborted).toBe(true);
  });

  test("may have no time limit", async () => {
    const slow = counted("slow", { timeoutMs: Infinity, execute: () => sleep(20, "late") });
    expect((await play(holding(slow), scripted([call("slow")], "OK"))).results[0].text).toBe("late");
  });

  test("have their result redacted, then capped", async () => {
    const secret = "sk-0123456789abcdef";
    const long = counted("long", { execute: () => `${"x".repeat(11_960)}${secret}${"y".repeat(9000)}` });
    const { results } = await play(holding(long), scripted([call("long")], "OK"), { redact: redactor([secret]) });
    expect(results[0].text).toHaveLength(12_000);
    expect(results[0].text).toMatch(/x\[secret\]y+\n\[The result was cut here.\]$/);
  });

  test("may return what plain JSON would lose or choke on", async () => {
    const circular = { self: {} };
    circular.self = circular;
    const values = [{ big: 2n ** 64n, map: new Map([["a", 1]]), set: new Set([1]) }, circular];
    const give = counted("give", { execute: ({ n }) => values[n] });
    const { results } = await play(holding(give), scripted([call("give", { n: 0 }), call("give", { n: 1 })], "OK"));
    expect(results[0].text).toBe('{"big":"18446744073709551616","map":{"a":1},"set":[1]}');
    expect(results[1].text).toMatch(/^Done, but/);
  });

  test("past the sixteenth of a turn get a result but do not run", async () => {
    const look = counted("look");
    const calls = Array.from({ length: 20 }, (_, n) => call("look", { n }));
    const { results } = await play(holding(look), scripted(calls, "OK"));
    expect([look.ran.length, results.length]).toEqual([16, 20]);
  });

  test("to a tool that the asker may not use are refused, and it is not offered", async () => {
    const closed = counted("closed");
    const model = scripted([call("closed")], "OK");
    await play(holding(closed, counted("open")), model, { allows: ({ name }) => name === "open" });
    expect(model.requests[0].toolNames).toEqual(["open"]);
    expect(closed.ran).toEqual([]);
  });

  test("fail when what they attach is no file", async () => {
    const draw = counted("draw", { execute: (_, { attach }) => attach({ name: "chart.png", base64: 7 }) });
    const { results, state } = await play(holding(draw), scripted([call("draw")], "Sorry."));
    expect(results).toMatchObject([{ failed: true, text: expect.stringContaining("mediaType") }]);
    expect(state.attachments).toEqual([]);
  });

  test("attach at most eight files, and each file and credit once", async () => {
    const draw = counted("draw", {
      execute({ n }, { attach, credit }) {
        attach({ name: "chart.png", mediaType: "image/png", base64: String(n) });
        credit({ text: "Source", url: "https://example.org" });
      },
    });
    const calls = [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => call("draw", { n }));
    const { state } = await play(holding(draw), scripted(calls, "OK"));
    expect(state.attachments.map(({ base64 }) => base64).join("")).toBe("01234567");
    expect(state.credits).toHaveLength(1);
    expect(noticesOf(state)).toEqual(["Only the first 8 files are attached."]);
  });
});

describe("one abort signal", () => {
  test("stops the tools, and no model call follows", async () => {
    const controller = new AbortController();
    let signal;
    const stuck = counted("stuck", {
      execute(_, given) {
        signal = given.signal;
        controller.abort(new Error("Stop"));
        return never();
      },
    });
    const later = counted("later", { execute: never });
    const model = scripted([call("stuck"), call("later")]);
    await expect(play(holding(stuck, later), model, { signal: controller.signal })).rejects.toThrow("Stop");
    expect(signal.aborted).toBe(true);
    expect(later.ran).toEqual([]);
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0].signal).toBe(controller.signal);
  });

  test("that came first starts nothing", async () => {
    const model = scripted("OK");
    await expect(play(holding(), model, { signal: AbortSignal.abort(new Error("Stop")) })).rejects.toThrow("Stop");
    expect(model.requests).toEqual([]);
  });
});

describe("a run ends", () => {
  test("after ten turns, with a last one that has no tools", async () => {
    let n = 0;
    const look = counted("look");
    const model = scripted(({ tools }) => ({ text: tools.length ? "" : "So far.", calls: [call("look", { n: n++ })] }));
    const { text, state } = await play(holding(look), model);
    expect([text, look.ran.length, model.requests.length]).toEqual(["So far.", 10, 11]);
    expect(model.requests[10].instructions).toMatch(/cannot call tools/);
    expect(state.frame.messages.at(-1)).toEqual({ role: "assistant", text: "So far." });
  });

  test("early when the same call gets the same result, but not while the result changes", async () => {
    const repeat = () => scripted(({ tools }) => (tools.length ? [call("look")] : "Stuck."));
    const same = counted("look");
    const changing = counted("look", { execute: () => changing.ran.length });
    await play(holding(same), repeat());
    await play(holding(changing), repeat());
    expect([same.ran.length, changing.ran.length]).toEqual([3, 10]);
  });
});

describe("definitions", () => {
  test("give the model a lean schema", () => {
    const parameters = z.object({ days: z.number().int().default(3).describe("How many") });
    expect(tool({ name: "t", description: "", parameters, execute() {} }).parameters).toEqual({
      type: "object",
      properties: { days: { type: "integer", default: 3, description: "How many" } },
    });
  });

  test("are refused when a server would refuse them", () => {
    expect(() => counted("two words")).toThrow(/"two words" must be/);
    expect(() => new Agent({ name: " " })).toThrow(/needs a name/);
    expect(() => holding(counted("a"), counted("a"))).toThrow(/two tools named "a"/);
    const agent = new Agent({ name: "a", handoffs: [holding()] });
    expect(() => agent.addHandoff(holding())).toThrow(/two tools named "transfer_to_helper"/);
  });

  test("may take tools from a source that changes between turns", async () => {
    const tools = [counted("first", { execute: () => tools.push(counted("second")) })];
    const model = scripted([call("first")], "OK");
    await play(
      holding(() => tools),
      model,
    );
    expect(model.requests.map(({ toolNames }) => toolNames)).toEqual([["first"], ["first", "second"]]);
  });
});
