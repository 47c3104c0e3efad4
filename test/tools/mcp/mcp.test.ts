import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { SILENT } from "../../../src/agent/log.ts";
import { TOOL_NAME } from "../../../src/agent/tool.ts";
import { connectMcp } from "../../../src/tools/mcp/index.ts";
import { toolName } from "../../../src/tools/mcp/tool.ts";
import { call } from "../call.ts";

const EVERYTHING = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
const UNRULY = join(import.meta.dirname, "unruly-server.ts");

const node = (name, args, more = {}) => ({ name, type: "stdio", command: process.execPath, args, env: {}, ...more });
const until = (check) => vi.waitUntil(check, { timeout: 20_000 });

function start(servers, secrets: string[] = []) {
  const mcp = connectMcp({ servers, secrets }, SILENT);
  onTestFinished(() => mcp.close());
  return { ...mcp, tool: (name) => mcp.tools().find((tool) => tool.name === name)!, ok: () => mcp.status()[0]!.ok };
}

async function connect(servers, secrets?) {
  const mcp = start(servers, secrets);
  await mcp.ready();
  return mcp;
}

async function serveEverything(type = "http", port = 0) {
  const child = fork(EVERYTHING, [type === "sse" ? "sse" : "streamableHttp"], {
    env: { PORT: String(port) },
    execArgv: ["--import", new URL("loopback-only.ts", import.meta.url).href],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [address] = await once(child, "message");
  const url = `http://127.0.0.1:${address.port}/${type === "sse" ? "sse" : "mcp"}`;
  return { child, port: address.port, entry: { name: "ref", type, url, headers: {} } };
}

it.each(["stdio", "http", "sse"])("uses the reference server over %s", async (type) => {
  const mcp = await connect([type === "stdio" ? node("ref", [EVERYTHING]) : (await serveEverything(type)).entry]);
  expect(mcp.status()).toEqual([{ name: "ref", ok: true, tools: mcp.tools().length }]);
  expect(mcp.tool("ref__echo")).toMatchObject({ group: "ref", needsApproval: false, parameters: { type: "object" } });
  expect(mcp.tool("ref__toggle-simulated-logging").needsApproval).toBe(true);

  expect(await call(mcp.tool("ref__get-sum"), { a: 2, b: 3 })).toContain("5");
  await expect(call(mcp.tool("ref__get-sum"), { a: "two" })).rejects.toThrow(/expected number/i);

  const files = [];
  expect(await call(mcp.tool("ref__get-tiny-image"), {}, { files })).toContain("picture is attached");
  expect(files).toMatchObject([{ mediaType: "image/png", base64: expect.stringMatching(/^iVBOR/) }]);
});

it("gives a child only what its entry names, and offers only the listed tools", async () => {
  vi.stubEnv("DISCORD_TOKEN", "made-up-token");
  onTestFinished(() => void vi.unstubAllEnvs());
  const mcp = await connect([node("ref", [EVERYTHING], { env: { NAMED: "yes" }, tools: ["get-env"] })]);
  expect(mcp.tools().map(({ name }) => name)).toEqual(["ref__get-env"]);
  const env = JSON.parse((await call(mcp.tool("ref__get-env"), {})) as string);
  expect(env.NAMED).toBe("yes");
  expect(Object.keys(env)).not.toContain("DISCORD_TOKEN");
});

it("keeps a child's dotenv from loading the bot's .env", async () => {
  const folder = mkdtempSync(join(tmpdir(), "errand-mcp-"));
  writeFileSync(join(folder, ".env"), "DISCORD_TOKEN=made-up-token");
  const before = process.cwd();
  process.chdir(folder);
  onTestFinished(() => {
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
  const dotenv = createRequire(import.meta.url).resolve("dotenv/config");
  const mcp = await connect([node("ref", ["--require", dotenv, EVERYTHING])]);
  expect(await call(mcp.tool("ref__get-env"), {})).not.toContain("made-up-token");
});

it("reads every page of a sloppy list, and follows its changes", async () => {
  const mcp = await connect([node("s", [UNRULY])]);
  const before = mcp.tools();
  expect(before.map(({ name }) => name)).toEqual(["s__crash", "s__grow", expect.stringMatching(/^s__odd_name_v2_/)]);
  for (const tool of before) expect(tool.parameters).toEqual({ type: "object", properties: {} });

  expect(await call(mcp.tool("s__grow"), {})).toBe("Done.");
  await until(() => mcp.tool("s__added"));
  for (const [i, tool] of before.entries()) expect(mcp.tools()[i + 1]).toBe(tool);
});

it("never re-sends a call that a child died in, and starts the child again", async () => {
  const folder = mkdtempSync(join(tmpdir(), "errand-mcp-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const record = join(folder, "calls");
  const mcp = await connect([node("s", [UNRULY])]);
  const before = mcp.tools();

  await expect(call(mcp.tool("s__crash"), { record })).rejects.toThrow("outcome is unknown");
  expect(mcp.status()).toMatchObject([{ ok: false, problem: "It stopped working." }]);
  await expect(call(mcp.tool("s__crash"), { record })).rejects.toThrow("Nothing was sent");

  await until(mcp.ok);
  expect(mcp.tools()).toBe(before);
  expect(readFileSync(record, "utf8")).toBe("called\n");
});

it("notices an HTTP server's death in a call, and finds it again", async () => {
  const { child, port, entry } = await serveEverything();
  const mcp = await connect([entry]);
  const slow = call(mcp.tool("ref__trigger-long-running-operation"), { duration: 50, steps: 1 });
  await sleep(200);
  child.kill("SIGKILL");
  await expect(slow).rejects.toThrow("outcome is unknown");
  await until(() => !mcp.ok());

  await serveEverything("http", port);
  await until(mcp.ok);
  expect(await call(mcp.tool("ref__echo"), { message: "back" })).toContain("back");
});

it("stops a call and stays connected", async () => {
  const mcp = await connect([node("ref", [EVERYTHING])]);
  const signal = AbortSignal.timeout(50);
  await expect(call(mcp.tool("ref__trigger-long-running-operation"), { duration: 1 }, { signal })).rejects.toThrow(
    "timeout",
  );
  expect(await call(mcp.tool("ref__echo"), { message: "still here" })).toContain("still here");
});

it("reports each broken server, without its secrets, while the others work", async () => {
  const locked = createServer((_request, response) => response.writeHead(401).end());
  await once(locked.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void locked.close());
  const mcp = start(
    [
      node("good", [UNRULY]),
      node("silent", ["-e", "process.stdin.resume()"]),
      node("absent", [], { command: join(import.meta.dirname, "no-such-program") }),
      node("failing", ["-e", "console.error('Bad key', process.env.KEY)"], { env: { KEY: "made-up-key" } }),
      {
        name: "locked",
        type: "http",
        url: `http://127.0.0.1:${(locked.address() as { port: number }).port}`,
        headers: {},
      },
    ],
    ["made-up-key"],
  );
  await until(() => mcp.status().filter(({ problem }) => problem === "It is still starting.").length === 1);
  expect(mcp.status()).toMatchObject([
    { ok: true, tools: 3 },
    { ok: false, problem: "It is still starting." },
    { ok: false, problem: expect.stringContaining("not found") },
    { ok: false, problem: "It failed to start.", detail: expect.stringContaining("Bad key [secret]") },
    { ok: false, problem: expect.stringContaining("credentials") },
  ]);
});

it("makes names legal and unique", async () => {
  const part = fc.oneof(
    fc.string({ unit: fc.constantFrom("a", "_", ".", "é"), maxLength: 4 }),
    fc.string({ minLength: 70 }),
  );
  await fc.assert(
    fc.property(
      fc.uniqueArray(fc.tuple(part, part), { selector: (pair) => JSON.stringify(pair), minLength: 50 }),
      (pairs) => {
        const names = pairs.map(([server, tool]) => toolName(server, tool));
        expect(new Set(names).size).toBe(pairs.length);
        expect(names.filter((name) => !TOOL_NAME.test(name) || !name.includes("__"))).toEqual([]);
      },
    ),
    { seed: 1 },
  );
});
