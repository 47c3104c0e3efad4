// oxlint-disable typescript/restrict-template-expressions -- Users and roles print as mentions.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "./discord/client.ts";
import { startDiscord } from "./discord/index.ts";

const SEND = "POST /channels/:channel/messages";
const WITH_CONTENT = { intents: 37377 };
const row = (...components) => ({ type: 1, components });
const button = (custom_id, label = custom_id) => ({ type: 2, style: 1, custom_id, label });
const option = (type, name, more = {}) => ({ type, name, description: name, ...more });
const file = (name, data = "x") => ({ name, attachment: Buffer.from(data) });
const COMMANDS = [
  {
    name: "ask",
    description: "Ask",
    options: [
      option(3, "prompt", { required: true, autocomplete: true }),
      option(11, "file"),
      option(7, "where"),
      option(6, "who"),
    ],
  },
  { name: "admin", description: "Admin", default_member_permissions: "32", options: [option(1, "show")] },
  { name: "local", description: "Local", integration_types: [0], contexts: [0] },
  { name: "Ask Errand", type: 3 },
];

async function open(settings = {}) {
  const discord = await startDiscord({ acknowledgeWithinMs: 20_000, ...settings });
  onTestFinished(() => discord.close());
  return discord;
}

async function login(discord, options = {}) {
  const client = await connect(discord, options);
  onTestFinished(() => client.destroy());
  return client;
}

async function setUp(settings = {}, options = {}) {
  const discord = await open(settings);
  const client = await login(discord, options);
  const { bot, server, channel, member, moderator } = discord;
  await client.application.commands.set(COMMANDS);
  /** Acts, then gives both the stand-in's object and what discord.js made of its event. */
  const seen = async (event, act) => {
    const arrival = once(client, event);
    const result = act();
    return [(await arrival).at(event === "messageUpdate" ? -1 : 0), result];
  };
  return {
    bot,
    server,
    channel,
    member,
    moderator,
    discord,
    client,
    seen,
    text: await client.channels.fetch(discord.channel.id),
    hear: async (act) => (await seen("messageCreate", act))[0],
    interact: (act) => seen("interactionCreate", act),
    ask: (where = discord.channel, user = discord.member) =>
      seen("interactionCreate", () => user.command(where, "ask", { prompt: "hi" })),
  };
}

const codeOf = (promise) =>
  promise.then(
    () => "accepted",
    (error) => error.code,
  );

