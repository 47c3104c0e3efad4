import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import { createModels, modelEnvSchema, modelSettings } from "../../src/model/index.ts";
import { serverUrl } from "../../src/model/server.ts";
import { STAND_IN_MODEL } from "../support/model.ts";
import { answered, failing, failureOf, MODES, PICTURE, setUp, standIn, user, watcher, WEATHER } from "./support.ts";

describe.each(MODES)("$api, stream $stream", (mode) => {
  it("carries a question through a tool call to its answer", async () => {
    const { server, ask } = await setUp(mode);
    server.queue(
      { text: "Looking.", calls: ["Oslo", "Köln"].map((place) => ({ name: "weather", arguments: { place } })) },
      { text: "Warm 🌞 in both.", usage: { input: 90, cached: 64, output: 7 } },
    );
    const first = await ask({ tools: [WEATHER] });
    expect(first.message.text).toBe("Looking.");
    expect(first.message.calls?.map((call) => call.arguments)).toEqual(['{"place":"Oslo"}', '{"place":"Köln"}']);

    const stream = watcher();
    const second = await ask({ tools: [WEATHER], messages: [user("Hello"), ...answered(first.message)], stream });
    expect(second).toMatchObject({ finish: "stop", model: "scripted", usage: { input: 90, cached: 64, output: 7 } });
    expect([second.message.text, stream.shown]).toEqual(["Warm 🌞 in both.", "Warm 🌞 in both."]);
    expect(stream.ever.length > 1).toBe(mode.stream);
    expect(server.requests[1]).toMatchObject({ ...mode, instructions: "Be brief.", toolNames: ["weather"] });
    expect(server.requests[1]?.results.map((result) => result.name)).toEqual(["weather", "weather"]);
  });

  it("reports a refusal", async () => {
    const { ask } = await setUp(mode, { script: () => ({ refusal: "I cannot." }) });
    expect(await ask()).toMatchObject({ finish: "refusal", message: { text: "I cannot." } });
  });

  it.each(['{"place":"Os', ""])("marks only the call that was cut off at %j", async (cut) => {
    const calls = [{ name: "weather" }, { name: "weather", arguments: cut }];
    const { ask } = await setUp(mode, { script: () => ({ calls, cutOff: true }) });
    const reply = await ask();
    expect(reply.finish).toBe("length");
    expect(reply.message.calls?.map((call) => call.cut)).toEqual([undefined, true]);
  });

  it("estimates usage that the server leaves out", async () => {
    const { ask } = await setUp(mode, { script: () => ({ text: "word ".repeat(80), usage: false }) });
    const { usage } = await ask({ messages: [user("word ".repeat(800))] });
    expect(usage.input).toBeCloseTo(1000, -2);
    expect(usage.output).toBeCloseTo(100, -2);
  });

  it("sends pictures, and answers without them once the model proves blind", async () => {
    const { server, ask } = await setUp(mode);
    const messages = [{ role: "user" as const, text: "What is this?", pictures: [PICTURE] }];
    expect((await ask({ messages })).notices).toBeUndefined();
    expect(server.requests[0]?.messages[0]?.pictures).toEqual(["data:image/png;base64,AAAA"]);

    server.rules.vision = false;
    expect((await ask({ messages })).notices).toEqual([expect.stringContaining("cannot see pictures")]);
    expect((await ask({ messages })).notices).toHaveLength(1);
    expect(
      (await ask({ messages: [...messages, { role: "assistant", text: "?" }, user("Hi")] })).notices,
    ).toBeUndefined();
    expect(server.refused).toHaveLength(1);
  });

  it("asks for an output schema, and takes the JSON out of a fence", async () => {
    const { server, ask } = await setUp(mode, { script: () => '```json\n{"a":1}\n```' });
    const stream = watcher();
    const reply = await ask({ outputSchema: { type: "object" }, stream });
    expect([reply.message.text, ...stream.ever]).toEqual(['{"a":1}', '{"a":1}']);
    expect(server.requests[0]?.outputSchema).toEqual({ type: "object" });
  });
});

describe("the default model", () => {
  it("is the server's only model, not counting those for embeddings", async () => {
    const { models } = await setUp({}, { models: ["local", "text-embedding-nomic"] });
    expect(await models.defaultName()).toBe("local");
    expect(models.get().name).toBe("local");
    expect(models.get("other")).toBe(models.get("other"));
  });

  it("lists the choices when there are several, and looks again later", async () => {
    const { server, models, ask } = await setUp({}, { models: ["one", "two"] });
    await expect(models.defaultName()).rejects.toThrow("Set OPENAI_MODEL to one of: one, two");
    expect(await failureOf(ask())).toMatchObject({
      kind: "model_unknown",
      detail: expect.stringContaining("one, two"),
    });
    server.rules.models = ["two"];
    expect((await ask()).model).toBe("two");
  });

  it("is gpt-6-luna on OpenAI, which needs a key", async () => {
    expect(await createModels({ apiKey: "sk-test" }, SILENT).defaultName()).toBe("gpt-6-luna");
    await expect(createModels({}, SILENT).defaultName()).rejects.toThrow("Set OPENAI_API_KEY");
  });
});

