/** What crosses the parts, as members meet it in Discord. */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { shown, useBot } from "../commands/support.ts";
import { labels } from "../discord/support.ts";
import type { Channel, User } from "../support/discord/index.ts";
import { UNLIMITED } from "../support/errands.ts";
import { type Script, startModel } from "../support/model.ts";
import { startCollector } from "../telemetry/collector.ts";

const EVERYTHING = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
const SLOW = { timeout: 90_000 };

const config = (role: string) => `
  import { appendFileSync } from "node:fs";
  import { Agent, tool, z } from "errand-bot";
  const vault = tool({ name: "vault", description: "Open the vault.", execute: () => "code-4711" });
  const book = tool({
    name: "book",
    description: "Book a table.",
    needsApproval: true,
    execute: () => (appendFileSync("booked.txt", "once"), new Promise(() => {})),
  });
  const clerk = new Agent({ name: "clerk", instructions: "Serve.", tools: [vault] });
  const desk = new Agent({ name: "desk", instructions: "Route.", tools: [clerk.asTool()], handoffs: [clerk] });
  const typed = new Agent({ name: "typed", instructions: "Plan.", outputType: z.object({ city: z.string() }) });
  const raw = new Agent({
    name: "raw",
    tools: [tool({ name: "stock", description: "Count.", execute: () => ({ cups: 3 }) })],
    toolUseBehavior: "stop_on_first_tool",
  });
  const wary = new Agent({ name: "wary", outputGuardrails: [(text) => (text.includes("4711") ? "Withheld." : undefined)] });
  export default { tools: [book], agents: [desk, typed, raw, wary], toolRoles: { vault: ["${role}"] } };`;

const collector = await startCollector();
const fallback = await startModel({ script: () => "From the fallback." });
afterAll(() => Promise.all([collector[Symbol.asyncDispose](), fallback.close()]));

let staff: User;
const env = { ...UNLIMITED, ...collector.env, FALLBACK_MODEL: "scripted", FALLBACK_BASE_URL: fallback.url };
const { rig, discord, model, newChannel, newMember, history, remember } = await useBot({ env }, (rig) => {
  const role = rig.discord.server.addRole("Staff", []);
  staff = rig.discord.server.addMember("Staff", { roles: [role] });
  rig.write("errand.config.ts", config(role.id));
  rig.write("mcp.json", JSON.stringify({ mcpServers: { ref: { command: process.execPath, args: [EVERYTHING] } } }));
});
const { member, owner } = discord;

let channel: Channel;
beforeEach(() => void (channel = newChannel()));

const call = (name: string, input = {}) => ({ calls: [{ name, arguments: input }] });
const echo: Script = ({ results }) => results.at(-1)!.text;
const where = (message) => !labels(message).includes("Stop");
const posted = (pattern: RegExp) =>
  discord.until(() => channel.botMessages.find(({ text }) => pattern.test(text)), { timeoutMs: 25_000 });

function mention(user: User, ...replies: Parameters<typeof model.queue>) {
  model.queue(...replies);
  return discord.replyTo(user.say(channel, `${discord.bot} please`), { where });
}

function askAgent(user: User, agent: string, ...replies: Parameters<typeof model.queue>) {
  model.queue(...replies);
  return user.command(channel, "ask", { prompt: "please", agent }).answer({ where });
}