describe("messages", () => {
  test("a mention is heard and answered", async () => {
    const { discord, bot, member, channel, server, seen } = await setUp();
    const [heard, question] = await seen("messageCreate", () => member.say(channel, `${bot} hello`));
    expect(heard.cleanContent).toBe("@Errand hello");
    expect(heard.member.displayName).toBe("Member A");
    expect(heard.guild.members.me.roles.botRole.id).toBe(server.botRole.id);
    expect(heard.guild.members.me.roles.botRole.permissions.bitfield).toBe(309237763072n);
    await heard.channel.sendTyping();
    const progress = await heard.reply("working");
    const waiting = discord.replyTo(question, { where: /done/ });
    await progress.edit({ content: "done", files: [{ ...file("a.md", "é"), description: "alt" }] });
    const reply = await waiting;
    expect(reply.files).toMatchObject([{ name: "a.md", description: "alt", data: Buffer.from("é") }]);
    expect(reply.earlier.map(({ content }) => content)).toEqual(["working"]);
    await progress.edit({ attachments: [] });
    expect(reply.files).toEqual([]);
    expect(channel.typing).toHaveLength(1);
    expect(discord.refused).toEqual([]);
    expect(discord.gateway.identifies).toMatchObject([{ intents: 4609, shard: [0, 1] }]);
  });

  test.each([false, true])("content follows the intent (%s)", async (intent) => {
    const context = await setUp({ messageContent: intent }, intent ? WITH_CONTENT : {});
    const { bot, member, channel, server, text, hear, ask } = context;
    const own = channel.message((await text.send("mine")).id);
    const [interaction, asked] = await ask();
    await interaction.reply("response");
    const response = await asked.answer();
    await ask(); // Once this arrives, so have the events for the bot's own messages.
    const [, plain] = await context.seen("messageCreate", () => member.say(channel, "plain"));
    const cases = [
      [true, () => member.say(channel, `${bot} x`)],
      [true, () => member.say(member.dm, "x")],
      [true, () => member.say(channel, "x", { replyTo: own })],
      [false, () => member.say(channel, "x", { replyTo: own, ping: false })],
      [false, () => member.say(channel, "x", { replyTo: response })],
      [true, () => member.say(channel, `${bot} x`, { replyTo: response })],
      [false, () => member.say(channel, `${server.botRole} x`)],
      [false, () => context.moderator.say(channel, "@everyone x")],
      [false, () => member.say(channel.addThread("t"), "x")],
    ];
    for (const [exempt, say] of cases) expect((await hear(say)).content !== "", String(say)).toBe(exempt || intent);
    const forward = await hear(() => member.say(channel, `${bot}`, { forward: plain }));
    expect(forward.messageSnapshots.first().content).toBe(intent ? "plain" : "");
    expect((await text.messages.fetch({ message: plain.id, force: true })).content).toBe(intent ? "plain" : "");
    const [menu] = await context.interact(() => member.menu(plain, "Ask Errand"));
    expect(menu.targetMessage.content).toBe("plain");
  });

  test("REST follows the portal's setting, whatever the session asked for", async () => {
    const { member, channel, text, hear } = await setUp({ messageContent: true });
    const heard = await hear(() => member.say(channel, "plain"));
    expect(heard.content).toBe("");
    expect((await text.messages.fetch({ message: heard.id, force: true })).content).toBe("plain");
  });

  test("bots, webhooks, system messages, edits and deletions arrive as such", async () => {
    const { discord, bot, member, channel, server, hear, seen } = await setUp();
    const other = server.addMember(discord.addUser("Other", { bot: true }));
    expect((await hear(() => other.say(channel, "x"))).author.bot).toBe(true);
    const hooked = await hear(() => discord.addUser("Feed", { webhook: true }).say(channel, "x"));
    expect([hooked.webhookId, hooked.member]).toEqual([hooked.author.id, null]);
    expect((await hear(() => member.say(channel, "", { type: 7 }))).system).toBe(true);
    const [, message] = await seen("messageCreate", () => member.say(channel, "x"));
    expect((await seen("messageUpdate", () => message.edit(`${bot} y`)))[0].content).toBe(`${bot} y`);
    expect((await seen("messageDelete", () => message.delete()))[0].id).toBe(message.id);
    expect((await seen("messageDeleteBulk", () => channel.bulkDelete([...channel.messages])))[0].size).toBe(3);
    expect(channel.messages).toEqual([]);
  });

  test("attachment links expire, and a new fetch gives a fresh one", async () => {
    const { discord, bot, member, channel, hear } = await setUp();
    const heard = await hear(() => member.say(channel, `${bot}`, { files: [{ name: "a b.txt", data: "hello" }] }));
    const { url, contentType } = heard.attachments.first();
    expect([await (await fetch(url)).text(), contentType]).toEqual(["hello", "text/plain; charset=utf-8"]);
    discord.cdn.expireLinks();
    expect((await fetch(url)).status).toBe(404);
    expect((await fetch((await heard.fetch()).attachments.first().url)).status).toBe(200);
  });

  test("pings follow allowed_mentions, which an edit does not inherit", async () => {
    const { bot, member, moderator, channel, server, text, hear } = await setUp();
    const role = server.addRole("Role");
    const content = `${member} ${role} @everyone`;
    const pinged = async (sending) => channel.message((await sending).id).pinged;
    const heard = await hear(() => moderator.say(channel, "x"));
    expect(await pinged(heard.reply("x"))).toEqual([moderator.id]);
    expect(await pinged(heard.reply({ content, allowedMentions: { users: [member.id] } }))).toEqual([member.id]);
    expect(await pinged(text.send(content))).toEqual([member.id, role.id]);
    channel.overwrite(bot, { allow: ["MentionEveryone"] });
    const quiet = await text.send({ content, allowedMentions: { parse: [] } });
    expect(await pinged(quiet)).toEqual([]);
    expect(await pinged(quiet.edit(`${content}!`))).toEqual([member.id, role.id, "everyone"]);
  });

  test("history pages by id, back-dated messages included", async () => {
    const { bot, member, channel, text } = await setUp();
    const ids = Array.from({ length: 10 }, () => member.say(channel, "x").id);
    const old = member.say(channel, "old", { at: new Date("2024-05-01") });
    const page = async (query) => [...(await text.messages.fetch(query)).keys()];
    expect(await page({ limit: 2 })).toEqual([ids[9], ids[8]]);
    expect(await page({ limit: 5, before: ids[1] })).toEqual([ids[0], old.id]);
    expect(await page({ limit: 2, after: ids[3] })).toEqual([ids[5], ids[4]]);
    expect(await page({ limit: 3, around: ids[3] })).toEqual([ids[4], ids[3], ids[2]]);
    expect((await text.messages.fetch(old.id)).createdAt).toEqual(new Date("2024-05-01"));
    expect(channel.lastMessageId).toBe(ids[9]);
    expect(await codeOf(page({ limit: 101 }))).toBe(50035);
    channel.overwrite(bot, { deny: ["ReadMessageHistory"] });
    expect(await page({ limit: 5 })).toEqual([]);
  });
});

