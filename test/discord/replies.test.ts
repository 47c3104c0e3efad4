import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isFinal, labels, paragraphs, partsIn, SEND, sharedStage, Stage } from "./support.ts";

const stage = sharedStage();
const FOLLOW_UP = "POST /webhooks/:application/:token";
const KEY_REFUSED = { error: { status: 401, message: "Incorrect API key" } };
const booking = (note: string) => ({ calls: [{ name: "book", arguments: { note } }] });
const bookings = (note: string) =>
  readFileSync(join(stage.rig.dir, "booked.txt"), "utf8")
    .split("\n")
    .filter((line) => line === note);

describe.concurrent("a slow run", () => {
  test("types, then shows progress, which the answer replaces without a ping", async () => {
    const { discord } = stage;
    const channel = stage.channel();
    channel.overwrite(discord.bot, { allow: ["MentionEveryone"] });
    const cue = stage.cue(`@everyone ${discord.moderator} see https://a.example`).hold();
    const question = stage.mention(channel, cue);
    const progress = await discord.replyTo(question);
    expect(labels(progress)).toEqual(["Stop"]);
    expect(progress.at - question.at).toBeGreaterThan(4500);
    cue.release();
    expect(await stage.answerTo(question)).toBe(progress);
    expect(progress).toMatchObject({ pinged: [], flags: 4 });
    expect(channel.botMessages).toHaveLength(1);
    expect(channel.typing.map((at) => at < progress.at)).toEqual([true]);
  });

  test("names its tool, and stops for the asker but not for a bystander", async () => {
    const { discord } = stage;
    const channel = stage.channel();
    const question = stage.mention(channel, stage.cue({ calls: [{ name: "dawdle" }] }));
    const progress = await discord.replyTo(question, { where: /Using dawdle/ });
    const bystander = discord.server.addMember("Bystander");
    expect(await bystander.click(progress, "Stop").answer()).toMatchObject({ visibleTo: bystander });
    discord.member.click(progress, "Stop");
    expect((await stage.answerTo(question)).content).toBe("Stopped.");
    expect((await stage.ask(channel)).reply.content).toMatch(/^OK/);
  });

  test("takes its progress down when the question is deleted", async () => {
    const question = stage.mention(stage.channel(), stage.cue().hold());
    const progress = await stage.discord.replyTo(question);
    question.delete();
    expect(await stage.discord.until(() => progress.deleted)).toBe(true);
  });

  test.for(["archived", "deleted"])("answers anew when its progress was %s", async (fate) => {
    const thread = stage.channel().addThread("Slow");
    const cue = stage.cue().hold();
    const question = stage.mention(thread, cue);
    const progress = await stage.discord.replyTo(question);
    if (fate === "archived") thread.update({ archived: true });
    else progress.delete();
    cue.release();
    const answer = await stage.answerTo(question);
    await stage.discord.until(() => progress.deleted);
    expect(thread.botMessages).toEqual([answer]);
  });

  test("keeps a private question's progress private", async () => {
    const channel = stage.channel();
    const cue = stage.cue().hold();
    const ask = stage.discord.member.command(channel, "ask", { prompt: `${cue}`, private: true });
    const progress = await ask.answer({ where: /Thinking/ });
    cue.release();
    expect(await ask.answer({ where: isFinal })).toBe(progress);
    expect([channel.botMessages, channel.typing]).toEqual([[], []]);
  });
});