it("streams only for a watcher unless told", async () => {
  const { server, ask } = await setUp();
  await ask();
  await ask({ stream: watcher() });
  expect(server.requests.map((request) => request.stream)).toEqual([false, true]);
});

it("takes nothing from the environment", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "from-env");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-extra: from-env");
  const { server, ask } = await setUp();
  await ask();
  expect(JSON.stringify(server.requests[0]?.headers)).not.toMatch(/from-env|authorization/);
});

describe("health", () => {
  it("follows the latest call, and ignores an overflow", async () => {
    const { server, models, ask } = await setUp();
    server.queue(failing(400, "exceeds the context window"), failing(402));
    await failureOf(ask());
    expect(models.health()).toEqual({ ok: true });
    await failureOf(ask());
    expect(models.health()).toEqual({ ok: false, problem: expect.stringContaining("out of credit") });
    await ask();
    expect(models.health()).toEqual({ ok: true });
  });

  it("notices a prompt that was silently truncated, and warns once", async () => {
    const warn = vi.fn();
    const { server, models, ask } = await setUp({}, {}, { ...SILENT, warn });
    const messages = [user("The quick brown fox. ".repeat(1500))];
    await ask({ messages });
    // Devanagari takes three bytes a letter, and far fewer tokens than its bytes suggest.
    server.queue({ text: "Yes", usage: { input: 3900 } });
    await ask({ messages: [user("नमस्ते दुनिया ".repeat(1000))] });
    expect(models.health().ok).toBe(true);

    server.script = ({ tokens }) => ({ text: "Yes", usage: { input: Math.min(tokens.input, 4050) } });
    await ask({ messages });
    await ask({ messages });
    await ask();
    expect(models.health().problem).toContain("OLLAMA_CONTEXT_LENGTH");
    expect(warn).toHaveBeenCalledTimes(1);
  });
});

describe("settings", () => {
  it("come from the environment", () => {
    const env = {
      OPENAI_API: "Chat",
      OPENAI_STREAM: "false",
      OPENAI_TIMEOUT_SECONDS: "1.5",
      OPENAI_API_KEY: " sk-1 ",
      FALLBACK_MODEL: "b",
    };
    const expected = { api: "chat", stream: false, timeoutMs: 1500, apiKey: "sk-1", fallback: { model: "b" } };
    expect(modelSettings(modelEnvSchema.parse(env))).toEqual(expected);
  });

  it.each([
    ["OPENAI_BASE_URL", "localhost:11434", "http://localhost:11434/v1"],
    ["OPENAI_API", "completions", '"chat" or "responses"'],
    ["OPENAI_STREAM", "sometimes", '"true" or "false"'],
    ["OPENAI_TIMEOUT_SECONDS", "2m", "number of seconds"],
    ["OPENAI_TIMEOUT_SECONDS", "0", "above 0"],
    ["FALLBACK_API_KEY", "Bearer sk-1", "the key alone"],
  ])("give the mend for %s=%s", (name, value, mend) => {
    const issues = modelEnvSchema.safeParse({ [name]: value }).error?.issues;
    expect(issues).toMatchObject([{ path: [name], message: expect.stringContaining(mend) }]);
  });

  it("refuse a fallback server with no model", () => {
    expect(() => modelSettings({ FALLBACK_BASE_URL: "http://localhost/v1" })).toThrow("FALLBACK_MODEL is missing");
  });

  it.each(["", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1/responses/"])("take an address ending in %j", (end) => {
    expect(serverUrl(`http://localhost:8080${end}`).href).toBe("http://localhost:8080/v1");
  });
});

it("lets go of a request's body without a full collection", async () => {
  const server = await standIn({ record: false });
  const program = `
    import { Server } from ${JSON.stringify(import.meta.resolve("../../src/model/server.ts"))};
    const server = new Server({ baseUrl: "${server.url}" });
    const json = JSON.stringify({ model: "${STAND_IN_MODEL}", messages: [{ role: "user", content: "word ".repeat(20_000) }] });
    const post = () => server.post("/chat/completions", Buffer.from(json), { whole() {} }, new AbortController().signal);
    await post();
    gc();
    for (let sent = 1; sent <= 100; sent++) await post().then(() => sent % 10 || gc({ type: "minor" }));
    console.log(process.memoryUsage().arrayBuffers);`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--expose-gc", "--input-type=module", "-e", program]);
  expect(Number(stdout)).toBeLessThan(4e6);
});