describe("refusals", () => {
  test("sizes hold at the limit and fail just past it", async () => {
    const { discord, client, channel } = await setUp();
    const many = (count, make) => Array.from({ length: count }, (_, index) => make(String(index)));
    const x = (count) => "x".repeat(count);
    const limits = [
      [2000, (n) => ({ content: "😀".repeat(n) })],
      [25, (n) => ({ content: "x", nonce: x(n) })],
      [256, (n) => ({ embeds: [{ title: ` ${x(n)} ` }] })],
      [4096, (n) => ({ embeds: [{ description: x(n) }] })],
      [6000, (n) => ({ embeds: [{ description: x(4000) }, { description: x(n - 4000) }] })],
      [10, (n) => ({ embeds: many(n, (title) => ({ title })) })],
      [25, (n) => ({ embeds: [{ fields: many(n, (name) => ({ name, value: "x" })) }] })],
      [5, (n) => ({ components: many(n, (id) => row(button(id))) })],
      [5, (n) => ({ components: [row(...many(n, (id) => button(id)))] })],
      [100, (n) => ({ components: [row(button(x(n), "x"))] })],
      [80, (n) => ({ components: [row(button("x", x(n)))] })],
      [1, (n) => ({ components: many(n, () => row(button("same"))) })],
      [
        25,
        (n) => ({ components: [row({ type: 3, custom_id: "x", options: many(n, (v) => ({ label: v, value: v })) })] }),
      ],
      [40, (n) => ({ flags: 1 << 15, components: many(n, (content) => ({ type: 10, content })) })],
    ];
    const post = (body, files) => codeOf(client.rest.post(`/channels/${channel.id}/messages`, { body, files }));
    for (const [limit, make] of limits) {
      expect([await post(make(limit)), await post(make(limit + 1))], String(make)).toEqual(["accepted", 50035]);
    }
    expect(discord.refused).toHaveLength(limits.length);
    expect(await post({ content: " \n" })).toBe(50006);
    expect(await post({ content: "x", allowed_mentions: { parse: ["users"], users: ["1"] } })).toBe(50035);
    expect(
      await post(
        {},
        many(11, (name) => ({ name, data: "x" })),
      ),
    ).toBe(30015);
    expect(await post({}, [{ name: "big", data: Buffer.alloc(10 * 2 ** 20 + 1) }])).toBe(40005);
  });

  test("permissions are computed from roles and overwrites", async () => {
    const { discord, client, bot, member, server, channel, text, hear } = await setUp();
    const heard = await hear(() => member.say(channel, "x"));
    expect(await codeOf(heard.delete())).toBe(50013);
    expect(await codeOf(heard.edit("x"))).toBe(50005);
    channel.overwrite(server.everyone, { deny: ["SendMessages", "AttachFiles", "EmbedLinks", "ReadMessageHistory"] });
    expect(await codeOf(text.send("x"))).toBe(50013);
    channel.overwrite(server.botRole, { allow: ["SendMessages"] });
    expect(await codeOf(text.send("x"))).toBe("accepted");
    expect(await codeOf(text.send({ files: [file("a")] }))).toBe(50013);
    expect(await codeOf(text.send({ embeds: [{ title: "x" }] }))).toBe(50013);
    expect(await codeOf(heard.reply("x"))).toBe(160002);
    expect(() => member.say(channel, "x")).toThrow("may not write");
    channel.overwrite(bot, { deny: ["ViewChannel"] });
    expect(await codeOf(text.send("x"))).toBe(50001);
    await discord.until(() => !text.viewable);
    member.acceptsDms = false;
    expect(await codeOf(client.users.send(member.id, "x"))).toBe(50007);
    expect(await codeOf(client.users.send(discord.addUser("Stranger").id, "x"))).toBe(50278);
    await client.users.send(discord.owner.id, "x");
    expect(discord.owner.dm.botMessages).toHaveLength(1);
  });

  test("a reply to a deleted message fails unless told not to", async () => {
    const { member, channel, text } = await setUp();
    const question = member.say(channel, "x");
    question.delete();
    const reply = (failIfNotExists) =>
      codeOf(text.send({ content: "x", reply: { messageReference: question.id, failIfNotExists } }));
    expect([await reply(true), await reply(false)]).toEqual([50035, "accepted"]);
    expect(question.replies).toMatchObject([{ type: 0 }]);
  });

  test("threads archive, lock, hide and go", async () => {
    const { discord, client, bot, member, server, channel, text, seen, hear } = await setUp();
    const [heard, question] = await seen("messageCreate", () => member.say(channel, `${bot} x`));
    const thread = await heard.startThread({ name: "t" });
    expect(thread.id).toBe(question.id);
    expect(await codeOf(text.threads.create({ name: "t", startMessage: heard.id }))).toBe(160004);
    const sent = await thread.send("in the thread");
    expect((await discord.replyTo(question)).content).toBe("in the thread");
    question.thread.update({ archived: true });
    expect(await codeOf(sent.edit("y"))).toBe(50083);
    await thread.send("reopens");
    expect(question.thread.archived).toBe(false);
    question.thread.update({ locked: true });
    expect(await codeOf(thread.send("x"))).toBe(160005);
    await seen("threadDelete", () => question.thread.delete());
    expect(await codeOf(thread.send("x"))).toBe(10003);

    const secret = channel.addThread("secret", { private: true, by: member });
    expect(await codeOf(client.channels.fetch(secret.id))).toBe(50001);
    const inside = await hear(() => member.say(secret, `${bot} x`));
    expect((await inside.channel.members.fetch({ member: member.id })).id).toBe(member.id);
    expect(await codeOf(inside.channel.members.fetch({ member: discord.moderator.id }))).toBe(10007);

    const forum = server.addChannel("forum", { type: "forum" });
    const post = await hear(() => member.post(forum, "Title", `${bot} x`));
    expect([post.channel.id, post.channel.parentId]).toEqual([post.id, forum.id]);
    expect(await codeOf(client.rest.post(`/channels/${forum.id}/messages`, { body: { content: "x" } }))).toBe(40058);
  });

  test("commands are validated, keep their ids, and must carry the entry point over", async () => {
    const { discord, client } = await setUp();
    const put = (body) => codeOf(client.rest.put(`/applications/${discord.bot.id}/commands`, { body }));
    const before = structuredClone(discord.commands);
    await client.application.commands.set(COMMANDS);
    expect(discord.commands).toEqual(before);
    for (const wrong of [
      { name: "Upper" },
      { description: "x".repeat(101) },
      { options: [option(3, "a"), option(3, "b", { required: true })] },
      { options: [option(3, "a", { autocomplete: true, choices: [{ name: "a", value: "a" }] })] },
      { type: 3 },
    ]) {
      expect(await put([{ name: "a", description: "a", ...wrong }]), JSON.stringify(wrong)).toBe(50035);
    }
    discord.addEntryPointCommand();
    expect(await put([])).toBe(50240);
    expect(await put(discord.commands)).toBe("accepted");
  });
});

