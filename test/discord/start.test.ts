import { expect, test } from "vitest";
import { Stage } from "./support.ts";

const REGISTER = "PUT /applications/:application/commands";

test("registers its commands only when they differ, keeps an entry point, and logs the invite", async () => {
  await using stage = await new Stage().prepare();
  const { discord, rig } = stage;
  const registrations = () => discord.requests.filter(({ route }) => route === REGISTER).length;
  discord.addEntryPointCommand();
  await rig.start();
  expect(discord.commands.find(({ name }) => name === "ask")).toMatchObject({ integration_types: [0, 1] });
  expect(discord.commands.map(({ name }) => name)).toContain("launch");
  expect((await rig.bot.logged(/^Invite/)).url).toContain(
    `${discord.bot.id}&scope=bot+applications.commands&permissions=309237763072`,
  );

  await rig.restart();
  await stage.ask(discord.channel);
  expect(registrations()).toBe(1);

  discord.commands.find(({ name }) => name === "ask")!.description = "Outdated";
  await (await rig.restart()).logged(/^Registered/);
  expect([registrations(), discord.refused]).toEqual([2, []]);
});

test("waits out an outage, and takes a token and a URL as people paste them", async () => {
  await using stage = await new Stage().prepare();
  const { discord, rig } = stage;
  for (const route of ["GET /applications/@me", "GET /gateway/bot", REGISTER])
    discord.fail(route, { kind: "error" }, 6);
  await rig.start({ env: { DISCORD_TOKEN: `Bot ${discord.token}`, DISCORD_API_URL: `${discord.apiUrl}/v10/` } });
  expect((await stage.ask(discord.channel)).reply.content).toMatch(/^OK/);
});

test("a bad token ends the start with its mend", async () => {
  await using stage = await new Stage().prepare({ env: { DISCORD_TOKEN: "not.the.token" } });
  const bot = stage.rig.launch(["start"]);
  expect(await bot.exited).toBe(1);
  expect(bot.output).toContain("Discord refused DISCORD_TOKEN. Reset the token");
  expect(stage.discord.gateway.identifies).toEqual([]);
});

test("an intent that is withdrawn during the start ends it with its cause", async () => {
  await using stage = await new Stage().prepare({ discord: { messageContent: true } });
  stage.discord.onRequest(({ route }) => {
    if (route === "GET /gateway/bot") stage.discord.settings.messageContent = false;
  });
  const bot = stage.rig.launch(["start"]);
  expect(await bot.exited).toBe(1);
  expect(bot.output).toMatch(/4014\. The Message Content intent/);
});

test("waits for the daily logins to reset, and can be stopped meanwhile", async () => {
  const sessionStartLimit = { total: 1000, remaining: 3, reset_after: 500, max_concurrency: 1 };
  await using stage = await new Stage().prepare({ discord: { sessionStartLimit } });
  const { discord, rig } = stage;
  const first = rig.launch(["start"]);
  await first.logged(/Only 3 of Discord's daily logins/);
  expect(await first.stop()).toBe(0);

  const second = rig.launch(["start"]);
  await second.logged(/Only 3 of Discord's daily logins/);
  expect(discord.gateway.identifies).toEqual([]);
  sessionStartLimit.remaining = 1000;
  await second.logged(/^Errand is ready/);
  expect(discord.gateway.identifies).toHaveLength(1);
});

test("takes commands and changes of permissions while a shard and a server are still to come", async () => {
  await using stage = await new Stage().prepare({ env: { SHARD_COUNT: "2" } });
  const { discord, rig } = stage;
  const { channel } = discord.addServer({ shard: [0, 2] });
  discord.addServer({ shard: [0, 2] }).startOutage();
  discord.addServer({ shard: [1, 2] }).startOutage();
  await rig.start();
  await discord.ready({ shards: [0] });
  channel.overwrite(discord.bot, { deny: ["SendMessages"] });
  discord.owner.say(channel, `${discord.bot} hi`);
  expect((await discord.owner.command(channel, "ask", { prompt: "hi" }).answer()).content).toMatch(/^OK/);
  await discord.until(() => discord.owner.dm.botMessages.some(({ content }) => content.includes("Send Messages")));
  expect(discord.refused).toEqual([]);
});

test("holds what comes before its tools are ready, and still acknowledges a command in time", async () => {
  await using stage = await new Stage().prepare();
  const { discord, rig } = stage;
  await (await rig.start()).stop();
  const slow = { command: process.execPath, args: ["-e", "setTimeout(() => {}, 4000)"] };
  rig.write("mcp.json", JSON.stringify({ mcpServers: { slow } }));
  const bot = rig.launch(["start"]);
  await discord.ready();
  const question = stage.mention(discord.channel, "hi");
  const ask = discord.member.command(discord.channel, "ask", { prompt: "hi" });
  await ask.acknowledged();
  expect(bot.output).not.toContain("Errand is ready");
  await Promise.all([stage.answerTo(question), ask.answer()]);
  expect(discord.refused).toEqual([]);
});
