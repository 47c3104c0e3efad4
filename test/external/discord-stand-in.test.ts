// oxlint-disable typescript/restrict-template-expressions -- Users and roles print as mentions.
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../support/discord/client.ts";
import { startDiscord } from "../support/discord/index.ts";
import { ROUTE_NAMES } from "../support/discord/rest/api.ts";
import { replyFaults, requestFaults } from "./support/discord-spec.ts";

test("every route of the stand-in replies as Discord's OpenAPI file says", async () => {
  const discord = await startDiscord({ messageContent: true, flags: 1 << 15, acknowledgeWithinMs: 20_000 });
  onTestFinished(() => discord.close());
  const client = await connect(discord);
  onTestFinished(() => client.destroy());
  const { bot, member, server, channel } = discord;
  const { rest } = client;
  server.setRoles(bot, [server.addRole("Managers", ["ManageThreads"])]);

  const prompt = { type: 3, name: "prompt", description: "x", required: true };
  const commands = [
    { name: "ask", description: "x", options: [prompt], contexts: [0], default_member_permissions: "2048" },
    { name: "Menu", type: 3 },
  ];
  await client.application.commands.set(commands);
  await client.application.commands.set(commands, server.id);

  const row = (component) => ({ type: 1, components: [component] });
  const rich = {
    content: `${member} ${server.botRole}`,
    embeds: [{ title: "x", fields: [{ name: "a", value: "b" }], image: { url: "attachment://a.png" } }],
    components: [
      row({ type: 2, style: 1, custom_id: "go", label: "Go" }),
      row({ type: 3, custom_id: "pick", options: [{ label: "a", value: "a" }] }),
    ],
    files: [{ name: "a.png", attachment: Buffer.from("x"), description: "alt" }],
  };
  const question = member.say(channel, `${bot} x`, { files: [{ name: "a.txt", data: "x" }] });
  // No forward here: the spec lacks the reference type that the documentation gives it.
  discord.addUser("Feed", { webhook: true }).say(channel, "x");
  const text = await client.channels.fetch(channel.id, { force: true });
  await text.sendTyping();
  const heard = await text.messages.fetch({ message: question.id, force: true });
  const reply = await heard.reply({ ...rich, nonce: "n", enforceNonce: true });
  await reply.edit("edited");
  await reply.delete();
  await expect(text.send("")).rejects.toThrow("empty");
  await expect(text.send({ content: "x", reply: { messageReference: reply.id } })).rejects.toThrow("Unknown message");
  await client.users.send(member.id, "x");

  const thread = await heard.startThread({ name: "x" });
  await thread.members.add(member.id);
  await thread.members.fetch({ member: member.id, withMember: true, force: true });
  await thread.members.remove(member.id);
  await thread.setName("y");
  await (await text.threads.create({ name: "x" })).delete();
  const forum = await client.channels.fetch(server.addChannel("forum", { type: "forum" }).id, { force: true });
  await forum.threads.create({ name: "x", message: { content: "x" } });

  const next = async (act) => (await Promise.all([once(client, "interactionCreate"), act()]))[0][0];
  const command = await next(() => member.command(channel, "ask", { prompt: "x" }));
  await command.deferReply({ withResponse: true });
  await command.editReply(rich);
  await command.fetchReply();
  await command.deleteReply(await command.followUp("x"));
  const click = await next(() => member.click(channel.messages.at(-1), "Go"));
  await click.reply({ content: "x", withResponse: true });

  const [application, guild] = [`/applications/${bot.id}`, `/guilds/${server.id}`];
  for (const path of [
    "/gateway",
    "/applications/@me",
    `${application}/commands`,
    `${application}${guild}/commands`,
    "/users/@me",
    "/users/@me/guilds",
    `/users/${member.id}`,
    ...["", "/roles", "/channels", "/threads/active", "/members", `/members/${member.id}`].map((end) => guild + end),
    `/channels/${channel.id}/messages`,
    `/channels/${thread.id}/messages`,
    `/channels/${thread.id}/thread-members`,
  ]) {
    await rest.get(path);
  }
  discord.settings.team = [member];
  await rest.get("/oauth2/applications/@me");

  expect(new Set(discord.requests.map(({ route }) => route))).toEqual(new Set(ROUTE_NAMES));
  expect(replyFaults(discord.requests)).toEqual([]);
  expect(requestFaults(discord.requests)).toEqual([]);
});

test("the checks can fail", () => {
  const request = { method: "POST", path: "/channels/1/messages", route: "send", status: 200 };
  expect(requestFaults([{ ...request, body: { content: 5 } }])).not.toEqual([]);
  expect(replyFaults([{ ...request, response: { id: "1" } }])).not.toEqual([]);
});
