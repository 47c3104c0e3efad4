import { expect, onTestFinished, test } from "vitest";
import { type RigOptions, startRig } from "../support/bot.ts";
import { FROST } from "../support/open-meteo.ts";

const POST = "POST /channels/:channel/messages";
const SLOW = { timeout: 90_000 };

async function open(options?: RigOptions) {
  const rig = await startRig(options);
  onTestFinished(() => rig.close());
  const { discord } = rig;
  const { member, channel } = discord;
  const posts = (pattern: RegExp, where = channel) => where.botMessages.filter(({ text }) => pattern.test(text));
  const remind = (options, where = channel) => member.command(where, "remind", options).answer();
  const list = (where = channel) => member.command(where, "reminders").answer();
  /** Waits until every schedule has been seen through, after which none can send again. */
  const finished = () =>
    expect.poll(async () => (await list()).text, { timeout: 20_000, interval: 500 }).toContain("nothing scheduled");
  const startLater = (minutes: number) => {
    rig.write("later.mjs", `const { now } = Date; Date.now = () => now() + ${minutes} * 60_000;`);
    return rig.start({ nodeArgs: ["--import", "./later.mjs"] });
  };
  return { rig, discord, member, channel, posts, remind, list, finished, startLater };
}

test("a reminder outlives a kill, and pings its owner alone", SLOW, async () => {
  const { rig, discord, member, channel, posts, remind, finished } = await open();
  channel.overwrite(discord.bot, { allow: ["MentionEveryone"] });
  const confirmation = await remind({ when: "in 4 seconds", what: `tea @everyone ${discord.moderator}` });
  expect(confirmation.text).toMatch(/^Reminder set for <t:\d+:F>/);
  await remind({ when: "in 4 seconds", what: "biscuits" }, member.dm);
  await rig.bot.kill();
  await rig.start();

  await discord.until(() => posts(/tea/).length > 0 && posts(/biscuits/, member.dm).length > 0);
  await finished();
  expect(posts(/tea/).map(({ pinged }) => pinged)).toEqual([[member.id]]);
  expect(rig.model.requests).toEqual([]);
  expect(discord.refused).toEqual([]);
});

test("a reminder that was sent as the bot died is not sent again, however much later", SLOW, async () => {
  const { rig, discord, posts, remind, finished } = await open();
  const undo = discord.onRequest(async ({ route }, phase) => {
    if (route === POST && phase === "after") await rig.bot.kill();
  });
  await remind({ when: "in 1 second", what: "**tea** at 5\n\n| a | b |" });
  await rig.bot.exited;
  undo();
  discord.endNonceWindow();
  await rig.start();
  await finished();
  expect(posts(/tea/)).toHaveLength(1);
});

test(
  "two reminders with the same words both come, once each, through Discord's errors and lost replies",
  SLOW,
  async () => {
    const { discord, posts, remind, finished } = await open();
    discord.fail(POST, { kind: "error" }, 9);
    await Promise.all([1, 3].map((seconds) => remind({ when: `in ${seconds} seconds`, what: "tea" })));
    await discord.until(() => discord.requests.filter(({ route }) => route === POST).length > 3);
    discord.fail(POST, { kind: "lost-reply" }, 1);
    await finished();
    expect(posts(/tea/)).toHaveLength(2);
  },
);

test("one that fell due while the bot was down is marked late", SLOW, async () => {
  const { rig, discord, posts, remind, startLater } = await open();
  await remind({ when: "in 2 minutes", what: "tea" });
  await rig.bot.kill();
  await startLater(5);
  expect((await discord.until(() => posts(/tea/)[0])).text).toMatch(/Reminder for <t:\d+:f> \(late\): tea/);
});