describe("interactions", () => {
  test("options reach discord.js, and only what was registered can be sent", async () => {
    const { member, moderator, channel, interact } = await setUp();
    const options = { prompt: "hi", file: { name: "a.txt", data: "abc" }, where: channel, who: moderator };
    const [{ options: got }] = await interact(() => member.command(channel, "ask", options));
    expect(got.getString("prompt")).toBe("hi");
    expect(await (await fetch(got.getAttachment("file").url)).text()).toBe("abc");
    expect([got.getChannel("where").name, got.getMember("who").displayName]).toEqual(["general", "Moderator"]);
    expect((await interact(() => moderator.command(channel, "admin show")))[0].options.getSubcommand()).toBe("show");
    expect(() => member.command(channel, "admin show")).toThrow("hides");
    expect(() => member.command(channel, "nope")).toThrow("registered");
    expect(() => member.command(channel, "ask")).toThrow("prompt");
    expect(() => member.command(channel, "ask", { prompt: 5 })).toThrow("would not take");
    expect(() => member.command(member.dm, "local")).toThrow("not offered");
    const [typing, typed] = await interact(() => member.autocomplete(channel, "ask", { prompt: "Ber" }));
    await typing.respond([{ name: `${typing.options.getFocused()}lin`, value: "b" }]);
    expect(await typed.choices()).toEqual([{ name: "Berlin", value: "b" }]);
  });

  test("the defer fixes who sees the response", async () => {
    const { member, moderator, channel, ask } = await setUp();
    const [open, openly] = await ask();
    await open.deferReply();
    await open.followUp({ content: "meant to be private", flags: 64 });
    await open.followUp({ content: "private", flags: 64 });
    expect(openly.messages.map(({ visibleTo }) => visibleTo)).toEqual([undefined, member]);
    const [hidden, hiddenly] = await ask();
    await hidden.deferReply({ flags: 64, withResponse: true });
    await hidden.editReply({ content: "secret", files: [file("a.txt")] });
    expect((await hiddenly.answer()).content).toBe("secret");
    expect(channel.seenBy(moderator).map(({ text }) => text)).toEqual(["meant to be private"]);
    expect(channel.seenBy(member)).toHaveLength(3);
  });

  test("one acknowledgement, in time, on a living token", async () => {
    const { discord, ask } = await setUp();
    const [interaction, asked] = await ask();
    expect(await codeOf(interaction.webhook.send("early"))).toBe(10015);
    discord.fail(/callback$/, { kind: "lost-reply" });
    expect(await codeOf(interaction.deferReply())).toBe(40060);
    asked.expire();
    expect(await codeOf(interaction.webhook.send("late"))).toBe(50027);
    discord.settings.acknowledgeWithinMs = 10;
    const [slow] = await ask();
    await sleep(20);
    expect(await codeOf(slow.deferReply())).toBe(10062);
    await using usual = await startDiscord();
    expect(usual.settings.acknowledgeWithinMs).toBe(3000);
  });

  test("a user install works where the bot is absent, with five follow-ups", async () => {
    const { discord, client, member, ask } = await setUp();
    const { channel } = discord.addServer({ owner: member, bot: false });
    expect(() => member.command(channel, "ask", { prompt: "hi" })).toThrow("installApp");
    const [interaction] = await ask(channel, member.installApp());
    expect([interaction.guild, interaction.authorizingIntegrationOwners.userId]).toEqual([null, member.id]);
    expect(() => member.command(channel, "local")).toThrow("integration type");
    await interaction.reply("x");
    for (let count = 0; count < 5; count++) await interaction.followUp("x");
    expect(await codeOf(interaction.followUp("x"))).toBe(40094);
    expect(await codeOf(client.channels.fetch(channel.id, { force: true }))).toBe(50001);
    expect((await ask(member.openGroupDm()))[0].context).toBe(2);
  });

  test("buttons, menus and modals work on an ephemeral message", async () => {
    const { discord, member, moderator, interact, ask } = await setUp();
    const [command, asked] = await ask();
    const menu = { type: 3, custom_id: "pick", options: [{ label: "One", value: "1" }] };
    await command.reply({ content: "x", flags: 64, components: [row(button("go", "Go")), row(menu)] });
    const message = await asked.answer();
    expect(() => moderator.click(message, "Go")).toThrow("cannot see");
    const [selection, selected] = await interact(() => member.select(message, ["One"]));
    await selection.update(`picked ${selection.values}`);
    expect((await selected.answer()).content).toBe("picked 1");
    const [click, clicked] = await interact(() => member.click(message, "Go"));
    const field = { type: 18, label: "Note", component: { type: 4, custom_id: "note", style: 1 } };
    await click.showModal({ custom_id: "form", title: "Form", components: [field] });
    expect((await clicked.modal()).title).toBe("Form");
    const [submission] = await interact(() => member.submit(clicked, { Note: "typed" }));
    await submission.deferUpdate();
    await submission.editReply({ content: submission.fields.getTextInputValue("note"), components: [] });
    expect([message.content, message.visibleTo]).toEqual(["typed", member]);
    expect(() => member.click(message, "Go")).toThrow("no usable button");
    expect((await interact(() => member.click(message, "Go", { force: true })))[0].customId).toBe("go");
    expect(discord.refused).toEqual([]);
  });
});

