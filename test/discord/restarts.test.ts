import { DatabaseSync } from "node:sqlite";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { labels, SEND, Stage } from "./support.ts";

const HISTORY = "GET /channels/:channel/messages";

async function started(options = {}) {
  const stage = await new Stage().prepare(options);
  await stage.rig.start();
  return stage;
}

/** Which of these words any stored record holds. */
function stored({ rig }: Stage, words: string[]) {
  const database = new DatabaseSync(join(rig.dir, "data/errand.sqlite"), { readOnly: true, timeout: 5000 });
  const tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  const text = JSON.stringify(tables.map(({ name }) => database.prepare(`SELECT * FROM "${String(name)}"`).all()));
  database.close();
  return words.filter((word) => text.includes(word));
}

describe.concurrent("catching up", () => {
  test("answers the recent mentions and DMs where it was used, in order, under a new shard count", async () => {
    await using stage = await started();
    const { discord, rig } = stage;
    const { member } = discord;
    const [known, unknown] = [stage.channel(), stage.channel()];
    const answered = await stage.ask(known);
    await discord.replyTo(member.say(member.dm, "hi"));
    await rig.bot.stop();

    const old = stage.mention(known, "old", { at: Date.now() - 2 * 3_600_000 });
    const missed = Array.from({ length: 30 }, (_, number) => stage.mention(known, `missed ${number}`));
    stage.mention(unknown, "hi");
    const dm = member.say(member.dm, "missed");
    discord.settings.sessionStartLimit.max_concurrency = 2;
    await rig.start({ env: { SHARD_COUNT: "2" } });
    await discord.ready();
    await stage.answerTo(missed.at(-1)!);
    await discord.replyTo(dm);
    expect(known.botMessages.map(({ answers }) => answers)).toEqual([answered.question, ...missed.slice(5)]);
    expect([old.replies, stage.requestsIn(unknown), member.dm.botMessages.length]).toEqual([[], [], 2]);
  });

  test("loses nothing when it is stopped and then killed in the middle", async () => {
    await using stage = await started();
    const { discord, rig } = stage;
    const channel = stage.channel();
    await stage.ask(channel);
    await rig.bot.stop();
    const missed = stage.mention(channel, "missed");
    const undo = discord.fail(HISTORY, { kind: "error" }, Infinity);
    for (const end of ["stop", "kill"] as const) {
      await rig.start();
      await rig.bot.logged(/^Catching up failed/);
      await rig.bot[end]();
    }
    undo();
    await rig.start();
    await stage.ask(channel);
    expect(missed.replies).toHaveLength(1);
  });

  test("covers a server's outage and a lost session", async () => {
    await using stage = await started();
    const { discord } = stage;
    const channel = stage.channel();
    await stage.ask(channel, "apricot");
    discord.server.startOutage();
    const inOutage = stage.mention(channel, "missed");
    discord.server.endOutage();
    await stage.answerTo(inOutage);

    discord.gateway.drop({ resumable: false });
    const { seen } = await stage.ask(channel);
    expect(seen.messages[0]!.text).toContain("apricot");
    expect(channel.botMessages).toHaveLength(3);
  });
});

test("after a crash it finds a progress message whose id it never learned", async () => {
  await using stage = await started();
  const { discord, rig } = stage;
  const [channel, cue] = [stage.channel(), stage.cue("Found.").hold()];
  const killed = Promise.withResolvers<void>();
  const undo = discord.onRequest(async ({ route }, phase) => {
    if (route === SEND && phase === "after") await rig.bot.kill().then(() => killed.resolve());
  });
  const question = stage.mention(channel, cue);
  await killed.promise;
  undo();
  expect(channel.botMessages.map(labels)).toEqual([["Stop"]]);
  discord.endNonceWindow();
  cue.release();
  await rig.start();
  expect([await stage.answerTo(question)]).toEqual(channel.botMessages);
});

test("a saved question that was deleted or edited while the bot was down is treated so", async () => {
  await using stage = await started();
  const { discord, rig } = stage;
  const [held, channels] = [stage.cue().hold(), [stage.channel(), stage.channel()]];
  const [deleted, edited] = channels.map((channel) => stage.mention(channel, `apricot ${held}`));
  await discord.until(() => held.seen.length === 2);
  await rig.bot.kill();
  deleted!.delete();
  edited!.edit(`${discord.bot} ${stage.cue("Edited.")}`);
  await rig.start();
  expect((await stage.answerTo(edited!)).content).toMatch(/^Edited/);
  await stage.ask(channels[0]!);
  expect(deleted!.replies).toEqual([]);
});

