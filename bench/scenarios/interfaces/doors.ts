import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Interaction, Message } from "../../../test/support/discord/index.ts";
import { ERRAND } from "../../rig/contenders.ts";
import type { Document } from "../../rig/documents.ts";
import type { Question } from "../../rig/questions.ts";
import { answerTo, PATIENCE, shownAt, type Stage } from "../../rig/stage.ts";
import type { Subject } from "../../rig/subject.ts";
import { SETTLE_MS } from "../../rig/traffic.ts";
import { expectText, timed, type Try } from "./case.ts";
import { Playground } from "./playground.ts";

export type Doors = Awaited<ReturnType<typeof openDoors>>;

/** Starts the bot and a program on the library. The five ways in each put a question, and give the milliseconds. */
export async function openDoors(stage: Stage) {
  const { rig, script } = stage;
  const bot = await stage.start(ERRAND);
  const playground = await Playground.open(bot);
  const program: Subject = stage.spawn({ args: [join(import.meta.dirname, "library.js")] });
  await program.printed(/Waiting/);

  /** From an interaction to the answer of the question that it puts. */
  async function interact(question: Question, invoke: (text: string) => Interaction): Promise<number> {
    const cue = script.add(question);
    const interaction = invoke(cue.text);
    const reply: Message = await answerTo(cue, (where) => interaction.answer({ ...PATIENCE, where }));
    return shownAt(reply) - interaction.at;
  }

  /** In a fresh chat. The pause lets the page's stream go idle, as it is when someone has typed. */
  async function type(text: string, expected: RegExp | string): Promise<number> {
    await (await playground.send("DELETE", "/api/chat")).text();
    await sleep(SETTLE_MS);
    return timed(async () => expectText(await playground.type(text), expected));
  }

  return {
    stage,
    program,
    interact,
    type,
    get: (path: string) => timed(async () => (await playground.send("GET", path)).json()),

    async mention(question: Question, { member, thread }: Try, file?: Document) {
      return (await stage.mention(member, thread, question, { files: file && [file] })).waitMs;
    },
    command(question: Question, { member, thread }: Try, file?: Document) {
      return interact(question, (prompt) => member.command(thread, "ask", { prompt, ...(file && { file }) }));
    },
    playground(question: Question) {
      const { text, answer } = script.add(question);
      return type(text, answer);
    },
    terminal(question: Question) {
      const { text, answer } = script.add(question);
      return timed(async () => {
        // Charts are saved in the temporary folder.
        const errand = rig.launch(["ask", text], { env: { ...ERRAND.env, TMPDIR: rig.dir } });
        await errand.exited;
        expectText(errand.output, answer);
      });
    },
    library(question: Question) {
      const { text, answer } = script.add(question);
      return timed(async () => expectText(await program.request<string>("run", text), answer));
    },
  };
}