test("a handoff brings its chart and credit, is one step in Details, and lasts for one question", async () => {
  const reply = await mention(member, call("transfer_to_weather"), call("get_forecast", { place: "Lisbon" }), "Fine.");
  expect(reply.text).toMatch(/^Fine\.\n-# weather · get_forecast · .*Open-Meteo/);
  expect(reply.files).toMatchObject([{ description: expect.stringContaining("Lisbon") }]);
  const { text } = await member.click(reply, "Details").answer();
  expect(text).toMatch(/2\. Handoff: assistant → weather\n3\. Model/);
  expect((await mention(member)).text).toBe("OK.\n-# assistant");
});

test("a tool's raw JSON is a code block, and a guardrail's reason takes the answer's place", async () => {
  expect((await askAgent(member, "raw", call("stock"))).text).toContain('```json\n{"cups":3}\n```');
  expect((await askAgent(member, "wary", "It is 4711.")).text).toBe("Withheld.");
});

test("what to do in Berlin is a chain of calls, and the past has a chart", async () => {
  const place = { place: "Berlin" };
  const plan = await mention(member, call("get_air_quality", place), call("suggest_activity", place), ({ results }) =>
    results.map(({ text }) => text).join("\n"),
  );
  expect(plan.text).toMatch(/Berlin.*AQI.*Berlin.*get\\?_air\\?_quality, suggest\\?_activity.*CAMS/s);
  const range = { ...place, start_date: "2020-01-01", end_date: "2020-01-31" };
  expect((await mention(member, call("get_weather_history", range), echo)).files).toHaveLength(1);
});

test("an invalid structured answer can be retried, and a valid one is a code block", async () => {
  const reply = await askAgent(member, "typed", "Rome", "Rome!");
  expect(labels(reply)).toContain("Retry");
  model.queue('{"city":"Rome"}');
  member.click(reply, "Retry");
  expect((await posted(/json/)).text).toContain('```json\n{"city":"Rome"}\n```');
});

test("a tool uses what its asker had remembered, and nobody else's", async () => {
  const berliner = newMember();
  await remember(berliner, channel, { fact: "Lives in Berlin", home: "Berlin", units: "imperial" });
  expect((await mention(berliner, call("get_current_weather"), echo)).text).toMatch(/Berlin.*°F/s);
  expect((await mention(member, call("get_current_weather"), echo)).text).toContain("Which place?");
});

test.each([
  ["a handoff", [call("transfer_to_clerk"), call("vault"), echo]],
  ["an agent used as a tool", [call("ask_clerk", { input: "Open it." }), call("vault"), echo, echo]],
])("a role's tool is closed to others through %s, and so is its result", async (_, replies) => {
  expect((await askAgent(member, "desk", ...replies)).text).toContain("no such tool");
  await askAgent(staff, "desk", ...replies.slice(0, -1), "It is open.");
  expect(JSON.stringify(model.requests.at(-1)!.messages)).toContain("code-4711");
  const told = await history(member, channel);
  expect(told).toContain("It is open.");
  expect(told).not.toContain("code-4711");
});

test("an MCP tool is the owner's, and its result stays in the history of a DM alone", async () => {
  const picture = call("ref__get-tiny-image");
  expect((await mention(member, picture, echo)).text).toContain("no such tool");
  expect((await mention(owner, picture, "Here.")).files).toHaveLength(1);
  expect(await history(member, channel)).not.toContain("MCP logo");
  channel = owner.dm;
  await mention(owner, picture, "Here.");
  expect(await history(owner, channel)).toContain("MCP logo");
});

test("read_page refuses loopback", async () => {
  expect((await mention(member, call("read_page", { url: collector.url }), echo)).text).toContain("private address");
});

test("a run reaches OpenTelemetry", SLOW, async () => {
  await mention(member, call("calculator", { expression: "1+1" }), echo);
  await rig.restart();
  expect(collector.named("execute_tool calculator")).toBeDefined();
});

test("an MCP tool's request for approval outlives a kill", SLOW, async () => {
  const request = await mention(owner, call("ref__toggle-simulated-logging"), echo);
  await rig.bot.kill();
  await rig.start();
  owner.click(request, "Approve");
  expect(shown(await posted(/Started simulated/))).toContain("assistant · ref__toggle-simulated-logging");
});

test("a kill in an approved side effect leaves its outcome unknown, and does not repeat it", SLOW, async () => {
  const file = join(rig.dir, "booked.txt");
  member.click(await mention(member, call("book"), echo), "Approve");
  await vi.waitUntil(() => existsSync(file), { timeout: 20_000 });
  await rig.bot.kill();
  await rig.start();
  expect((await posted(/Do not repeat it/)).text).toMatch(/-# .*book.* its outcome is unknown/);
  expect(readFileSync(file, "utf8")).toBe("once");
});

test("the fallback model answers when the first keeps failing", SLOW, async () => {
  model.script = () => ({ error: { status: 500, message: "Down." } });
  expect((await mention(member)).text).toContain("From the fallback.");
});