test("a scheduled prompt is answered once across a kill in the middle of its run", SLOW, async () => {
  const { rig, discord, posts, remind, finished } = await open();
  rig.model.queue({ stall: true });
  rig.model.script = () => "Sunny in Lisbon.";
  await remind({ when: "in 1 second", what: "post the Lisbon forecast", run: true });
  await discord.until(() => rig.model.requests.length > 0);
  await rig.bot.kill();
  await rig.start();
  await discord.until(() => posts(/Sunny/).length > 0);
  await finished();
  expect(posts(/Sunny/).map(({ text }) => text)).toEqual([
    expect.stringMatching(/Scheduled prompt for <t:\d+:f>: `post the Lisbon/),
  ]);
});

test("the model sets a watch, which speaks once across a kill without a model call", SLOW, async () => {
  const { rig, discord, member, channel, posts, list, startLater } = await open();
  rig.weather.override("Leeds", FROST);
  rig.model.queue({ calls: [{ name: "watch_weather", arguments: { place: "Leeds", condition: "frost" } }] }, "Done.");
  await discord.replyTo(member.say(channel, `${discord.bot} tell me of frost in Leeds`), { where: /Done/ });
  await rig.bot.kill();
  await startLater(1);
  const alert = await discord.until(() => posts(/Weather watch for Leeds.*\n- Frost/)[0], { timeout: 30_000 });
  expect(alert.pinged).toEqual([member.id]);
  expect(alert.text).toContain("Open-Meteo");
  await rig.bot.kill();
  await startLater(240);
  const nextCheck = async () => Number(/frost in Leeds.*<t:(\d+):R>/.exec((await list()).text)![1]) * 1000;
  await expect.poll(nextCheck, { timeout: 20_000, interval: 500 }).toBeGreaterThan(Date.now() + 235 * 60_000);
  expect(posts(/Weather watch/)).toHaveLength(1);
  expect(rig.model.requests).toHaveLength(2);
});

test("the model sets a reminder in the remembered zone, but not from a private question", SLOW, async () => {
  const { rig, discord, member, channel, list } = await open();
  const set = { calls: [{ name: "set_reminder", arguments: { when: "every weekday at 8", what: "stand-up" } }] };
  const echo = ({ messages }) => `Result: ${messages.at(-1).text}`;
  const ask = () => discord.replyTo(member.say(channel, `${discord.bot} remind me`), { where: /Result/ });
  rig.model.queue(set, echo);
  expect((await ask()).text).toContain("Which time zone");
  rig.model.queue(
    { calls: [{ name: "remember", arguments: { fact: "In Iran", timezone: "Asia/Tehran" } }] },
    set,
    echo,
  );
  const [, seconds] = /<t:(\d+):F>/.exec((await ask()).text)!;
  expect(new Date(Number(seconds) * 1000).toISOString()).toContain("T04:30");

  rig.model.queue(set, echo);
  const answer = await member
    .command(channel, "ask", { prompt: "remind me", private: true })
    .answer({ where: /Result/ });
  expect(answer.text).toContain("asked privately");
  expect((await list()).text.match(/stand-up/g)).toHaveLength(1);
});

test("/remind explains privately, and /reminders pages through and cancels a member's own", SLOW, async () => {
  const { discord, member, channel, remind, list } = await open();
  const refusal = await remind({ when: "Friday 6pm", what: "tea" });
  expect(refusal.text).toContain("Which time zone");
  expect(channel.seenBy(discord.moderator)).not.toContain(refusal);
  for (const timezone of ["Lisbon", "EST", "UTC+5:30"])
    expect((await remind({ when: "Friday 6pm", what: "tea", timezone })).text).toContain("Reminder set");
  for (let count = 0; count < 12; count++) await remind({ when: "every 2 hours", what: "*_".repeat(500) });
  expect((await remind({ when: "in 1 hour", what: "tea" })).text).toContain("limit of 15");
  expect((await discord.moderator.command(channel, "reminders").answer()).text).toContain("nothing scheduled");

  const listing = await list();
  expect(channel.seenBy(discord.moderator)).not.toContain(listing);
  await member.click(listing, /^Next page/).answer();
  expect(listing.text).not.toMatch(/^1\. /m);
  const ids = listing.components[0]!.components![0]!.options!.map(({ value }) => value);
  await member.select(listing, ids.slice(1)).answer({ where: /Cancelled 14 schedules/ });
  expect((await list()).text.match(/Reminder:/g)).toHaveLength(1);
  expect(discord.refused).toEqual([]);
});
