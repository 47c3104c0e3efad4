import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Agent } from "../../src/agent/agent.ts";
import { newRunState, noticesOf } from "../../src/agent/state.ts";
import { openCalls } from "../../src/agent/transcript.ts";
import { call, copy, counted, never, play, scripted } from "./support.ts";

function host(options = {}) {
  const book = counted("book", { needsApproval: true, ...options });
  const look = counted("look");
  return { book, look, agent: new Agent({ name: "host", tools: [book, look] }) };
}

function decided(paused, ...decisions) {
  const state = copy(paused.state);
  decisions.forEach((decision, at) => (state.decisions[paused.approvals[at].callId] = decision));
  return { state };
}

describe("a call that needs approval", () => {
  test("pauses with the arguments that it will run with, while its neighbours run once", async () => {
    const { agent, book, look } = host();
    const model = scripted([call("book", { n: "2", extra: 1 }), call("look")], "Booked.");
    const paused = await play(agent, model);
    expect(paused.status).toBe("paused");
    expect(paused.approvals).toEqual([{ callId: expect.any(String), tool: "book", input: { n: 2 } }]);
    expect(book.ran).toEqual([]);

    const { text, results } = await play(agent, model, decided(paused, true));
    expect([text, book.ran, look.ran]).toEqual(["Booked.", [{ n: 2 }], [{}]]);
    expect(results.map(({ name }) => name)).toEqual(["book", "look"]);
  });

  test("does not run when denied, and the model is told", async () => {
    const { agent, book } = host();
    const model = scripted([call("book")], "Then not.");
    const { state } = await play(agent, model, decided(await play(agent, model), false));
    expect(model.requests[1].messages.at(-1).text).toMatch(/denied/);
    expect([book.ran, state.hasActed]).toEqual([[], false]);
  });

  test("goes on waiting when only another was decided", async () => {
    const { agent, book } = host();
    const model = scripted([call("book", { n: 1 }), call("book", { n: 2 })], "Both.");
    const again = await play(agent, model, decided(await play(agent, model), true));
    expect(again.approvals).toMatchObject([{ input: { n: 2 } }]);
    await play(agent, model, decided(again, true));
    expect(book.ran).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test("is not covered by the approval of an earlier call with its id", async () => {
    const { agent, book } = host();
    const model = scripted([call("book", { n: 1 }, { id: "same" })], [call("book", { n: 99 }, { id: "same" })]);
    const again = await play(agent, model, decided(await play(agent, model), true));
    expect([again.status, book.ran]).toEqual(["paused", [{ n: 1 }]]);
  });

  test("is not put to a person with wrong arguments", async () => {
    expect((await play(host().agent, scripted([call("book", { n: "x" })], "Sorry."))).status).toBe("answered");
  });

  test("does not run when the asker has lost the right to it meanwhile", async () => {
    const { agent, book } = host();
    const model = scripted([call("book")], "Sorry.");
    await play(agent, model, { ...decided(await play(agent, model), true), allows: () => false });
    expect(book.ran).toEqual([]);
  });

  test("pauses the whole run from inside an agent used as a tool", async () => {
    const { agent, book } = host();
    const outer = new Agent({ name: "outer", tools: [agent.asTool()] });
    const model = scripted([call("ask_host", { input: "Book" })], [call("book")], "Booked.", "All done.");
    const { text, state } = await play(outer, model, decided(await play(outer, model), true));
    expect([text, book.ran.length, model.requests.length, state.frame.nested]).toEqual(["All done.", 1, 4, {}]);
  });
});

describe("a side effect", () => {
  const effect = { needsApproval: false, sideEffects: true };

  test("that timed out has an unknown outcome, and is not repeated however the model writes it", async () => {
    const { agent, book } = host({ ...effect, timeoutMs: 5, execute: never });
    const model = scripted([call("book", '{"n":1,"note":"a"}')], [call("book", '{ "note": "a", "n": 1 }')], "Unsure.");
    const { results, state } = await play(agent, model);
    expect(results.map(({ text }) => text).join()).toMatch(/outcome is unknown.*begun already/);
    expect(book.ran).toHaveLength(1);
    expect(noticesOf(state)).toEqual([expect.stringMatching(/book was interrupted/)]);
  });

  test("does not begin when its start cannot be saved", async () => {
    const { agent, book } = host(effect);
    const state = newRunState([{ role: "user", text: "Book" }]);
    const save = async () => {
      if (Object.keys(state.unsettled).length > 0) throw new Error("Store down");
    };
    await expect(play(agent, scripted([call("book")]), { state, save })).rejects.toThrow("Store down");
    expect([book.ran, state.unsettled]).toEqual([[], {}]);
  });
});

test("from a JSON copy of any save, a run reaches the same agent and repeats no side effect", async () => {
  const sent: string[] = [];
  const effect = (name, delayMs) =>
    counted(name, { sideEffects: true, execute: () => (sent.push(name), sleep(delayMs, `${name} done`)) });
  const clerk = new Agent({ name: "clerk", instructions: "clerk", tools: [effect("file", 0)] });
  const closer = new Agent({ name: "closer", instructions: "closer", tools: [clerk.asTool()] });
  const tools = [effect("mail", 5), effect("pay", 0), counted("look")];
  const agent = new Agent({ name: "front", instructions: "front", tools, handoffs: [closer] });
  const model = scripted(({ instructions, messages }) => {
    const has = (name) => messages.some((message) => message.name === name);
    if (instructions === "clerk") return has("file") ? "Filed." : [call("file")];
    if (instructions === "closer") return has("ask_clerk") ? "Closed." : [call("ask_clerk", { input: "File" })];
    if (has("mail")) return "The handoff was lost.";
    return [call("mail"), call("transfer_to_closer"), call("pay"), call("look")];
  });

  const saves: { state: unknown; begun: string[] }[] = [];
  const state = newRunState([{ role: "user", text: "Go" }]);
  await play(agent, model, { state, save: async () => void saves.push({ state: copy(state), begun: [...sent] }) });
  expect(saves.length).toBeGreaterThan(8);

  let unknownOutcomes = 0;
  for (const { state: saved, begun } of saves) {
    const interrupted = Object.values(copy(saved).unsettled).map(({ name }) => name);
    sent.length = 0;
    const resumed = await play(agent, model, { state: copy(saved) });
    expect(resumed.text).toBe("Closed.");
    expect([...new Set([...begun, ...interrupted]), ...sent].sort()).toEqual(["file", "mail", "pay"]);
    expect(resumed.results.map(({ name }) => name).join()).toBe("mail,transfer_to_closer,pay,look,ask_clerk");
    expect(openCalls(resumed.state.frame.messages)).toEqual([]);
    expect(noticesOf(resumed.state)).toHaveLength(interrupted.length);
    const told = resumed.events.filter(({ result }) => result?.text.includes("outcome is unknown"));
    expect(new Set(told.map(({ result }) => result.name))).toEqual(new Set(interrupted));
    unknownOutcomes += told.length;
  }
  expect(unknownOutcomes).toBeGreaterThan(2);
});
