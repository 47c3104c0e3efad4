import { afterAll, beforeAll } from "vitest";
import { prepareRig, type Rig, type RigOptions } from "../support/bot.ts";
import type { Channel, Message } from "../support/discord/index.ts";
import { UNLIMITED } from "../support/errands.ts";
import type { Reply, SeenRequest } from "../support/model.ts";

export const SEND = "POST /channels/:channel/messages";

const CONFIG = `
  import { appendFileSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  import { tool, z } from "errand-bot";
  const book = tool({
    name: "book",
    description: "Book a table.",
    needsApproval: true,
    parameters: z.object({ note: z.string() }),
    execute: ({ note }) => (appendFileSync("booked.txt", note + "\\n"), "Booked."),
  });
  const dawdle = tool({
    name: "dawdle",
    description: "Take long.",
    parameters: z.object({}),
    execute: (_, { signal }) => sleep(25_000, "Done.", { signal }),
  });
  const draw = tool({
    name: "draw",
    description: "Draw.",
    parameters: z.object({}),
    execute(_, { attach, credit }) {
      attach({ name: "chart.png", mediaType: "image/png", base64: "cGljdHVyZQ==", description: "A chart" });
      credit({ text: "Data by a source", url: "https://source.example/" });
      return "Drawn.";
    },
  });
  export default { tools: [book, dawdle, draw] };`;

/** A rig with no budgets, three tools of its own, and a model that plays the cues given to it. */
export class Stage {
  rig!: Rig;
  readonly #cues = new Map<string, Cue>();
  #count = 0;

  async prepare(options: RigOptions = {}) {
    const script = (request: SeenRequest) => {
      const cue = this.#cues.get([...request.lastUser.matchAll(/cue-\d+-/g)].at(-1)?.[0] ?? "");
      return cue ? cue.play(request) : "OK.";
    };
    this.rig = await prepareRig({
      ...options,
      model: { script },
      env: { ...UNLIMITED, ...options.env },
      files: { "errand.config.ts": CONFIG },
    });
    return this;
  }

  get discord() {
    return this.rig.discord;
  }

  /** The model's replies to a question that holds the cue, in order. The last one repeats. */
  cue(...replies: Reply[]) {
    const cue = new Cue(`cue-${++this.#count}-`, replies.length > 0 ? replies : ["OK."]);
    this.#cues.set(String(cue), cue);
    return cue;
  }

  channel() {
    return this.discord.server.addChannel(`channel-${++this.#count}`);
  }

  mention(channel: Channel, text: unknown, options = {}) {
    return this.discord.member.say(channel, `${this.discord.bot} ${String(text)}`, options);
  }

  /** Asks, and gives the reply with what the model was shown. */
  async ask(channel: Channel, text = "", options = {}) {
    const cue = this.cue();
    const question = this.mention(channel, `${text} ${cue}`, options);
    const reply = await this.answerTo(question);
    return { question, reply, seen: cue.seen.at(-1)! };
  }

  answerTo(question: Message) {
    return this.discord.replyTo(question, { where: isFinal });
  }

  reached(cue: Cue) {
    return this.discord.until(() => cue.seen.length > 0);
  }

  requestsIn(channel: Channel) {
    return this.discord.requests.filter(({ path }) => path.startsWith(`/channels/${channel.id}`));
  }

  [Symbol.asyncDispose]() {
    return this.rig.close();
  }
}

export class Cue {
  readonly seen: SeenRequest[] = [];
  readonly #name: string;
  readonly #replies: Reply[];
  #gate = Promise.withResolvers<void>();

  constructor(name: string, replies: Reply[]) {
    this.#name = name;
    this.#replies = replies;
    this.#gate.resolve();
  }

  /** The model says nothing until `release`. */
  hold() {
    this.#gate = Promise.withResolvers();
    return this;
  }

  release() {
    this.#gate.resolve();
  }

  async play(request: SeenRequest) {
    const index = Math.min(this.seen.push(request), this.#replies.length) - 1;
    await this.#gate.promise;
    return this.#replies[index]!;
  }

  toString() {
    return this.#name;
  }
}

export function isFinal(message: Message) {
  return !labels(message).includes("Stop");
}

export function labels(message: Message) {
  return message.buttons.map(({ label }) => label);
}

/** One bot process for a whole file or block. */
export function sharedStage(options: RigOptions = {}) {
  const stage = new Stage();
  beforeAll(async () => {
    await stage.prepare(options);
    await stage.rig.start();
  });
  afterAll(() => stage.rig.close());
  return stage;
}

export function paragraphs(count: number) {
  return Array.from({ length: count }, (_, index) => `Part ${index}.${" word".repeat(300)}`).join("\n\n");
}

export function partsIn(messages: Message[]) {
  return messages.flatMap(({ content }) => content.match(/Part \d+/g) ?? []);
}
