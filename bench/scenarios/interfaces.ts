import { setTimeout as sleep } from "node:timers/promises";
import { townAt } from "../rig/questions.ts";
import { median, type Options, paragraph, progress, show, table } from "../rig/report.ts";
import { Stage } from "../rig/stage.ts";
import { type Case, type Try, type Way, WAYS } from "./interfaces/case.ts";
import { commandCases } from "./interfaces/commands.ts";
import { openDoors } from "./interfaces/doors.ts";
import { toolCases } from "./interfaces/tools.ts";

/** Lets the bot take in a try's new thread. */
const PAUSE_MS = 10;

type Timings = Partial<Record<Way, number[]>>;

export function run({ rounds }: Options): Promise<void> {
  return Stage.play(async (stage) => {
    const { server, channel } = stage.rig.discord;
    // /settings needs this.
    const roles = [server.addRole("Managers", ["ManageGuild"])];
    const doors = await openDoors(stage);
    const failures: string[] = [];
    let tries = 0;

    async function nextTry(): Promise<Try> {
      const member = server.addMember(`Member ${++tries}`, { roles });
      const thread = channel.addThread(`Thread ${tries}`, { by: member });
      await sleep(PAUSE_MS);
      return { member, thread, town: townAt(tries).name };
    }

    async function measure({ name, input, ways }: Case): Promise<Timings> {
      progress(`${name} ${input}`);
      const timings: Timings = {};
      for (const way of WAYS.filter((each) => ways[each])) {
        const times: number[] = (timings[way] = []);
        try {
          while (times.length < rounds) times.push(await ways[way]!(await nextTry()));
        } catch (error) {
          times.length = 0;
          failures.push(`${name}, ${input}, by ${way}: ${(error as Error).message}`);
        }
      }
      return timings;
    }

    const rows = [];
    for (const one of [...toolCases(doors), ...commandCases(doors)]) rows.push({ ...one, timings: await measure(one) });

    paragraph(
      `Milliseconds from asking to the whole answer: the median of ${rounds}, and in brackets the slowest, which is ` +
        "often a first use. The servers answer at once, but their time to make up weather is included, and a town " +
        "that comes round again is cached. A tool's command is /ask. A regular has asked 30 questions, and has 10 " +
        "facts and 10 reminders. The terminal starts a process for each question, so it does not count in the order.",
    );
    table(
      ["", "Input", ...WAYS],
      rows
        .sort((a, b) => worst(b.timings) - worst(a.timings))
        .map(({ name, input, timings }) => [name, input, ...WAYS.map((way) => cell(timings[way]))]),
    );
    if (failures.length > 0) throw new Error(failures.join("\n"));
  });
}

function worst(timings: Timings): number {
  return Math.max(...WAYS.map((way) => (way !== "terminal" && timings[way]?.length ? median(timings[way]) : 0)));
}

function cell(times: number[] | undefined): string {
  if (!times) return "";
  if (times.length === 0) return "**failed**";
  return show(median(times)) + (times.length > 1 ? ` (${show(Math.max(...times))})` : "");
}
