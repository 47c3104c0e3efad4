import { PLAIN } from "../rig/contenders.ts";
import { everydayQuestion } from "../rig/questions.ts";
import { compare, contest, type Options, paragraph } from "../rig/report.ts";
import { Stage } from "../rig/stage.ts";
import { timeStart } from "../rig/start-up.ts";

export async function run({ only, rounds }: Options): Promise<void> {
  const starts = 5 * rounds;
  const results = await contest(PLAIN, { only, rounds: starts }, (contender) =>
    Stage.play(async (stage) => {
      const { member, channel } = stage.rig.discord;
      const first = await timeStart(stage, contender);
      await first.bot.stop();
      const { bot, login, ready } = await timeStart(stage, contender);
      const { rssMb } = await bot.sample();
      const { waitMs } = await stage.mention(member, channel, everydayQuestion(0));
      return { firstLogin: first.login, login, ready, waitMs, rssMb };
    }),
  );

  paragraph(`From spawning the process to its Identify on the gateway. Medians of ${starts}.`);
  const targets = { agents: 1, ai: 1 };
  compare(results, [
    { key: "firstLogin", label: "To login, in an empty folder, ms", targets },
    { key: "login", label: "To login, on a restart, ms", targets },
    { key: "ready", label: "To ready, on a restart, ms" },
    { key: "waitMs", label: "Then the first answer, ms" },
    { key: "rssMb", label: "Resident memory when ready, MB" },
  ]);
}
