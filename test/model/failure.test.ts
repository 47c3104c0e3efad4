import { inspect } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import { failing, failureOf, MODES, setUp, standIn, watcher } from "./support.ts";

const KEY = "sk-first-0123456789";
const LONG = "A sentence that is long enough to be half shown. ".repeat(4).trim();

describe.concurrent.each(MODES)("$api, stream $stream", (mode) => {
  it.for([{ cutStream: true }, { cutStream: "clean" }, { stall: true }, { stall: "midway" }] as const)(
    "retries after %j and takes back the half answer",
    async (fault, { onTestFinished }) => {
      const { server, ask } = await setUp(
        { ...mode, model: "scripted", timeoutMs: 1500 },
        { script: () => LONG },
        SILENT,
        onTestFinished,
      );
      server.queue({ text: LONG.toUpperCase(), ...fault });
      const stream = watcher();
      expect((await ask({ stream })).message.text).toBe(LONG);
      expect(stream.shown).toBe(LONG);
      expect(stream.restarts).toBe(mode.stream && fault.stall !== true ? 1 : 0);
    },
  );
});

describe.each(MODES)("$api, stream $stream", (mode) => {
  it.each([{ stall: true }, { stall: "midway" }, failing(429, "", { headers: { "retry-after": "50" } })] as const)(
    "rejects with the signal's reason during %j",
    async (fault) => {
      const { server, models, ask } = await setUp({ ...mode, fallback: { model: "scripted" } });
      const controller = new AbortController();
      const reason = new Error("Stopped");
      server.queue(() => {
        setTimeout(() => controller.abort(reason), 30);
        return { text: LONG, ...fault };
      });
      await expect(ask({ signal: controller.signal })).rejects.toBe(reason);
      await expect(ask({ signal: controller.signal })).rejects.toBe(reason);
      expect(server.requests).toHaveLength(1);
      expect(models.health().ok).toBe(true);
    },
  );
});

it.each([
  [429, "Slow down", { code: "rate_limit_exceeded" }, "rate_limited", 4],
  [413, "Limit 6000, Used 5000, Requested 2000", { code: "rate_limit_exceeded" }, "rate_limited", 4],
  [413, "Limit 6000, Requested 9000", { code: "rate_limit_exceeded" }, "context_overflow", 1],
  [429, "Later", { headers: { "retry-after": "3600" } }, "rate_limited", 1],
  [429, "Spent", { code: "project_spend_limit_exceeded" }, "out_of_credit", 1],
  [429, "Spent", { code: "credit_balance_exhausted" }, "out_of_credit", 1],
  [500, "Oops", {}, "server_error", 4],
  [503, "Loading model", {}, "server_error", 4],
  [504, "Gateway timeout", {}, "timed_out", 4],
  [400, "API key not valid. Please pass a valid API key.", {}, "key_refused", 1],
  [404, 'model "llama9" not found, try pulling it first', {}, "model_unknown", 1],
  [400, "No.", {}, "rejected", 1],
  [500, "tools param requires --jinja flag", {}, "rejected", 1],
  [400, "tokens to keep is greater than the context length", {}, "context_overflow", 1],
  [400, "The input token count (9) exceeds the maximum number", {}, "context_overflow", 1],
  [400, "Please reduce the length of the messages", {}, "context_overflow", 1],
  [400, "too large for model with 32768 maximum context length", {}, "context_overflow", 1],
  [400, "This model's maximum prompt length is 131072", {}, "context_overflow", 1],
])("%i %j %j is %s after %i requests", async (status, message, fields, kind, requests) => {
  const { server, ask } = await setUp({}, { script: () => failing(status, message, fields) });
  expect(await failureOf(ask())).toMatchObject({ kind, detail: expect.stringContaining(message) });
  expect(server.requests).toHaveLength(requests);
});

it.each([
  [400, [{ error: { code: 400, message: "The input token count (9) exceeds the maximum" } }], "context_overflow"],
  [200, { error: "Invalid model identifier" }, "model_unknown"],
  [200, "<!doctype html><title>Chat</title>", "rejected"],
  [200, { choices: "none" }, "rejected"],
  [404, "404 page not found", "rejected"],
])("reads the odd error %i %j", async (status, body, kind) => {
  const raw = { status, body: typeof body === "string" ? body : JSON.stringify(body) };
  const { ask } = await setUp({}, { script: () => ({ raw }) });
  expect((await failureOf(ask())).kind).toBe(kind);
});

