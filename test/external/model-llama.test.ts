import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import type { ModelRequest } from "../../src/agent/model.ts";
import { createModels, type ModelServerSettings } from "../../src/model/index.ts";
import { answered, failureOf, MODES, PICTURE, question, user, watcher, WEATHER } from "../model/support.ts";
import { type Llama, startLlama } from "./support/llama.ts";

let llama: Llama;
beforeAll(async () => void (llama = await startLlama({ contextTokens: 4096, replyTokens: 16 })));
afterAll(() => llama.close());

function connect(settings: ModelServerSettings) {
  const info = vi.fn();
  const models = createModels({ baseUrl: llama.url, ...settings }, { ...SILENT, info });
  const ask = (fields: Partial<ModelRequest>) => models.get().respond(question(fields));
  return { models, ask, learned: () => info.mock.calls.map(([fields]) => fields.quirk) };
}

describe.each(MODES)("llama.cpp on $api, stream $stream", (mode) => {
  const calls = [{ id: "call_1", name: "weather", arguments: '{"place":"Os' }];
  const history = [user("Weather in Oslo?"), ...answered({ role: "assistant", text: "", calls })];

  it("takes a question with tools and tool traffic, and caches its prefix", async () => {
    const { models, ask, learned } = connect(mode);
    const stream = watcher();
    const first = await ask({ tools: [WEATHER], messages: history, stream });
    expect(first.model).toBe("noise.gguf");
    expect(stream.shown).toBe(first.message.text);
    const second = await ask({
      tools: [WEATHER],
      messages: [...history, ...answered(first.message), user("And Bergen?")],
    });
    expect(second.usage.cached).toBeGreaterThan(0.9 * first.usage.input);
    await ask({ messages: history });
    expect([learned(), models.health()]).toEqual([[], { ok: true }]);
  });

  it("reports an overflow", async () => {
    expect((await failureOf(connect(mode).ask({ messages: [user("word ".repeat(1000))] }))).kind).toBe(
      "context_overflow",
    );
  });

  it("answers although a tool's schema does not compile", async () => {
    const { ask, learned } = connect(mode);
    const properties = {
      a: { type: "string", pattern: "abc" },
      b: { $ref: "#/gone" },
      c: { type: "odd" },
      d: true,
      e: { type: "array" },
    };
    await ask({ tools: [WEATHER, { name: "odd", description: "Odd.", parameters: { type: "object", properties } }] });
    expect(learned()).toEqual(["simple_schemas"]);
  });

  it("answers without a picture", async () => {
    const reply = await connect(mode).ask({ messages: [{ role: "user", text: "Look", pictures: [PICTURE] }] });
    expect(reply.notices).toEqual([expect.stringContaining("cannot see pictures")]);
  });
});

it("answers although an output schema does not compile", async () => {
  const { ask, learned } = connect({});
  await ask({ outputSchema: { type: "object", properties: { a: { type: "string", pattern: "abc" } } } });
  expect(learned()).toEqual(["no_output_format"]);
});
