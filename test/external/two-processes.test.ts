import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openStore, TABLES } from "../../src/store/index.ts";
import { prepareRig } from "../support/bot.ts";
import type { Channel, User } from "../support/discord/index.ts";
import type { Script } from "../support/model.ts";
import { startPostgres } from "./support/postgres.ts";
import { startRedis } from "./support/redis.ts";

const files = {
  "errand.config.js": `import { tool } from "errand-bot";
    export default { tools: [tool({ name: "book", description: "Book.", needsApproval: true, execute: () => "Booked." })] };`,
};

const script: Script = ({ lastUser, results }) => {
  if (results.length > 0) return results[0]!.text;
  if (lastUser.endsWith("book")) return { calls: [{ name: "book" }] };
  return lastUser.endsWith("stall") ? { stall: true } : "Answered.";
};

describe.each([
  ["Redis", startRedis],
  ["PostgreSQL", startPostgres],
])("two processes on %s", { timeout: 120_000 }, (_name, startBackend) => {
  let backend: Awaited<ReturnType<typeof startBackend>>;
  beforeAll(async () => void (backend = await startBackend()), 60_000);
  afterAll(() => backend.stop());

  async function startPair(env = {}) {
    const url = await backend.freshUrl();
    const rig = await prepareRig({ files, env: { STORE_URL: url, ...env }, model: { script } });
    onTestFinished(() => rig.close());
    const { discord } = rig;
    const [east, west] = [0, 1].map((shard) => {
      const server = discord.addServer({ shard: [shard, 2] });
      server.addMember(discord.member);
      return server;
    });
    const shards = [];
    for (const id of ["0", "1"]) shards.push(await rig.start({ env: { SHARD_IDS: id, SHARD_COUNT: "2" } }));
    const say = (channel: Channel, text: string, who: User = discord.member) =>
      who.say(channel, `${discord.bot} ${text}`);
    return { rig, discord, url, east: east!, west: west!, shards, say };
  }

  async function dump(url: string) {
    const store = await openStore({ url });
    const tables = await Promise.all(
      TABLES.map((name) => Array.fromAsync(store.table({ name, schema: z.unknown() }).entries())),
    );
    await store.close();
    return JSON.stringify(tables);
  }

  test("a member has one budget across both", async () => {
    const { rig, discord, east, west, shards, say } = await startPair({ USER_RUNS_PER_HOUR: "6" });
    await discord.replyTo(say(west.channel, "one"));
    await expect
      .poll(async () => (await discord.member.command(east.channel, "usage").answer()).text, {
        timeout: 10_000,
        interval: 500,
      })
      .toMatch(/1 of 6/);

    const turnedAway = () =>
      shards.flatMap(({ logs }) => logs).filter(({ msg }) => msg.startsWith("Turned away")).length;
    let asked = 1;
    const settled = () => expect.poll(() => rig.model.requests.length + turnedAway(), { timeout: 20_000 }).toBe(asked);
    for (; asked < 21; asked++) say([east, west][asked % 2]!.channel, "burst");
    await settled();
    // Two claims on the last run may both step back, so the rest is asked in turn.
    for (let i = 0; i < 6; i++) {
      say([east, west][asked++ % 2]!.channel, "in turn");
      await settled();
    }
    expect(rig.model.requests).toHaveLength(6);
  });

  test("an erasure asked of one reaches the other", async () => {
    const { discord, url, east, west, say } = await startPair();
    await discord.replyTo(say(west.channel, "markWest"));
    await discord.member.command(west.channel, "remind", { when: "in 2 hours", what: "markReminder" }).answer();
    const exported = await discord.member.command(east.channel, "privacy export").answer();
    expect(await dump(url)).toMatch(/markWest.*markReminder/s);
    expect(exported.files).toHaveLength(1);

    const confirm = await discord.member.command(east.channel, "privacy delete").answer();
    discord.member.click(confirm, confirm.buttons.find(({ style }) => style === 4)!.label!);
    await expect.poll(() => dump(url), { timeout: 15_000, interval: 300 }).not.toMatch(/markWest|markReminder/);
  });

  test("questions, approvals and reminders outlive a kill and a change of the shard count", async () => {
    const { rig, discord, east, west, shards, say } = await startPair();
    const booking = say(west.channel, "book");
    const request = await discord.replyTo(booking, {
      where: ({ buttons }) => buttons.some(({ label }) => label === "Approve"),
    });
    const stalled = [east, west].map(({ channel }) => say(channel, "stall"));
    await expect.poll(() => rig.model.requests.length, { timeout: 10_000 }).toBe(3);
    await discord.member.command(west.channel, "remind", { when: "in 5 seconds", what: "stretch" }).answer();
    await Promise.all(shards.map((shard) => shard.kill()));
    const missed = say(west.channel, "sent while down");

    rig.model.script = (seen) => (seen.lastUser.endsWith("stall") ? "Answered." : script(seen));
    for (const ids of ["0", "1", "2"]) await rig.start({ env: { SHARD_IDS: ids, SHARD_COUNT: "3" } });
    for (const question of [...stalled, missed]) await discord.replyTo(question, { where: /Answered/ });
    discord.member.click(request, "Approve");
    await discord.replyTo(booking, { where: /Booked/ });
    const reminders = () =>
      west.channel.botMessages.filter(({ pinged, text }) => pinged.length > 0 && text.includes("stretch"));
    await discord.until(() => reminders().length > 0);

    const answers = [east, west]
      .flatMap(({ channel }) => channel.botMessages)
      .filter(({ text }) => /Answered|Booked/.test(text));
    expect([answers.length, reminders().length]).toEqual([4, 1]);
  });
});
