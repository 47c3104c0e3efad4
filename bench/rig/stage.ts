import { type Env, prepareRig, type Rig, type RigOptions } from "../../test/support/bot.ts";
import type { Channel, Message, User } from "../../test/support/discord/index.ts";
import type { SayOptions } from "../../test/support/discord/world/user.ts";
import { type Contender, fixedPrompt } from "./contenders.ts";
import type { Question } from "./questions.ts";
import { type Cue, Script, WRONG } from "./script.ts";
import { Subject } from "./subject.ts";

export const PATIENCE = { timeout: 120_000 };

export interface Answered {
  cue: Cue;
  reply: Message;
  /** From the mention to the whole answer, both by Discord's clock. */
  waitMs: number;
}

/** Fresh stand-ins on loopback, a fresh folder, and the processes that run on them. */
export class Stage {
  readonly rig: Rig;
  readonly script = new Script();
  readonly #subjects: Subject[] = [];
  readonly #mentions: { mention: Message; cue: Cue }[] = [];

  private constructor(rig: Rig) {
    this.rig = rig;
    rig.model.script = (request) => this.script.reply(request);
  }

  /** Runs `work`, and fails if any answer was missing, wrong or doubled, or any request was refused. */
  static async play<Result>(work: (stage: Stage) => Promise<Result>, model?: RigOptions["model"]): Promise<Result> {
    const files = { "prompt.json": JSON.stringify(await fixedPrompt()) };
    const rig = await prepareRig({ discord: { messageContent: true }, model: { record: false, ...model }, files });
    const stage = new Stage(rig);
    try {
      const result = await work(stage);
      stage.#check();
      return result;
    } catch (error) {
      const faults = [...stage.script.faults, ...rig.model.refused].slice(0, 5);
      const words = stage.#subjects.map(({ lastWords }) => lastWords);
      throw new Error([(error as Error).stack, ...faults, "The processes last wrote:", ...words].join("\n"));
    } finally {
      await Promise.all(stage.#subjects.map((subject) => subject.stop("SIGKILL")));
      await rig.close();
    }
  }

  spawn({ args, env }: { args: string[]; env?: Env }): Subject {
    const subject = new Subject(args, this.rig.dir, { ...this.rig.env, ...env });
    this.#subjects.push(subject);
    return subject;
  }

  /** Starts a bot, and waits until it can be asked. */
  async start(contender: Contender): Promise<Subject> {
    const bot = this.spawn(contender);
    await bot.printed(/ is ready\./);
    await this.rig.discord.ready(PATIENCE);
    if (contender.family === "errand") await this.rig.discord.registered(PATIENCE);
    return bot;
  }

  threads(count: number): Channel[] {
    return Array.from({ length: count }, (_, n) => this.rig.discord.channel.addThread(`Thread ${n}`));
  }

  members(count: number): User[] {
    return Array.from({ length: count }, (_, n) => this.rig.discord.server.addMember(`Member ${n}`));
  }

  async mention(member: User, channel: Channel, question: Question, options?: SayOptions): Promise<Answered> {
    const { discord } = this.rig;
    const cue = this.script.add(question);
    const mention = member.say(channel, `${discord.bot} ${cue.text}`, options);
    this.#mentions.push({ mention, cue });
    const reply = await answerTo(cue, (where) => discord.replyTo(mention, { ...PATIENCE, where }));
    return { cue, reply, waitMs: shownAt(reply) - mention.at };
  }

  #check(): void {
    const doubled = this.#mentions.filter(
      ({ mention, cue }) => mention.replies.filter(({ text }) => text.includes(cue.answer)).length !== 1,
    );
    const faults = [
      ...this.script.faults,
      ...doubled.map(({ cue }) => `Not answered exactly once: ${cue.text}`),
      ...this.rig.model.refused,
      ...this.rig.discord.refused.map(({ method, path, reason }) => `Discord refused ${method} ${path}: ${reason}`),
    ];
    if (faults.length > 0) throw new Error(`${faults.length} faults, the first: ${faults[0]}`);
  }
}

/** Waits past any progress message for the cue's answer. */
export async function answerTo(
  { text, answer }: Cue,
  find: (where: (message: Message) => boolean) => Promise<Message>,
): Promise<Message> {
  const reply = await find((message) => message.text.includes(answer) || message.text.includes(WRONG));
  if (!reply.text.includes(answer)) throw new Error(`A wrong answer to: ${text.slice(0, 200)}`);
  return reply;
}

export function shownAt(message: Message): number {
  return message.editedAt ?? message.at;
}
