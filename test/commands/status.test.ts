import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { shown, useBot } from "./support.ts";

const mcpServers = {
  notes: { command: process.execPath, args: ["-e", "console.error('no notes folder'); process.exit(1)"] },
};
const { rig, discord, model, run, ask, newChannel, newMember } = await useBot(
  { env: { USER_RUNS_PER_HOUR: "2" }, files: { "mcp.json": JSON.stringify({ mcpServers }) } },
  (rig) => (rig.env.BLOCKED_MEMBERS = rig.discord.moderator.id),
);
const { member, owner, moderator: blocked, channel } = discord;

test("says privately that it would answer, and what the missing intent costs", async () => {
  const status = await run(member, channel, "status");
  expect(status.text).toMatch(/I would answer you here[^]*Store:\*\* Working[^]*Message Content intent:\*\* Off/);
  expect(status.visibleTo).toBe(member);
});

test("tells those whom it does not serve why, and nothing else", async () => {
  const stranger = discord.addUser("Stranger");
  const elsewhere = discord.addServer({ owner: stranger });
  for (const [user, where, reason] of [
    [blocked, channel, "has blocked you"],
    [stranger, elsewhere.channel, "does not serve this server"],
    [stranger, stranger.dm, "DMs only from members"],
  ] as const) {
    const { text } = await run(user, where, "status");
    expect(text.split("\n")).toEqual(["### I would not answer you here.", expect.stringContaining(reason)]);
  }
});

test("names a spent budget and when it lifts, and spends none itself", async () => {
  const spender = newMember();
  await ask(spender, channel);
  for (const _ of [1, 2]) expect((await run(spender, channel, "status")).text).toContain("I would answer");
  await ask(spender, channel);
  expect((await run(spender, channel, "status")).text).toMatch(/would not answer[^]*2 questions an hour.*<t:\d+:R>/);
});

test("names missing permissions", async () => {
  const muted = newChannel();
  muted.overwrite(discord.bot, { deny: ["SendMessages"] });
  expect((await run(member, muted, "status")).text).toMatch(/may get in the way[^]*I lack .*Send Messages/);
});

test("reports a model server's trouble until it is over, with the detail for the owner alone", async () => {
  const asker = newMember();
  model.queue({ error: { status: 401, message: "Key of account 4711 was revoked" } });
  await ask(asker, newChannel());
  const { text } = await run(member, channel, "status");
  expect(text).toContain("⚠️ **Model server:**");
  expect(text).not.toContain("4711");
  expect((await run(owner, channel, "status")).text).toContain("account 4711");
  await ask(asker, newChannel());
  expect((await run(owner, channel, "status")).text).toContain("✅ **Model server:**");
});

test("reports a dead MCP server, with the detail for the owner alone", async () => {
  const { text } = await run(member, channel, "status");
  expect(text).toMatch(/MCP server notes:.*without its tools/);
  expect(text).not.toContain("no notes folder");
  expect(shown(await run(owner, channel, "status"))).toContain("no notes folder");
});

test("says that only commands reach it through an account's install", async () => {
  expect((await run(owner.installApp(), owner.openGroupDm(), "status")).text).toContain("only commands reach me");
});

test("names a store that cannot be written", async () => {
  using database = new DatabaseSync(join(rig.dir, "data", "errand.sqlite"));
  database.exec("PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE");
  const status = await member.command(channel, "status").answer({ timeout: 25_000 });
  expect(status.text).toMatch(/would not answer[^]*Store:\*\* It is down or full\./);
  expect(status.text).not.toContain("> ");
});
