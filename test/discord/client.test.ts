import { expect, onTestFinished, test } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import { Api } from "../../src/discord/api.ts";
import { lookUpApplication } from "../../src/discord/application.ts";
import { Gateway } from "../../src/discord/gateway.ts";
import { Atlas } from "../../src/discord/servers/atlas.ts";
import { type Discord, startDiscord } from "../support/discord/index.ts";

/** The real client, keeping whoever says "keep". */
async function connect(discord: Discord) {
  const settings = { token: discord.token, apiUrl: discord.apiUrl };
  const application = await lookUpApplication(settings);
  const stopping = new AbortController();
  const gateway = new Gateway({
    settings,
    application,
    keepsMember: (server, user) => atlas.keeps(server, user),
    bringsMember: (message) => atlas.isNews(message),
    log: SILENT,
    signal: stopping.signal,
    onFatal: (error) => stopping.abort(error),
  });
  const { client } = gateway;
  const atlas: Atlas = new Atlas(client, new Api(client.rest), application.botId);
  const seen = new Set<string>();
  onTestFinished(async () => {
    stopping.abort();
    await gateway.close();
    await discord.close();
  });
  await gateway.connect({
    heard() {},
    interaction() {},
    event({ t, d }) {
      if (t !== "MESSAGE_CREATE") return;
      seen.add(d.id);
      if (d.content === "keep") atlas.keep(d.guild_id!, d.author.id);
    },
  });
  const caughtUp = async () => {
    const { id } = discord.member.say(discord.channel, "last");
    await expect.poll(() => seen.has(id), { timeout: 20_000 }).toBe(true);
  };
  await caughtUp();
  return { gateway, client, atlas, caughtUp };
}

test("the caches stay bounded over many members, DMs and archived threads", async () => {
  const discord = await startDiscord({ messageContent: true });
  const { client, atlas, caughtUp } = await connect(discord);
  const server = atlas.peek(discord.server.id)!;
  const channels = client.channels.cache.size;
  for (let number = 0; number < 100; number++) {
    const member = discord.server.addMember(`Member ${number}`);
    const thread = discord.channel.addThread("Plans", { by: member });
    member.say(thread, `hi ${discord.moderator}`);
    member.say(member.dm, "hi");
    thread.update({ archived: true });
  }
  await caughtUp();
  client.sweepers.sweepThreads(client.options.sweepers!.threads!.filter!()!);
  expect([client.channels.cache.size, server.channels.cache.size]).toEqual([channels, channels]);
  expect([client.users.cache.size, server.members.cache.size]).toEqual([0, 1]);

  for (let number = 0; number < 2100; number++)
    discord.server.addMember(`Asker ${number}`).say(discord.channel, "keep");
  await caughtUp();
  expect(server.members.cache.size).toBe(2001);
  expect(server.members.me).not.toBeNull();
  expect(server.channels.cache.get(discord.channel.id)).toHaveProperty("messages.cache.size", 0);
});

test("a cached member counts only with the roles that they have now", async () => {
  const discord = await startDiscord({ messageContent: true });
  const { atlas, caughtUp } = await connect(discord);
  const role = discord.server.addRole("Cooks");
  const { id } = discord.server.addMember("Member B", { roles: [role] }).say(discord.channel, "keep").author;
  await caughtUp();
  const server = atlas.peek(discord.server.id)!;
  expect(atlas.peekMember(server, { id, roles: [role.id] })?.id).toBe(id);
  expect(atlas.peekMember(server, { id, roles: [] })).toBeUndefined();

  const member = [...discord.server.members.keys()].find((one) => one.id === id)!;
  discord.server.members.get(member)!.roles = [];
  member.say(discord.channel, "hi");
  await caughtUp();
  expect(atlas.peekMember(server, { id, roles: [] })?.id).toBe(id);
});

test("the client builds a message only to learn of a member", async () => {
  const discord = await startDiscord({ messageContent: true });
  const { client, caughtUp } = await connect(discord);
  const built = [];
  client.on("messageCreate", ({ id }) => built.push(id));
  const [, first] = ["hi", "keep", "keep", "hi"].map((text) => discord.moderator.say(discord.channel, text));
  await caughtUp();
  expect(built).toEqual([first!.id]);
});

test("a lost session shows in its health, and a server that was left meanwhile is dropped", async () => {
  const discord = await startDiscord();
  const left = discord.addServer();
  const { gateway, client, atlas } = await connect(discord);
  expect([gateway.health(), atlas.peek(left.id)?.id]).toEqual([{ ok: true }, left.id]);
  discord.gateway.drop({ resumable: false });
  left.removeBot();
  await expect.poll(() => gateway.health().problem).toBe("Not connected to Discord: shard 0.");
  await expect.poll(() => gateway.health().ok, { timeout: 20_000 }).toBe(true);
  expect([atlas.peek(left.id), client.channels.cache.has(left.channel.id)]).toEqual([undefined, false]);
});

test("a gateway that refuses the first connection is tried again", async () => {
  const discord = await startDiscord();
  const accept = discord.gateway.accept.bind(discord.gateway);
  discord.gateway.accept = (socket) => {
    discord.gateway.accept = accept;
    // Not a valid frame, so the shard reports an error as well as a close.
    socket.send(Buffer.from([0xff]), { binary: false });
    socket.on("error", () => {});
  };
  const { gateway } = await connect(discord);
  expect([gateway.health(), discord.gateway.identifies.length]).toEqual([{ ok: true }, 1]);
});

test("a server that the gateway has not sent is fetched", async () => {
  const discord = await startDiscord();
  const far = discord.addServer();
  const { client, atlas } = await connect(discord);
  client.guilds.cache.delete(far.id);
  client.channels.cache.delete(far.channel.id);
  const channel = await atlas.locate(far.id, far.channel.id);
  expect(channel.permissionsFor(atlas.peek(far.id)!.members.me!).has("SendMessages")).toBe(true);
  expect(discord.refused).toEqual([]);
});
