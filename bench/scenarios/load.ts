import { setTimeout as sleep } from "node:timers/promises";
import type { Channel } from "../../test/support/discord/index.ts";
import { BARE, type Contender, ERRAND, PLAIN, STREAMED } from "../rig/contenders.ts";
import { compare, contest, type Options, paragraph, show, sum, table, verdict } from "../rig/report.ts";
import { Stage } from "../rig/stage.ts";
import type { Subject } from "../rig/subject.ts";
import { PER_SECOND, Traffic } from "../rig/traffic.ts";

export const THREADS = 20;
const TARGETS = { agents: 0.5, ai: 0.75 };
const SLOW_DISCORD_MS = 400;

type Writes = Record<string, { count: number; bytes: number }>;

/**
 * The warm-up fills the peers' windows. 30 answers a thread take in Errand's growing history and its summaries. They are
 * measured twice: while V8 is still compiling each bot's code, and after.
 */
export function sizes(quick: boolean): { warmUp: number; measured: number } {
  return quick ? { warmUp: 60, measured: 100 } : { warmUp: 400, measured: 600 };
}

export async function run(options: Options): Promise<void> {
  const { warmUp, measured } = sizes(options.quick);
  let writes: Writes = {};

  const measure = (contender: Contender) =>
    Stage.play(async (stage) => {
      const { discord, model, weather } = stage.rig;
      const threads = stage.threads(THREADS);
      const traffic = new Traffic(stage, threads);
      const bot = await stage.start(contender);
      await traffic.send(warmUp);
      const early = await traffic.measure(bot, measured);

      const tally = () => [discord.requests.length, model.totals.replies, weather.requests.length] as const;
      const before = tally();
      const cost = await traffic.measure(bot, measured);
      const each = (index: 0 | 1 | 2): number => (tally()[index] - before[index]) / measured;
      const calls = { discordCalls: each(0), modelCalls: each(1), weatherCalls: each(2) };

      if (contender === ERRAND) writes = await writesPerAnswer(bot, traffic);
      const trips = await roundTrips(stage, traffic, threads[0]!);
      const firstTrips = await roundTrips(stage, traffic, stage.threads(1)[0]!);
      return { ...cost, ...calls, earlyCpu: early.cpu, earlyWait: early.wait, trips, firstTrips };
    });
  // One round shows that streaming is the worse way.
  const results = new Map([
    ...(await contest([...PLAIN, BARE], options, measure)),
    ...(await contest(STREAMED, { ...options, rounds: 1 }, measure)),
  ]);

  paragraph(
    `${PER_SECOND} mentions a second over ${THREADS} threads. Each answer takes two model calls, three tool calls and ` +
      `600 characters, and the servers answer at once. Every bot gets ${warmUp} answers to warm up. The next ${measured} ` +
      `give the early figures, and ${measured} more the others. Medians of ${options.rounds}, but one round when streamed. The wait includes the stand-ins' own time.`,
  );
  compare(results, [
    { key: "cpu", label: "CPU per answer, ms", digits: 2, targets: TARGETS },
    { key: "wait", label: "Mention to reply, median, ms", digits: 2, targets: TARGETS },
    { key: "earlyCpu", label: "CPU per answer, early, ms", digits: 2, targets: TARGETS },
    { key: "earlyWait", label: "Mention to reply, early, ms", digits: 2, targets: TARGETS },
    { key: "p95", label: "Mention to reply, p95, ms", digits: 1 },
    { key: "memory", label: "Resident memory, median, MB", targets: TARGETS },
    { key: "peak", label: "Resident memory, highest, MB" },
    { key: "modelCalls", label: "Model calls per answer, summaries included", digits: 2 },
    { key: "weatherCalls", label: "Weather requests per answer", digits: 2 },
    { key: "discordCalls", label: "Discord calls per answer", digits: 2 },
    { key: "trips", label: "Discord round trips before the model" },
    { key: "firstTrips", label: "The same, for a thread's first question" },
  ]);

  const errand = results.get(ERRAND);
  if (!errand) return;
  paragraph(
    `At most two Discord calls an answer: ${verdict(errand.discordCalls <= 2)}. ` +
      `No round trip before the model: ${verdict(errand.trips + errand.firstTrips === 0)}.`,
  );
  const tallies = Object.values(writes);
  const all = { count: sum(tallies.map(({ count }) => count)), bytes: sum(tallies.map(({ bytes }) => bytes)) };
  table(
    ["Errand's table", "Writes per answer", "Bytes per answer"],
    Object.entries({ ...writes, All: all }).map(([name, { count, bytes }]) => [name, show(count, 2), show(bytes)]),
  );
}

/** Counted after the timed answers, since counting costs CPU. A history's size is as the run left it. */
async function writesPerAnswer(bot: Subject, traffic: Traffic): Promise<Writes> {
  const answers = 2 * THREADS;
  await bot.request("watchWrites");
  await traffic.send(answers);
  const tables = Object.entries(await bot.request<Writes>("writes"));
  if (tables.length === 0) throw new Error("The probe saw no write to the store.");
  return Object.fromEntries(
    tables.map(([name, { count, bytes }]) => [name, { count: count / answers, bytes: bytes / answers }]),
  );
}

/** Slows Discord down, and counts the replies that were in before the model was called: those that the bot waited for. */
async function roundTrips(stage: Stage, traffic: Traffic, thread: Channel): Promise<number> {
  const { discord, model } = stage.rig;
  const earlier = discord.requests.length;
  let trips = NaN;
  const speedUp = discord.failWhen(() => ({ kind: "delay", ms: SLOW_DISCORD_MS, after: true }));
  model.queue((request) => {
    trips = discord.requests.slice(earlier).filter(({ status }) => status !== 0).length;
    return stage.script.reply(request);
  });
  await traffic.ask(thread);
  speedUp();
  await sleep(2 * SLOW_DISCORD_MS);
  return trips;
}
