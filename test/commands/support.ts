import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { prepareRig, type Rig, type RigOptions } from "../support/bot.ts";
import type { Channel, User } from "../support/discord/index.ts";

/** One bot for a whole file. `prepare` runs before it starts. Discord must refuse nothing that a test makes it send. */
export async function useBot(options: RigOptions = {}, prepare?: (rig: Rig) => void) {
  const rig = await prepareRig(options);
  const { discord, model } = rig;
  prepare?.(rig);
  beforeAll(() => rig.start().then(() => {}));
  afterEach(() => {
    if (discord.refused.length > 0) throw new Error(`Discord refused: ${JSON.stringify(discord.refused.splice(0))}`);
  });
  afterAll(() => rig.close());

  let made = 0;
  const run = (user: User, ...command: Parameters<User["command"]>) => user.command(...command).answer();
  /** Asks the model, and gives the request that it got. */
  const ask = async (user: User, channel: Channel, prompt = "And now?", options = {}) => {
    await run(user, channel, "ask", { prompt, ...options });
    return model.requests.at(-1)!;
  };
  return {
    rig,
    discord,
    model,
    run,
    ask,
    newChannel: () => discord.server.addChannel(`channel-${++made}`),
    newMember: () => discord.server.addMember(`Member ${++made}`),
    /** All that the model is told of a channel's past. */
    history: async (user: User, channel: Channel) =>
      (await ask(user, channel)).messages.map(({ text }) => text).join("\n"),
    remember: async (user: User, channel: Channel, ...facts: object[]) => {
      model.queue({ calls: facts.map((fact) => ({ name: "remember", arguments: fact })) }, "Noted.");
      const { messages } = await ask(user, channel, "Remember this.");
      expect(messages.slice(-facts.length).map(({ text }) => text)).toEqual(facts.map(() => "Remembered."));
    },
  };
}

/** A message's text as Discord shows it, once escapes are taken out. */
export const shown = ({ text }: { text: string }) => text.replaceAll(/\\(\W|_)/g, "$1");
