import { describe, expect, test } from "vitest";
import { makePdf } from "../tools/pdf.ts";
import { sharedStage } from "./support.ts";

function fateOf({ reply, seen }, text) {
  return { read: seen.lastUser.includes(text), told: /Message Content intent/.test(reply.content) };
}

describe.each([true, false])("with the content intent: %s", (messageContent) => {
  const stage = sharedStage({ discord: { messageContent } });
  /** What the model reads only with the intent, and the asker is otherwise told about. */
  const READ_WITH_INTENT = { read: messageContent, told: !messageContent };

  test("asks Discord for the intent only when it is enabled", () => {
    expect(stage.discord.gateway.identifies.map(({ intents }) => intents)).toEqual([messageContent ? 37377 : 4609]);
  });

  test("an ordinary answer reads nothing from Discord, in a channel or a thread", async () => {
    const channel = stage.channel();
    for (const place of [channel, channel.addThread("Plans")]) {
      await stage.ask(place);
      await stage.ask(place);
      const routes = stage.requestsIn(place).map(({ route }) => route);
      expect(routes.filter((route) => !route.endsWith("typing"))).toEqual(
        Array(2).fill("POST /channels/:channel/messages"),
      );
    }
  });

  test("ignores bots, webhooks, @everyone, system messages and chatter", async () => {
    const { discord } = stage;
    const channel = stage.channel();
    discord.server.addMember(discord.addUser("Other bot", { bot: true })).say(channel, `${discord.bot} hi`);
    discord.addUser("Feed", { webhook: true }).say(channel, `${discord.bot} hi`);
    discord.moderator.say(channel, "@everyone hi");
    stage.mention(channel, "a thread's name", { type: 18 });
    discord.member.say(channel, "hi all");
    const { reply } = await stage.ask(channel);
    expect(channel.botMessages).toEqual([reply]);
  });

  test("calls a member by the nickname that they have now", async () => {
    const channel = stage.channel();
    const { server, member } = stage.discord;
    const membership = server.members.get(member)!;
    for (const nick of ["Early bird", "Night owl", undefined]) {
      membership.nick = nick;
      expect((await stage.ask(channel)).seen.lastUser).toContain(`[${nick ?? member.name}, `);
    }
  });

  test("answers an event that comes twice once", async () => {
    const channel = stage.channel();
    const { question } = await stage.ask(channel);
    question.deliverAgain();
    await stage.ask(channel);
    expect(question.replies).toHaveLength(1);
  });

  test("takes a mention of its role, or says why it cannot", async () => {
    const { discord } = stage;
    const reply = await stage.answerTo(discord.member.say(stage.channel(), `${discord.server.botRole} hi`));
    expect(reply.content).toMatch(messageContent ? /^OK/ : /Message Content intent/);
  });

  test("shows mentions by name, but not the name of a channel that the asker cannot see", async () => {
    const { server, moderator, member } = stage.discord;
    const [open, role] = [server.addChannel("lobby"), server.addRole("Cooks")];
    const hidden = server.addChannel("merger", { overwrites: [{ for: member, deny: ["ViewChannel"] }] });
    const { seen } = await stage.ask(open, `tell ${moderator} and ${role} of ${open} and ${hidden}`);
    expect(seen.lastUser).toContain("] tell @Moderator and @Cooks of #lobby and #private-channel");
  });

  test("reads the message replied to, with its embeds, also for a bare mention", async () => {
    const { moderator, member, bot } = stage.discord;
    const channel = stage.channel();
    const embeds = [{ title: "Menu", fields: [{ name: "Soup", value: "leek" }] }];
    expect(
      fateOf(await stage.ask(channel, "", { replyTo: moderator.say(channel, "look", { embeds }) }), "Soup: leek"),
    ).toEqual(READ_WITH_INTENT);

    const bare = member.say(channel, `${bot}`, { replyTo: moderator.say(channel, "what is a quince?") });
    const reply = await stage.answerTo(bare);
    expect(fateOf({ reply, seen: stage.rig.model.requests.at(-1) }, "what is a quince?")).toEqual(READ_WITH_INTENT);
  });

  test("a bare mention takes up what its author just said", async () => {
    const { member, bot } = stage.discord;
    const channel = stage.channel();
    member.say(channel, "what is a medlar?");
    const reply = await stage.answerTo(member.say(channel, `${bot}`));
    expect(fateOf({ reply, seen: stage.rig.model.requests.at(-1) }, "what is a medlar?")).toEqual(READ_WITH_INTENT);
  });

  test("reads a forward that the question comments on", async () => {
    const { moderator, member } = stage.discord;
    const channel = stage.channel();
    member.say(channel, "", { forward: moderator.say(stage.channel(), "the ferry leaves at nine") });
    expect(fateOf(await stage.ask(channel), "[Forwarded] the ferry leaves at nine")).toEqual(READ_WITH_INTENT);
  });

  test("reads a thread's starter and a forum's post, once", async () => {
    const { moderator, server } = stage.discord;
    const channel = stage.channel();
    const thread = channel.addThread("Trip", { from: moderator.say(channel, "we go to Lisbon") });
    expect(fateOf(await stage.ask(thread), "we go to Lisbon")).toEqual(READ_WITH_INTENT);
    expect((await stage.ask(thread)).seen.lastUser).not.toContain("Lisbon");

    const post = moderator.post(server.addChannel("help", { type: "forum" }), "Printer", "it prints blank pages");
    const asked = await stage.ask(post.channel);
    expect(fateOf(asked, "it prints blank pages")).toEqual(READ_WITH_INTENT);
    expect(asked.seen.lastUser).toContain("Printer");
  });

  test("reads a bounded run of what was said since it last spoke, and nothing from before a reset", async () => {
    const { moderator } = stage.discord;
    const thread = stage.channel().addThread("Chat");
    for (let line = 10; line < 40; line++) moderator.say(thread, `line ${line}`);
    const first = await stage.ask(thread);
    expect(fateOf(first, "line 39")).toEqual(READ_WITH_INTENT);
    expect(first.seen.lastUser).not.toContain("line 19");

    moderator.say(thread, "one more thing");
    const second = await stage.ask(thread);
    expect(fateOf(second, "one more thing")).toEqual(READ_WITH_INTENT);
    expect(second.seen.lastUser).not.toContain("line 39");

    moderator.say(thread, "before the reset");
    await moderator.command(thread, "reset").answer();
    expect(JSON.stringify((await stage.ask(thread)).seen.messages)).not.toMatch(/before the reset|one more thing/);
  });

  test("reads nothing earlier for a member who may not read the history", async () => {
    const { moderator, member } = stage.discord;
    const channel = stage.channel();
    channel.overwrite(member, { deny: ["ReadMessageHistory"] });
    const thread = channel.addThread("Pay", { from: moderator.say(channel, "secret starter") });
    const replyTo = moderator.say(thread, "secret line");
    expect(JSON.stringify((await stage.ask(thread, "", { replyTo })).seen.messages)).not.toContain("secret");
  });

  test("reads pictures, text and PDF, and says what it left", async () => {
    const files = [
      { name: "photo.png", data: "picture" },
      { name: "main.ts", data: "const answer = 42;", contentType: "video/mp2t" },
      { name: "paper.pdf", data: makePdf(["Tides of March"]) },
      { name: "all.zip", data: "PK" },
      { name: "huge.png", data: Buffer.alloc(9 * 2 ** 20) },
    ];
    const { reply, seen } = await stage.ask(stage.channel(), "", { files });
    expect(seen.messages.at(-1)!.pictures).toEqual([`data:image/png;base64,${btoa("picture")}`]);
    expect(seen.lastUser).toMatch(/const answer = 42;[^]*Tides of March/);
    expect(reply.content).toMatch(/cannot read all\.zip[^]*huge\.png: it is over 8 MB/);
    expect(stage.discord.cdn.downloads.map(({ name }) => name).sort()).toEqual(["main.ts", "paper.pdf", "photo.png"]);
  });

  test("a waiting question gets a fresh link for its file, and drops a quote that was deleted meanwhile", async () => {
    const { discord } = stage;
    const channel = stage.channel();
    const ahead = stage.cue().hold();
    stage.mention(channel, ahead);
    const replyTo = discord.moderator.say(channel, "said in haste");
    const asking = stage.ask(channel, "", { replyTo, files: [{ name: "notes.txt", data: "buy oats" }] });
    replyTo.delete();
    discord.cdn.expireLinks();
    await stage.ask(stage.channel());
    ahead.release();
    const { seen } = await asking;
    expect(seen.lastUser).toContain("buy oats");
    expect(seen.lastUser).not.toContain("said in haste");
  });

  test("an edit restarts a running question, and a link preview does not", async () => {
    const [first, second] = [stage.cue("Old.").hold(), stage.cue("New.").hold()];
    const question = stage.mention(stage.channel(), first);
    await stage.reached(first);
    question.edit(`${stage.discord.bot} ${second}`);
    await stage.reached(second);
    question.unfurl({ title: "A page" });
    await stage.ask(stage.channel());
    second.release();
    expect((await stage.answerTo(question)).content).toMatch(/^New/);
    expect(second.seen).toHaveLength(1);
  });

  test("deleting a question cancels it, and deleted messages leave the history", async () => {
    const channel = stage.channel();
    const [one, two] = [await stage.ask(channel, "apricot"), await stage.ask(channel, "banana")];
    await stage.ask(channel, "cherry");
    const held = stage.cue().hold();
    const cancelled = stage.mention(channel, held);
    await stage.reached(held);
    channel.bulkDelete([one.question, two.question]);
    cancelled.delete();
    await stage.ask(channel);
    const { seen } = await stage.ask(channel);
    expect(JSON.stringify(seen.messages).match(/apricot|banana|cherry/g)).toEqual(["cherry"]);
    expect(cancelled.replies).toEqual([]);
  });

  test("opens a thread when told to, follows it with the intent, and forgets a deleted starter", async () => {
    const { discord } = stage;
    const channel = stage.channel();
    const options = { opens_threads: true, follows_threads: messageContent || undefined };
    await discord.moderator.command(channel, "settings set", { channel, ...options }).answer();
    const { question, reply } = await stage.ask(channel, "plan a picnic");
    const thread = question.thread!;
    expect(reply.channel).toBe(thread);
    expect(thread.name).toMatch(/^plan a picnic/);

    const unmentioned = discord.member.say(thread, "and if it rains?");
    expect(JSON.stringify((await stage.ask(thread)).seen.messages)).toContain("plan a picnic");
    expect(unmentioned.replies).toHaveLength(messageContent ? 1 : 0);

    question.delete();
    await stage.ask(stage.channel());
    await stage.ask(thread);
    expect(JSON.stringify((await stage.ask(thread)).seen.messages)).not.toContain("plan a picnic");
  });

  test("Discord refused none of it", () => {
    expect(stage.discord.refused).toEqual([]);
  });
});
