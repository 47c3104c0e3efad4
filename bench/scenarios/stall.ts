import { setTimeout as sleep } from "node:timers/promises";
import { ERRAND } from "../rig/contenders.ts";
import { type Document, html, OPENING, pdf } from "../rig/documents.ts";
import { type Question, townAt } from "../rig/questions.ts";
import { medians, type Options, paragraph, progress, show, table, verdict } from "../rig/report.ts";
import { Stage } from "../rig/stage.ts";
import { SETTLE_MS } from "../rig/traffic.ts";
import { HARD_SUM } from "./interfaces/tools.ts";

const TARGET_MS = 50;

interface Job {
  question: Question;
  file?: Document;
  hasChart?: boolean;
}

const call = (name: string, input: object, expect: RegExp): Question => ({
  text: "Look this up, please.",
  calls: [{ name, arguments: input, expect }],
});
const reading = (file: Document): Job => ({ question: { text: "What is this?", calls: [], reads: OPENING }, file });

/** Each use takes another town, so that no chart comes from a cache. */
const JOBS: Record<string, (town: string) => Job> = {
  "A plain answer, for comparison": () => ({ question: { text: "Hello!", calls: [] } }),
  "A chart of 16 days": (place) => ({
    question: call("get_forecast", { place, days: 16 }, /local times/),
    hasChart: true,
  }),
  "A chart of five years": (place) => ({
    question: call("get_weather_history", { place, start_date: "2020-01-01", end_date: "2024-12-31" }, /Extremes/),
    hasChart: true,
  }),
  "A PDF of 2,000 pages": () => reading(pdf(2000)),
  "A web page of 4 MB": () => reading(html(9000)),
  "A hard sum": () => ({ question: call("calculator", { expression: HARD_SUM }, /^≈ -?\d/) }),
  "A sum with units": () => ({ question: call("calculator", { expression: "5 mi to km" }, /^8.04672 km/) }),
};

export async function run({ rounds }: Options): Promise<void> {
  const rows = [];
  for (const [name, job] of Object.entries(JOBS)) {
    progress(name);
    const measured = [];
    for (let round = 0; round < rounds; round++) measured.push(await Stage.play((stage) => measure(stage, job)));
    const { first, again, cpu } = medians(measured);
    rows.push([name, show(first), show(again), show(cpu), verdict(Math.max(first, again) <= TARGET_MS)]);
  }
  paragraph(
    "The longest gap between ticks of a 1 ms timer inside Errand, from a mention to its answer. The first use is the " +
      `first question of a fresh process. The last figure leaves out time lost to other processes. Medians of ${rounds}.`,
  );
  table(["", "First use, ms", "Second use, ms", "Most main-thread CPU in a gap, ms", `≤ ${TARGET_MS} ms`], rows);
}

async function measure(stage: Stage, job: (town: string) => Job): Promise<Record<"first" | "again" | "cpu", number>> {
  const bot = await stage.start(ERRAND);

  async function longestPause(use: number): Promise<{ ms: number; cpuMs: number }> {
    const { question, file, hasChart } = job(townAt(use).name);
    const [thread] = stage.threads(1);
    await sleep(SETTLE_MS);
    await bot.request("watchPauses");
    const { reply } = await stage.mention(stage.rig.discord.member, thread!, question, { files: file && [file] });
    if (hasChart && reply.files.length === 0) throw new Error("The answer came without its chart.");
    await sleep(SETTLE_MS);
    return bot.request("longestPause");
  }
  const [first, again] = [await longestPause(0), await longestPause(1)];
  return { first: first.ms, again: again.ms, cpu: Math.max(first.cpuMs, again.cpuMs) };
}