describe("gateway", () => {
  test("a bad token, a disallowed intent and spent identifies stop a login", async () => {
    const discord = await open();
    await expect(connect(discord, WITH_CONTENT)).rejects.toThrow("disallowed intents");
    expect(discord.refused).toMatchObject([{ status: 4014 }]);
    expect(discord.settings.sessionStartLimit.remaining).toBe(999);
    await expect(connect({ apiUrl: discord.apiUrl, token: "wrong" })).rejects.toThrow("invalid token");
    discord.settings.sessionStartLimit.remaining = 0;
    await expect(connect(discord)).rejects.toThrow("sessions");
  });

  test("a resume replays what was missed, and a fatal close is reported", async () => {
    const { discord, bot, member, channel, hear, seen } = await setUp();
    discord.gateway.drop();
    expect((await hear(() => member.say(channel, `${bot} missed`))).content).toContain("missed");
    await discord.ready();
    expect(discord.gateway.resumes).toMatchObject([{ replayed: 1 }]);
    expect((await seen("shardDisconnect", () => discord.gateway.close(4004)))[0].code).toBe(4004);
  });

  test("what was said while the bot was down is stored but not replayed", async () => {
    const discord = await open();
    const said = discord.member.say(discord.channel, `${discord.bot} anyone?`);
    await expect(discord.ready({ timeout: 20 })).rejects.toThrow("0 connected");
    const text = (await login(discord)).channels.cache.get(discord.channel.id);
    await discord.ready();
    expect([text.lastMessageId, text.messages.cache.size]).toEqual([said.id, 0]);
    expect((await text.messages.fetch(said.id)).content).toBe(said.content);
  });

  test("each server goes to its shard, and DMs to shard 0", async () => {
    const discord = await open({ shards: 2 });
    const servers = [0, 1].map((id) => discord.addServer({ shard: [id, 2] }));
    const heard = [[], []];
    for (const id of [0, 1]) {
      const client = await login(discord, { shards: [id], shardCount: 2 });
      client.on("messageCreate", ({ channelId }) => heard[id].push(channelId));
    }
    await discord.ready();
    const channels = [discord.owner.dm, ...servers.map(({ channel }) => channel)];
    for (const channel of channels) discord.owner.say(channel, "x");
    await discord.until(() => heard.flat().length === 3);
    expect(heard).toEqual([[channels[0].id, channels[1].id], [channels[2].id]]);
  });

  test("an outage differs from a removal, and members change unannounced", async () => {
    const { discord, member, server, text, seen } = await setUp();
    const role = server.addRole("Role");
    server.setRoles(member, [role]);
    const fetchMember = () => text.guild.members.fetch({ user: member.id, force: true });
    await discord.until(() => text.guild.roles.cache.has(role.id));
    expect((await fetchMember()).roles.cache.has(role.id)).toBe(true);
    server.removeMember(member);
    expect(await codeOf(fetchMember())).toBe(10007);
    await seen("guildUnavailable", () => server.startOutage());
    await seen("guildAvailable", () => server.endOutage());
    expect((await seen("guildDelete", () => server.removeBot()))[0].id).toBe(server.id);
    expect((await seen("guildCreate", () => server.addBot()))[0].ownerId).toBe(discord.owner.id);
  });

  test("an event can come twice", async () => {
    const { discord, client, member, channel } = await setUp();
    const ids = [];
    client.on("raw", ({ t, d }) => t === "MESSAGE_CREATE" && ids.push(d.id));
    discord.gateway.duplicate = () => true;
    const { id } = member.say(channel, "x");
    await discord.until(() => ids.length === 2);
    expect(ids).toEqual([id, id]);
  });
});

