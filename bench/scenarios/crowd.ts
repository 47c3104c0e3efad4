import { setTimeout as sleep } from "node:timers/promises";
import type { Interaction } from "../../test/support/discord/index.ts";
import { ERRAND } from "../rig/contenders.ts";
import { everydayQuestion } from "../rig/questions.ts";
import { median, type Options, paragraph, show, table, verdict } from "../rig/report.ts";
import { PATIENCE, Stage } from "../rig/stage.ts";

const CALL_MS = 500;
const COMMAND_EVERY_MS = 200;
const COMMANDS = [
  ["calc", { expression: "15% of 80" }],
  ["help", {}],
  ["time", { place: "Asia/Tokyo" }],
  ["usage", {}],
  ["status", {}],
] as const;

export async function run({ quick }: Options): Promise<void> {
  const [runs, silenceMs] = quick ? [200, 2000] : [1000, 10_000];
  const rows = await Stage.play(async (stage) => {
    const { discord, model } = stage.rig;
    const [threads, members] = [stage.threads(runs), stage.members(runs)];
    const bot = await stage.start(ERRAND);
    const idle = await bot.sample();

    const silence = sleep(silenceMs);
    let [open, mostOpen] = [0, 0];
    model.script = async (request) => {
      mostOpen = Math.max(mostOpen, ++open);
      await Promise.all([silence, sleep(CALL_MS)]);
      open--;
      return stage.script.reply(request);
    };

    const answering = Promise.all(threads.map((thread, n) => stage.mention(members[n]!, thread, everydayQuestion(n))));
    const waiting = silence.then(() => bot.sample());
    const commands: Interaction[] = [];
    do {
      const [name, options] = COMMANDS[commands.length % COMMANDS.length]!;
      commands.push(members[commands.length % runs]!.command(discord.channel, name, options));
    } while (await Promise.race([answering.then(() => false), sleep(COMMAND_EVERY_MS, true)]));

    const answers = await answering;
    const acknowledged = await Promise.all(commands.map(async (one) => (await one.acknowledged()).afterMs));
    await Promise.all(commands.map((one) => one.answer(PATIENCE)));
    const slowest = Math.max(...acknowledged);
    return [
      ["Answered", show(answers.length), `all: ${verdict(answers.length === runs)}`],
      ["Slowest acknowledgement, ms", show(slowest), `≤ 1,000: ${verdict(slowest <= 1000)}`],
      [`Median of ${commands.length} acknowledgements, ms`, show(median(acknowledged), 1), ""],
      ["Last answer after, s", show(Math.max(...answers.map(({ waitMs }) => waitMs)) / 1000, 1), ""],
      ["Most model calls in flight", show(mostOpen), ""],
      ["Resident memory before, MB", show(idle.rssMb), ""],
      ["Resident memory with all waiting, MB", show((await waiting).rssMb), ""],
    ];
  });

  paragraph(
    `${show(runs)} members ask in as many threads, in one burst. The model is silent for ${silenceMs / 1000} s, then ` +
      `takes ${CALL_MS} ms a call. A command comes straight after the burst, and then every ${COMMAND_EVERY_MS} ms.`,
  );
  table(["", "Errand", "Target"], rows);
}