describe.concurrent("/ask does not wait for its acknowledgement", () => {
  const CALLBACK = "POST /interactions/:interaction/:token/callback";

  test("so it outlives a crash in which Discord's reply never came", async () => {
    await using stage = await started();
    const { discord, rig } = stage;
    const cue = stage.cue("Kept.").hold();
    discord.fail(CALLBACK, { kind: "delay", ms: 14_000, after: true });
    const ask = discord.member.command(stage.channel(), "ask", { prompt: String(cue) });
    await Promise.all([ask.acknowledged(), discord.until(() => cue.seen.length > 0, { timeout: 10_000 })]);
    await rig.bot.kill();
    cue.release();
    await rig.start();
    expect((await ask.answer()).content).toMatch(/^Kept/);
  });

  test("and if that never works, only a public answer goes to the channel", async () => {
    await using stage = await started();
    const { discord, rig } = stage;
    const channel = stage.channel();
    discord.fail(CALLBACK, { kind: "error", status: 404, code: 10_062 }, 2);
    discord.member.command(channel, "ask", { prompt: String(stage.cue("Secret.")), private: true });
    await rig.bot.logged(/^A reply could not be shown/);
    discord.member.command(channel, "ask", { prompt: String(stage.cue("Public.")) });
    await discord.until(() => channel.botMessages.length > 0);
    expect(channel.botMessages.map(({ content }) => content)).toEqual([expect.stringMatching(/asked: [^]*Public/)]);
  });
});

test("an erased member's DM channel leaves the registry, and nobody else's does", async () => {
  await using stage = await started();
  const { discord } = stage;
  const { member, moderator } = discord;
  for (const user of [member, moderator]) await discord.replyTo(user.say(user.dm, "hi"));
  // A channel beside its member, as quoted in `stored`. The emptied history keeps its key until it expires.
  const channels = [member, moderator].map(({ id, dm }) => JSON.stringify(`${dm.id}","member":"${id}`).slice(1, -1));
  expect(stored(stage, channels)).toEqual(channels);
  member.click(await member.command(stage.channel(), "privacy delete").answer(), "Delete my data");
  await expect.poll(() => stored(stage, channels), { timeout: 10_000 }).toEqual(channels.slice(1));
});

test("another application's token on the same store erases nothing", async () => {
  await using stage = await started();
  await using other = await new Stage().prepare();
  await stage.ask(stage.channel(), "apricot");
  await stage.rig.restart({ env: other.discord.env });
  await other.ask(other.channel());
  expect(stored(stage, ["apricot"])).toEqual(["apricot"]);
});

test("a request survives a kill, and so does whose thread it is", async () => {
  await using stage = await started();
  const { discord, rig } = stage;
  const channel = stage.channel();
  await discord.moderator.command(channel, "settings set", { channel, opens_threads: true }).answer();
  const question = stage.mention(
    channel,
    stage.cue({ calls: [{ name: "book", arguments: { note: "two" } }] }, "Done."),
  );
  const request = await stage.answerTo(question);
  await rig.bot.kill();
  await rig.start();
  discord.member.click(request, "Approve");
  await discord.replyTo(question, { where: /Done/ });
  expect(question.replies).toHaveLength(2);
  expect((await discord.member.command(question.thread!, "reset").answer()).content).not.toContain("Manage Messages");
});

test("what is removed is erased, also while the bot is down, and an outage erases nothing", async () => {
  await using stage = await started();
  const { discord, rig } = stage;
  const server = () => {
    const added = discord.addServer();
    added.addMember(discord.member);
    return added.channel;
  };
  const places = {
    apricot: stage.channel().addThread("Deleted"),
    banana: stage.channel().addThread("In a deleted channel"),
    cherry: server(),
    damson: stage.channel(),
    elder: server(),
    feijoa: server(),
  };
  const words = Object.keys(places);
  for (const [word, place] of Object.entries(places)) await stage.ask(place, word);

  places.apricot.delete();
  places.banana.parent!.delete();
  places.cherry.server!.removeBot();
  places.feijoa.server!.startOutage();
  await expect.poll(() => stored(stage, words), { timeout: 10_000 }).toEqual(["damson", "elder", "feijoa"]);

  await rig.bot.stop();
  places.damson.delete();
  places.elder.server!.removeBot();
  await rig.start();
  await expect.poll(() => stored(stage, words), { timeout: 10_000 }).toEqual(["feijoa"]);
});