describe("faults", () => {
  test.each([
    [{ kind: "error" }, 1],
    [{ kind: "error", after: true }, 2],
    [{ kind: "lost-request" }, 1],
    [{ kind: "lost-reply" }, 2],
    [{ kind: "rate-limit" }, 1],
    [{ kind: "delay", ms: 5 }, 1],
  ])("%j leaves %i copies, or one with a nonce", async (fault, copies) => {
    const { discord, channel, text } = await setUp();
    discord.fail(SEND, fault);
    await text.send("plain");
    expect(channel.messages).toHaveLength(copies);
    const once = { content: "once", nonce: "n", enforceNonce: true };
    discord.fail(SEND, fault);
    await text.send(once);
    expect(channel.messages).toHaveLength(copies + 1);
    discord.endNonceWindow();
    await text.send(once);
    expect(channel.messages).toHaveLength(copies + 2);
    expect(discord.requests.filter((request) => request.fault === fault.kind)).toHaveLength(2);
    expect(discord.refused).toEqual([]);
  });

  test("hooks run before and after the effect", async () => {
    const { discord, channel, text } = await setUp();
    const calls = [];
    discord.onRequest(({ route }, phase) => void calls.push([route, phase, channel.messages.length]));
    await text.send("x");
    expect(calls).toEqual([
      [SEND, "before", 0],
      [SEND, "after", 1],
    ]);
  });

  test("real rate limits refuse a burst", async () => {
    const discord = await open({ rateLimits: true });
    const headers = { authorization: `Bot ${discord.token}`, "content-type": "application/json" };
    const url = `${discord.apiUrl}/v10/channels/${discord.channel.id}/messages`;
    const send = () => fetch(url, { method: "POST", headers, body: '{"content":"x"}' });
    const replies = await Promise.all(Array.from({ length: 6 }, send));
    const limited = replies.filter(({ status }) => status === 429);
    expect(limited.map((reply) => reply.headers.get("x-ratelimit-remaining"))).toEqual(["0"]);
    expect(Number(limited[0].headers.get("retry-after"))).toBeGreaterThan(0);
  });

  test("a timeout says what did happen", async () => {
    const { discord, member, channel, text } = await setUp();
    await codeOf(text.send("x".repeat(2001)));
    await expect(discord.replyTo(member.say(channel, "Hello?"), { timeout: 10 })).rejects.toThrow(
      /reply to "Hello\?"[^]*content: Must be 2000 or fewer/,
    );
  });
});
