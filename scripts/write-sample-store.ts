/**
 * Runs the bot on the stand-ins until each table has records of each kind, and saves its store in test/fixtures/ under
 * the package's version. test/store/released.test.ts then holds every later version to reading it.
 *
 *     npm run build && node scripts/write-sample-store.ts
 */
import { deepStrictEqual } from "node:assert";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { type Rig, startRig } from "../test/support/bot.ts";
import type { Channel, User } from "../test/support/discord/index.ts";
import { isSummary } from "../test/support/errands.ts";
import type { Script } from "../test/support/model.ts";
import { FROST } from "../test/support/open-meteo.ts";

const ROOT = join(import.meta.dirname, "..");
/** One more than a page of the ledger holds. */
const SUMS = 26;

const CONFIG = `
  import { tool, z } from "errand-bot";
  const parameters = z.object({ guests: z.number() });
  const book = tool({ name: "book", description: "Book.", parameters, needsApproval: true, execute: () => "Booked." });
  export default { tools: [book], prices: { scripted: { input: 1, cached: 0.1, output: 4 } } };`;

const CALLS = {
  bees: {
    name: "remember",
    arguments: { fact: "Keeps bees", home: "Leeds", units: "metric", timezone: "Europe/London" },
  },
  frost: { name: "watch_weather", arguments: { place: "Leeds", condition: "frost", threshold: 1 } },
  sum: { name: "calculator", arguments: { expression: "6 * 7" } },
  table: { name: "book", arguments: { guests: 2 } },
  Spanish: { name: "transfer_to_spanish" },
};

const script: Script = ({ lastUser, results }) => {
  if (isSummary({ lastUser })) return "They talked of herons.";
  const topic = /About (\w+)/.exec(lastUser)?.[1];
  if (topic === "failure") return { error: { status: 401, message: "The key is refused." } };
  if (results.length > 0) return `Done: ${results[0]!.text}`;
  return topic && topic in CALLS ? { reasoning: "A tool can do that.", calls: [CALLS[topic]] } : "Done.";
};

function ask({ discord }: Rig, member: User, channel: Channel, text: string, where = /Done/): Promise<unknown> {
  return discord.replyTo(member.say(channel, `<@${discord.bot.id}> ${text}`), { where });
}

async function converse(rig: Rig): Promise<void> {
  const { member, moderator, channel, server } = rig.discord;
  const thread = channel.addThread("Plans");
  while (!rig.model.requests.some(isSummary)) await ask(rig, member, thread, `About herons. ${"Herons! ".repeat(60)}`);
  await ask(rig, moderator, thread, "About sum");
  await ask(rig, member, channel, "About Spanish");
  for (const place of [channel, member.dm]) await ask(rig, member, place, "About bees");

  const sums = server.addChannel("sums");
  for (let count = 0; count < SUMS; count++) await moderator.command(sums, "calc", { expression: "1 + 1" }).answer();
  await moderator.command(sums, "reset").answer();
  await moderator.command(sums, "calc", { expression: "2 + 2" }).answer();
}

async function schedule(rig: Rig): Promise<void> {
  const { member, channel } = rig.discord;
  rig.weather.override("Leeds", FROST);
  await ask(rig, member, channel, "About frost");
  for (const options of [
    { when: "in 3 days", what: "Once" },
    { when: "every 12 hours", what: "At an interval" },
    { when: "last Friday of every month", what: "By the calendar" },
    { when: "every month on the 15th", what: "Post the forecast", run: true },
  ])
    await member.command(channel, "remind", options).answer();
}

async function configure({ discord: { server, channel, owner } }: Rig): Promise<void> {
  await owner.command(channel, "settings set", { units: "metric", instructions: "Be brief." }).answer();
  const spanish = { channel: server.addChannel("spanish"), agent: "spanish", opens_threads: true };
  await owner.command(channel, "settings set", spanish).answer();
}

async function erase(rig: Rig): Promise<void> {
  const { server, channel } = rig.discord;
  const leaver = server.addMember("Leaver");
  await ask(rig, leaver, channel, "About otters");
  await leaver.click(await leaver.command(channel, "privacy delete").answer(), "Delete my data").answer();
}

async function play(rig: Rig): Promise<void> {
  const link = new URL(await rig.bot.playground());
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  for (const text of ["About sum", "/calc 2^10"]) {
    const response = await fetch(`${link.origin}/api/chat`, {
      method: "POST",
      headers,
      body: JSON.stringify({ text }),
    });
    if (!response.ok) throw new Error(`The playground answered ${response.status}.`);
    await sleep(500);
  }
}

/** Leaves a request for approval, a failure that waits for Retry, and a question that the stop puts aside. */
async function leaveOpen(rig: Rig): Promise<void> {
  const { discord, model } = rig;
  const { member, channel, bot } = discord;
  await member.command(channel, "ask", { prompt: "About table" }).answer({ where: /needs approval/ });
  await ask(rig, member, channel, "About failure", /refused the API key/);
  const asked = model.requests.length;
  model.queue({ stall: true });
  member.say(channel, `<@${bot.id}> About patience`);
  await discord.until(() => model.requests.length > asked);
}

function save(source: string, target: string): void {
  const database = new DatabaseSync(source);
  rmSync(target, { force: true });
  database.prepare("VACUUM INTO ?").run(target);
  database.close();
  const sample = new DatabaseSync(target);
  sample.exec(`CREATE TABLE sample AS SELECT ${Date.now()} AS written_at; PRAGMA page_size = 512; VACUUM`);
  sample.close();
}

const env = { CONTEXT_TOKENS: "500", WEB_PORT: "0" };
const rig = await startRig({ env, model: { script }, files: { "errand.config.ts": CONFIG } });
try {
  for (const step of [converse, schedule, configure, erase, play]) await step(rig);
  const { channel } = rig.discord;
  await rig.discord.until(() => channel.botMessages.some(({ text }) => /Weather watch for/.test(text)), {
    timeout: 30_000,
  });
  await leaveOpen(rig);
  deepStrictEqual([await rig.bot.stop(), rig.discord.refused, rig.model.refused], [0, [], []]);
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  save(join(rig.dir, "data/errand.sqlite"), join(ROOT, `test/fixtures/store-${version}.sqlite`));
} finally {
  await rig.close();
}
