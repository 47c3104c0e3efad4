import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { startPlayground } from "./support.ts";

const PRIVATE = [
  ["GET", "/"],
  ["GET", "/api/setup"],
  ["GET", "/api/chat"],
  ["POST", "/api/chat"],
  ["DELETE", "/api/chat"],
  ["POST", "/api/chat/one/approve"],
  ["GET", "/api/traces"],
  ["GET", "/api/traces/one"],
];

test("the link opens the page, under a strict policy", async () => {
  const { link, send } = await startPlayground();
  const { status, headers, body } = await send("GET", `/${link.search}`, { token: "" });
  expect([link.hostname, status]).toEqual(["127.0.0.1", 200]);
  expect(body).toContain('id="composer"');
  expect(headers["content-security-policy"]).toMatch(/default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(headers).toMatchObject({ "cache-control": "no-store", "referrer-policy": "no-referrer" });
});

test("all but the page's own files needs the token, the right Host and the right Origin", async () => {
  const { link, send } = await startPlayground();
  for (const [method, path] of PRIVATE) {
    for (const token of ["", "wrong", "x".repeat(32), "é".repeat(32)])
      expect((await send(method, path, { token })).status, `${method} ${path}`).toBe(401);
    for (const headers of [{ host: `site.example:${link.port}` }, { origin: "http://127.0.0.1:1" }, { origin: "null" }])
      expect((await send(method, path, { headers })).status, `${method} ${path}`).toBe(403);
  }
  expect((await send("GET", "/api/setup", { headers: { origin: link.origin } })).status).toBe(200);
});

test("serves the page's files and no others", async () => {
  const { send } = await startPlayground();
  for (const name of ["main.js", "marked.js", "base.css", "icon.svg"])
    expect((await send("GET", `/page/${name}`, { token: "" })).status, name).toBe(200);
  for (const name of ["tsconfig.json", "missing.js", "..%2Fguard.ts"])
    expect((await send("GET", `/page/${name}`)).status, name).toBe(404);
});

test("refuses a body that is too long or malformed, and says why", async () => {
  const { send, model } = await startPlayground();
  const post = async (body, headers = {}) => {
    const reply = await send("POST", "/api/chat", { body, headers });
    return `${reply.status} ${reply.body.error}`;
  };
  expect(await post({ text: "x".repeat(140_000) })).toMatch(/^413/);
  expect(await post({ text: "Hi" }, { "transfer-encoding": "chunked" })).toMatch(/^411/);
  expect(await post({ text: "天".repeat(20_001) })).toMatch(/^400 .*at most 20000 characters/);
  expect(await post("{")).toMatch(/^400 .*not JSON/);
  expect(await post({ text: " \n" })).toMatch(/^400 .*Type something/);
  expect(await post({ text: "Hi", agent: "nobody" })).toMatch(/^400 .*assistant, spanish/);
  expect(model.requests).toEqual([]);
});

test("/healthz tells anyone whether all is well, and only the owner why not", async () => {
  const reports = [];
  const { send } = await startPlayground({
    health: async () => reports.shift() ?? Promise.reject(new Error("Broken")),
  });
  const stranger = { token: "", headers: { host: "errand:3000" } };
  const down = { ok: false, checks: { store: { ok: false, problem: "Redis does not answer." } } };
  const ask = async (options) => {
    const { status, body } = await send("GET", "/healthz", options);
    return [status, body];
  };
  reports.push({ ok: true, checks: { store: { ok: true } } }, down, down);
  expect(await ask(stranger)).toEqual([200, { ok: true }]);
  expect(await ask(stranger)).toEqual([503, { ok: false }]);
  expect(await ask({})).toEqual([503, down]);
  expect(await ask(stranger)).toEqual([503, { ok: false }]);
});

test("a port in use is logged, and nothing is thrown", async () => {
  const first = await startPlayground();
  const second = await startPlayground({ port: Number(first.link.port) });
  expect(second.web).toBeUndefined();
  expect(second.warnings).toEqual([expect.stringContaining(`port ${first.link.port} is in use`)]);
});

test("a bot whose playground is never opened does not load hono", () => {
  const script = `
    const { registerHooks } = await import("node:module");
    registerHooks({ resolve: (name, context, next) => (console.log(name), next(name, context)) });
    await import(${JSON.stringify(new URL("../../src/web/index.ts", import.meta.url).href)});`;
  const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect(loaded).toContain("node:http");
  expect(loaded).not.toMatch(/hono|marked/);
});
