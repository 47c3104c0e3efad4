import { once } from "node:events";
import { createServer } from "node:net";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openStore } from "../../src/store/index.ts";
import { prepareRig, type RigOptions } from "../support/bot.ts";

async function prepare(options?: RigOptions) {
  const rig = await prepareRig(options);
  onTestFinished(() => rig.close());
  return rig;
}

test("SIGTERM finishes a quick run and saves a slow one, which the next start answers", async () => {
  const rig = await prepare();
  const { discord, model } = rig;
  model.script = ({ lastUser }) => (lastUser.endsWith("quick") ? { text: "Quick.", delayMs: 1000 } : { stall: true });
  const bot = await rig.start();
  const [quick, slow] = ["quick", "slow"].map((text) =>
    discord.member.say(discord.channel.addThread(text), `${discord.bot} ${text}`),
  );
  await expect.poll(() => model.requests.length, { timeout: 10_000 }).toBe(2);

  expect(await bot.stop()).toBe(0);
  expect(quick!.replies.map(({ content }) => content)).toEqual([expect.stringContaining("Quick.")]);
  model.script = () => "Slow.";
  await rig.start();
  await discord.replyTo(slow!, { where: /Slow\./ });
  expect(slow!.channel.botMessages).toHaveLength(1);
});

test("a second process on the same file and shards is refused", async () => {
  const rig = await prepare();
  await rig.start();
  const second = rig.launch(["start"]);
  expect(await second.exited).toBe(1);
  expect(second.output).toMatch(/another|already/i);
  expect(rig.discord.gateway.identifies).toHaveLength(1);
});

test("a fatal gateway close ends the process with its cause", async () => {
  const rig = await prepare();
  const bot = await rig.start();
  rig.discord.gateway.close(4004);
  expect(await bot.exited).toBe(1);
  expect(bot.output).toContain("DISCORD_TOKEN");
});

test("/healthz follows the gateway", async () => {
  const rig = await prepare({ env: { WEB_PORT: "0" } });
  const url = new URL("/healthz", await (await rig.start()).playground());
  const status = async () => (await fetch(url)).status;
  await expect.poll(status, { timeout: 10_000 }).toBe(200);
  await rig.discord.close();
  await expect.poll(status, { timeout: 10_000 }).toBe(503);
});

test("with nothing configured it serves the playground alone", async () => {
  const rig = await prepare({ env: { DISCORD_TOKEN: undefined, WEB_PORT: "0" } });
  const bot = await rig.start();
  expect((await fetch(new URL("/healthz", await bot.playground()))).status).toBe(200);
  expect([await bot.stop(), rig.discord.requests]).toEqual([0, []]);
});

test("a port in use does not stop the bot", async () => {
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  onTestFinished(() => void taken.close());
  const rig = await prepare({ env: { WEB_PORT: `${(taken.address() as AddressInfo).port}` } });
  await rig.start();
  const { discord } = rig;
  expect((await discord.replyTo(discord.member.say(discord.channel, `${discord.bot} hi`))).text).toContain("OK.");
});

test.each([
  [{ env: { CONTEXT_TOKENS: "12k" } }, /CONTEXT_TOKENS must be a whole number/],
  [{ env: { BLOCKED_ROLES: "Helpers" } }, /BLOCKED_ROLES must be Discord ids/],
  [{ env: { DISCORD_TOKEN: "not.the-right-token-at-all" } }, /DISCORD_TOKEN/],
  [{ model: { models: ["small", "large"] } }, /OPENAI_MODEL to one of: small, large/],
  [{ files: { "errand.config.js": "export default { toolRoles: { calculater: [] } }" } }, /"calculater".*calculator/],
])("%j stops the start with the mend", async (options, mend) => {
  const bot = (await prepare(options)).launch(["start"]);
  expect(await bot.exited).toBe(1);
  expect(bot.stderr).toMatch(mend);
});

test("adding a key keeps the history, and a wrong or missing key stops the start", async () => {
  const rig = await prepare();
  const { discord, model } = rig;
  const ask = (text: string) => discord.replyTo(discord.member.say(discord.channel, `${discord.bot} ${text}`));
  const keyed = { env: { STORE_ENCRYPTION_KEY: "ab".repeat(32) } };
  await rig.start();
  await ask("before the key");
  await (await rig.restart(keyed)).stop();

  for (const key of [undefined, "cd".repeat(32)]) {
    const refused = rig.launch(["start"], { env: { STORE_ENCRYPTION_KEY: key } });
    expect([await refused.exited, refused.stderr]).toEqual([1, expect.stringContaining("STORE_ENCRYPTION_KEY")]);
  }
  await rig.start(keyed);
  await ask("after");
  expect(model.requests.at(-1)!.messages[0]!.text).toContain("before the key");
});

test("ALLOWED_SERVERS=* serves a stranger's server and its members' DMs, unless it is blocked", async () => {
  const rig = await prepare();
  const { discord } = rig;
  const [open, blocked] = ["Open", "Blocked"].map((name) => discord.addServer({ owner: discord.addUser(name) }));
  await rig.start({ env: { ALLOWED_SERVERS: "*", BLOCKED_SERVERS: blocked!.id } });
  const ask = async ({ owner }, channel) => (await discord.replyTo(owner.say(channel, `${discord.bot} hi`))).text;
  expect(await ask(open!, open!.owner.dm)).toContain("OK.");
  expect(await ask(open!, open!.channel)).toContain("OK.");
  expect(await ask(blocked!, blocked!.channel)).toContain("does not serve this server");
  expect(discord.refused).toEqual([]);
});

test("a start that has caught up says so at once, so that a crash does not make the next one read it all again", async () => {
  const rig = await prepare();
  const { discord } = rig;
  await rig.start();
  const question = discord.member.say(discord.channel, `${discord.bot} hi`);
  await discord.replyTo(question);
  await rig.bot.kill();

  const store = await openStore({ url: `sqlite:${rig.dir}/data/errand.sqlite` });
  onTestFinished(() => store.close());
  const records = store.table({ name: "discord", schema: z.looseObject({ at: z.number().optional() }) });
  const mark = async () => Math.max(...(await Array.fromAsync(records.entries())).map(([, { at }]) => at ?? 0));
  await rig.start();
  await expect.poll(mark, { timeout: 10_000 }).toBeGreaterThan(question.at);
});
