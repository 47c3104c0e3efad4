import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Channel, Message } from "../../test/support/discord/index.ts";
import { ERRAND } from "../rig/contenders.ts";
import { medians, type Options, paragraph, progress, show, table } from "../rig/report.ts";
import { PATIENCE, Stage } from "../rig/stage.ts";
import { timeStart } from "../rig/start-up.ts";
import { Traffic } from "../rig/traffic.ts";
import { timed } from "./interfaces/case.ts";
import { Playground } from "./interfaces/playground.ts";
import type { Order } from "./scale/fill.ts";

const SERVER = { channels: 30, roles: 20 };
const FILL_MS = 30 * 60_000;

/** What a deployment has come to hold. */
interface Size {
  channels?: number;
  /** Every measured question then goes to one thread, which has had this many. */
  questions?: number;
  schedules?: number;
  servers?: number;
}

export async function run({ quick, rounds }: Options): Promise<void> {
  const answers = quick ? 40 : 160;
  const part = quick ? 10 : 1;
  const comparisons: [label: string, key: keyof Size, small: number, large: number][] = [
    ["Stored channels", "channels", 1000, 100_000 / part],
    ["Questions in the thread", "questions", 100, 10_000 / part],
    ["Waiting schedules", "schedules", 0, 10_000 / part],
    ["Servers on the shard", "servers", 1, 2500 / part],
  ];

  paragraph(
    `Errand starts on a store that its own code filled, and gives ${answers} answers to warm up and ${answers} that ` +
      "are measured, as in the load scenario. Each is read from a stored thread that this process has not seen, but " +
      `for the long thread. A server has ${SERVER.channels} channels and ${SERVER.roles} roles, and the time to ready ` +
      `includes the stand-in's time to send them. Medians of ${rounds} starts.`,
  );
  for (const [label, key, ...counts] of comparisons) {
    const rows = [];
    for (const count of counts) {
      progress(`${label}: ${show(count)}`);
      rows.push(await Stage.play((stage) => measure(stage, { [key]: count }, answers, rounds)));
    }
    const [small, large] = rows as [Figures, Figures];
    table(
      [label, ...counts.map((count) => show(count)), "Ratio"],
      ROWS.map(([name, text, digits]) => [
        text,
        show(small[name], digits),
        show(large[name], digits),
        show(large[name] / small[name], 2),
      ]),
    );
  }
}

const ROWS = [
  ["login", "Spawn to login, ms", 0],
  ["ready", "Spawn to ready, ms", 0],
  ["idle", "Resident memory when ready, MB", 0],
  ["memory", "Resident memory under load, MB", 0],
  ["cpu", "CPU per answer, ms", 1],
  ["wait", "Mention to reply, median, ms", 1],
  ["p95", "Mention to reply, p95, ms", 1],
  ["exporting", "/privacy export, ms", 0],
  ["listing", "The playground's list of traces, ms", 0],
  ["disk", "Store on disk, MB", 1],
] as const;

type Figures = Record<(typeof ROWS)[number][0], number>;

async function measure(stage: Stage, size: Size, answers: number, rounds: number): Promise<Figures> {
  const threads = stage.threads(size.questions ? 1 : 2 * answers);
  const traffic = new Traffic(stage, threads);
  await fill(stage, traffic, threads, size);
  const data = join(stage.rig.dir, "data");
  const disk = readdirSync(data).reduce((bytes, name) => bytes + statSync(join(data, name)).size, 0) / 1e6;

  for (let n = 1; n < (size.servers ?? 1); n++) {
    const server = stage.rig.discord.addServer({ name: `Server ${n}` });
    while (server.channels.size < SERVER.channels) server.addChannel(`channel-${server.channels.size}`);
    while (server.roles.length < SERVER.roles) server.addRole(`Role ${server.roles.length}`);
  }

  const measured = [];
  for (let round = 0; round < rounds; round++) {
    const { bot, login, ready } = await timeStart(stage, ERRAND);
    const idle = (await bot.sample()).rssMb;
    const playground = await Playground.open(bot);
    await traffic.send(answers);
    const cost = await traffic.measure(bot, answers);
    measured.push({ login, ready, idle, disk, ...cost, ...(await timeScans(stage, playground)) });
    await bot.stop();
  }
  return medians(measured);
}

/** The two requests that read through a table. */
async function timeScans({ rig }: Stage, playground: Playground): Promise<Record<"exporting" | "listing", number>> {
  const { member, channel } = rig.discord;
  const where = ({ files }: Message): boolean => files.length > 0;
  return {
    exporting: await timed(() => member.command(channel, "privacy export").answer({ ...PATIENCE, where })),
    listing: await timed(async () => (await playground.send("GET", "/api/traces")).json()),
  };
}

/** Has Errand answer one question, and copies what it stored. */
async function fill(stage: Stage, traffic: Traffic, threads: Channel[], size: Size): Promise<void> {
  const { server, channel } = stage.rig.discord;
  const [sample] = stage.threads(1);
  const bot = await stage.start(ERRAND);
  await traffic.ask(sample);
  await bot.stop();

  const order: Order = {
    sample: { kind: "thread", channel: sample!.id, server: server.id, parent: channel.id },
    threads: threads.map(({ id }) => id),
    questions: size.questions ?? 3,
    others: Math.max(0, (size.channels ?? 0) - threads.length - 1),
    schedules: size.schedules ?? 0,
  };
  const filler = stage.spawn({ args: [join(import.meta.dirname, "scale/fill.ts")] });
  await filler.printed(/Waiting/);
  await filler.request("fill", order, FILL_MS);
  await filler.stop();
}