describe("an answer", () => {
  test("has a footer, a credit, alt text, and Details for the asker alone", async () => {
    const { member, moderator } = stage.discord;
    const reply = await stage.answerTo(
      stage.mention(stage.channel(), stage.cue({ calls: [{ name: "draw" }] }, "Here.")),
    );
    expect(reply.content).toBe("Here.\n-# assistant · draw · [Data by a source](<https://source.example/>)");
    expect(reply.files).toMatchObject([{ name: "chart.png", description: "A chart" }]);
    const details = await member.click(reply, "Details").answer();
    expect(details.visibleTo).toBe(member);
    expect(details.content).toMatch(/1\. Model[^]*2\. Tool \*\*draw\*\*[^]*Drawn\.[^]*3\. Model/);
    expect((await moderator.click(reply, "Details").answer()).content).toBe("Only the asker can see the details.");
  });

  test("is split, and past four messages goes as a file", async () => {
    const channel = stage.channel();
    stage.mention(channel, stage.cue(paragraphs(4)));
    const long = await stage.answerTo(stage.mention(channel, stage.cue(paragraphs(5))));
    expect(partsIn(channel.botMessages.slice(0, -1))).toEqual(["Part 0", "Part 1", "Part 2", "Part 3"]);
    expect(long.files.map(({ name, data }) => [name, String(data)])).toEqual([["answer.md", paragraphs(5)]]);
  });

  test("without Attach Files or Read Message History, loses no text and names the permission", async () => {
    const channel = stage.channel();
    channel.overwrite(stage.discord.bot, { deny: ["AttachFiles", "ReadMessageHistory"] });
    stage.mention(channel, stage.cue({ calls: [{ name: "draw" }] }, paragraphs(5)));
    const last = await stage.discord.until(() => channel.botMessages[4]);
    expect(partsIn(channel.botMessages)).toHaveLength(5);
    expect(last.content).toContain("I could not attach chart.png: I lack the permission Attach Files");
  });

  test("that Discord's filter blocks gives a notice", async () => {
    stage.discord.fail(SEND, { kind: "error", status: 400, code: 200_000 });
    expect((await stage.ask(stage.channel())).reply.content).toMatch(/^Discord would not show my reply/);
  });

  test("where the bot may not speak, the model is not asked and a DM names the permission", async () => {
    const { discord } = stage;
    const [channel, cue, asker] = [stage.channel(), stage.cue(), discord.server.addMember("Member B")];
    channel.overwrite(discord.bot, { deny: ["SendMessages"] });
    asker.say(channel, `${discord.bot} ${cue}`);
    expect((await discord.until(() => asker.dm.botMessages[0])).content).toContain("permission Send Messages");
    expect(cue.seen).toEqual([]);
  });

  test.each(["locked", "deleted"])("to a thread that is %s meanwhile is given up", async (fate) => {
    const { discord } = stage;
    const [thread, cue] = [stage.channel().addThread("Brief"), stage.cue().hold()];
    const asker = discord.server.addMember(`Member ${fate}`);
    asker.say(thread, `${discord.bot} ${cue}`);
    await stage.reached(cue);
    if (fate === "locked") thread.update({ locked: true, archived: true });
    else thread.delete();
    cue.release();
    await stage.ask(stage.channel());
    if (fate === "locked") await discord.until(() => asker.dm.botMessages[0]?.content.includes("is locked"));
    expect(thread.botMessages).toEqual([]);
    expect(stage.rig.bot.logs.filter(({ msg }) => msg.startsWith("Delivery failed"))).toEqual([]);
  });

  test("that failed is replaced by its retry", async () => {
    const { member, moderator } = stage.discord;
    const channel = stage.channel();
    const question = stage.mention(channel, stage.cue(KEY_REFUSED, "Second time."));
    const failure = await stage.answerTo(question);
    expect((await moderator.click(failure, "Retry").answer()).content).toBe("Only the asker can retry this.");
    member.click(failure, "Retry");
    expect(await stage.discord.replyTo(question, { where: /Second time/ })).toBe(failure);
    expect(labels(failure)).toEqual(["Details"]);
  });
});