it("keeps the request that a validation error echoes out of the detail", async () => {
  const body = JSON.stringify({ message: { detail: [{ msg: "Extra inputs", input: "a member's words" }] } });
  const { ask } = await setUp({}, { script: () => ({ raw: { status: 422, body } }) });
  expect((await failureOf(ask())).detail).toBe('HTTP 422: {"detail":[{"msg":"Extra inputs"}]}');
});

it("keeps a key that the server echoes out of the error and the health report", async () => {
  const { models, ask } = await setUp({ apiKey: KEY }, { apiKey: "another" });
  const failure = await failureOf(ask());
  expect(failure).toMatchObject({ kind: "key_refused", detail: expect.stringContaining("[secret]") });
  expect(inspect([failure, models.health()], { showHidden: true, depth: 5 })).not.toContain(KEY);
});

it("follows no redirect, which would take the key elsewhere", async () => {
  const other = await standIn();
  const redirect = failing(307, "Moved", { headers: { location: `${other.url}/chat/completions` } });
  const { ask } = await setUp({ apiKey: KEY }, { script: () => redirect });
  expect((await failureOf(ask())).detail).toContain("correct the base URL");
  expect(other.requests).toEqual([]);
});

it("names a server that is not there", async () => {
  const { server, models } = await setUp();
  await server.close();
  expect(await failureOf(models.list())).toMatchObject({
    kind: "unreachable",
    detail: expect.stringContaining("ECONNREFUSED"),
  });
});

it("waits as long as the server asks, and else for longer each time", async () => {
  const warn = vi.fn();
  const { server, ask } = await setUp({}, {}, { ...SILENT, warn });
  server.queue(
    { error: { status: 500 } },
    { error: { status: 502 } },
    failing(429, "", { headers: { "retry-after": "0.05" } }),
  );
  await ask();
  const [first, second, asked] = warn.mock.calls.map(([fields]) => fields.waitMs);
  expect([first >= 250, first <= 500, second >= 500, asked >= 50, asked <= 61]).not.toContain(false);
});

describe("the fallback", () => {
  it("answers after the retries, without the first server's key, and then goes first for a while", async () => {
    const other = await standIn({ models: ["spare"] });
    const settings = { apiKey: KEY, api: "responses", fallback: { model: "spare", baseUrl: other.url } } as const;
    const { server, models, ask } = await setUp(settings, { script: () => failing(503) });
    expect((await ask()).model).toBe("spare");
    expect((await ask()).model).toBe("spare");
    expect(server.requests).toHaveLength(4);
    expect(other.requests[0]?.api).toBe("chat");
    expect(other.requests[0]?.headers.authorization).toBeUndefined();
    expect(models.health().problem).toContain("The fallback model is answering");

    server.script = () => "Back.";
    other.script = () => failing(401);
    expect((await ask()).model).toBe("scripted");
    expect(models.health().ok).toBe(true);
  });

  it("shares the key on the same server", async () => {
    const { ask } = await setUp({ apiKey: KEY, model: "gone", fallback: { model: "scripted" } }, { apiKey: KEY });
    expect((await ask()).model).toBe("scripted");
  });

  it("leaves the first model's failure to be told", async () => {
    const { ask } = await setUp({ fallback: { model: "gone" } }, { script: () => failing(402) });
    expect((await failureOf(ask())).kind).toBe("out_of_credit");
  });

  it("is not asked after an overflow", async () => {
    const { server, ask } = await setUp({ fallback: { model: "scripted" } }, { contextTokens: 1 });
    expect((await failureOf(ask())).kind).toBe("context_overflow");
    expect(server.requests).toHaveLength(1);
  });
});

it("retries an error that arrives inside a stream", async () => {
  const { server, ask } = await setUp();
  const events = [
    { choices: [{ delta: { content: "Half an answer" } }] },
    { error: { code: 502, message: "Upstream" } },
  ];
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  server.queue({ raw: { body, contentType: "text/event-stream" } });
  const stream = watcher();
  await ask({ stream });
  expect(stream).toMatchObject({ shown: "OK.", restarts: 1 });
});