describe("an approval request", () => {
  test("shows the exact call as text, runs once for two clicks, and says who decided", async () => {
    const { discord } = stage;
    const note = "``` @everyone \u202Eyab";
    const question = stage.mention(stage.channel(), stage.cue(booking(note), "It is booked."));
    const request = await stage.answerTo(question);
    const [, json] = /\*\*book\*\*\n```json\n([^]*?)```/.exec(request.content)!;
    expect(JSON.parse(json!)).toEqual({ note });
    expect(json).not.toContain("\u202E");

    expect((await discord.moderator.click(request, "Approve").answer()).content).toMatch(/^Only the asker or an admin/);
    discord.member.click(request, "Approve");
    discord.member.click(request, "Approve");
    await discord.replyTo(question, { where: /It is booked/ });
    await discord.until(() => request.buttons.length === 0);
    expect(request.content).toMatch(/```\n-# Approved by Member A\.$/);
    expect(bookings(note)).toHaveLength(1);
  });

  test("too long for a message comes as a file, which stays after a denial", async () => {
    const cue = stage.cue(booking("x".repeat(3000)), "Not booked.");
    const question = stage.mention(stage.channel(), cue);
    const request = await stage.answerTo(question);
    await stage.discord.owner.click(request, "Deny").answer();
    await stage.discord.replyTo(question, { where: /Not booked/ });
    expect(String(request.files[0]!.data)).toContain("x".repeat(3000));
    expect(bookings("x".repeat(3000))).toEqual([]);
  });

  test("is closed by /stop", async () => {
    const channel = stage.channel();
    const question = stage.mention(channel, stage.cue(booking("stopped")));
    const request = await stage.answerTo(question);
    await stage.ask(channel);
    stage.discord.member.command(channel, "stop");
    expect(await stage.discord.replyTo(question, { where: /It did not run/ })).toBe(request);
    expect(labels(request)).not.toContain("Approve");
  });

  test("that is private stays so, also when its first token has expired", async () => {
    const { member } = stage.discord;
    const channel = stage.channel();
    const ask = member.command(channel, "ask", { prompt: `${stage.cue(booking("quiet"), "Done.")}`, private: true });
    const request = await ask.answer({ where: isFinal });
    ask.expire();
    expect(await member.click(request, "Approve").answer({ where: /Done/ })).toMatchObject({ visibleTo: member });
    expect(channel.botMessages).toEqual([]);
  });
});

describe("an interaction", () => {
  test.each([false, true])("that has expired falls back to the channel unless private: %s", async (isPrivate) => {
    const [channel, cue] = [stage.channel(), stage.cue("Late.").hold()];
    const ask = stage.discord.member.command(channel, "ask", { prompt: `${cue}`, private: isPrivate });
    await stage.reached(cue);
    ask.expire();
    cue.release();
    await stage.ask(channel);
    const late = channel.botMessages.filter(({ content }) => /asked: cue.*\nLate\./.test(content));
    expect(late).toHaveLength(isPrivate ? 0 : 1);
    expect(stage.rig.bot.output).not.toContain(ask.token);
  });

  test("keeps its place among the channel's questions, however slow its acknowledgement", async () => {
    const channel = stage.channel();
    stage.discord.fail(/callback/, { kind: "delay", ms: 300 });
    stage.discord.member.command(channel, "ask", { prompt: "the first" });
    expect((await stage.ask(channel)).seen.messages[0]!.text).toContain("the first");
  });

  test("is answered once when it comes twice and its acknowledgement's reply is lost", async () => {
    const cue = stage.cue();
    stage.discord.fail(/callback/, { kind: "lost-reply" });
    const ask = stage.discord.member.command(stage.channel(), "ask", { prompt: `${cue}` });
    ask.deliverAgain();
    await ask.answer();
    expect(cue.seen).toHaveLength(1);
  });

  test("shows a refusal privately after a public acknowledgement", async () => {
    const { member } = stage.discord;
    const channel = stage.channel();
    const refusal = await member.command(channel, "ask", { prompt: "hi", agent: "nobody" }).answer();
    expect([refusal.visibleTo, channel.botMessages]).toEqual([member, []]);
  });
});

describe("a send whose outcome is unknown", () => {
  test("is looked for once Discord has forgotten its nonce", async () => {
    const { discord } = stage;
    const channel = stage.channel();
    let sends = 0;
    // The second part arrives, and the library's four tries at it all seem to fail.
    const undo = discord.onRequest((request, phase) => {
      if (request.route !== SEND || phase !== "before" || ++sends < 2 || sends > 5) return;
      if (sends === 5) discord.endNonceWindow();
      return { kind: "error", after: sends === 2 };
    });
    stage.mention(channel, stage.cue(paragraphs(3)));
    await stage.ask(channel);
    undo();
    expect(partsIn(channel.botMessages)).toEqual(["Part 0", "Part 1", "Part 2"]);
  });

  test("is not mistaken for the same answer to another question", async () => {
    const channel = stage.channel();
    const cue = stage.cue(paragraphs(2)).hold();
    const questions = [stage.mention(channel, cue), stage.mention(channel, cue)];
    let sends = 0;
    const undo = stage.discord.failWhen(({ route }) => route === SEND && ++sends > 2 && sends < 7 && { kind: "error" });
    cue.release();
    await stage.ask(channel);
    undo();
    expect(partsIn(channel.botMessages)).toEqual(["Part 0", "Part 1", "Part 0", "Part 1"]);
    expect(questions.map(({ replies }) => replies.length)).toEqual([1, 1]);
  });

  test("as a public follow-up is looked for", async () => {
    const channel = stage.channel();
    stage.discord.fail(FOLLOW_UP, { kind: "lost-reply" });
    stage.discord.member.command(channel, "ask", { prompt: `${stage.cue(paragraphs(3))}` });
    await stage.ask(channel);
    expect(partsIn(channel.botMessages)).toEqual(["Part 0", "Part 1", "Part 2"]);
  });

  test("as a private follow-up is not sent again, and the whole comes as a file", async () => {
    const channel = stage.channel();
    stage.discord.fail(FOLLOW_UP, { kind: "lost-reply" });
    stage.discord.member.command(channel, "ask", { prompt: `${stage.cue(paragraphs(3))}`, private: true });
    await stage.ask(channel);
    expect(partsIn(channel.ephemeral)).toEqual(["Part 0", "Part 1"]);
    expect(String(channel.ephemeral[0]!.files[0]!.data)).toBe(paragraphs(3));
  });
});

test("a reminder that its channel no longer takes goes to its owner's DM", async () => {
  const { discord } = stage;
  const [channel, member] = [stage.channel(), discord.server.addMember("Member C")];
  channel.overwrite(discord.bot, { deny: ["SendMessages"] });
  await member.command(channel, "remind", { when: "in 2 seconds", what: "stir the soup" }).answer();
  const reminder = await discord.until(() => member.dm.botMessages[0]);
  expect(reminder.content).toContain("stir the soup");
});

test("near Discord's limit, typing gives way to answers", async () => {
  await using own = await new Stage().prepare({ env: { MODEL_CONCURRENCY: "1000" } });
  const { discord, rig } = own;
  await rig.start();
  const held = own.cue().hold();
  const waiting = Array.from({ length: 300 }, () => own.channel());
  for (const channel of waiting) discord.server.addMember("Member").say(channel, `${discord.bot} ${held}`);
  const typing = () => waiting.filter((channel) => channel.typing.length > 0).length;
  await discord.until(() => held.seen.length === 300 && typing() > 0);
  const before = typing();
  await own.ask(own.channel());
  // Had they all been queued, the answer would have come after the last of them.
  expect(typing() - before).toBeLessThan(100);
});
