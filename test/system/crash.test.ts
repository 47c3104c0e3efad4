import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { prepareRig, type Rig } from "../support/bot.ts";
import type { Channel } from "../support/discord/index.ts";
import { audit, DISPATCH_CONFIG, type Errand, errandScript, questionFor, UNLIMITED } from "../support/errands.ts";
import { seededRandom } from "../support/random.ts";

const nodeArgs = ["--import", join(import.meta.dirname, "crash-hook.ts")];

const WAYS = {
  mention: ({ discord: { member, bot } }: Rig, channel: Channel, text: string) => member.say(channel, `${bot} ${text}`),
  "/ask": ({ discord }: Rig, channel: Channel, prompt: string) => discord.member.command(channel, "ask", { prompt }),
};

test.concurrent.for(["mention", "/ask"] as const)(
  "a %s is answered once, whichever store write or outgoing call the bot dies at",
  { timeout: 300_000 },
  async (way, { expect, onTestFinished }) => {
    const rig = await prepareRig({ files: DISPATCH_CONFIG, env: UNLIMITED, model: { script: errandScript }, nodeArgs });
    onTestFinished(() => rig.close());
    const random = seededRandom(way);
    const owed: Errand[] = [];
    const crashes: string[] = [];
    let { channel } = rig.discord;

    /** Waits for a plain question's answer. A channel keeps its order, so all before it is then done with. */
    async function settle(number: number) {
      const errand = { number, parts: 1, dispatches: false };
      owed.push(errand);
      await rig.discord.replyTo(WAYS.mention(rig, channel, questionFor(errand)), { where: /Done/ });
      await sleep(30);
    }

    for (let step = 1; ; step++) {
      const bot = await rig.start({ env: { CRASH_AT: `${step}` } });
      await settle(1000 + step);
      expect(audit(rig, owed), crashes.at(-1)).toMatchObject({ lost: [], doubled: [], repeated: [] });
      bot.child.kill("SIGUSR2");
      await bot.logged(/^Counting steps/);

      const errand = { number: step, parts: 2, dispatches: true };
      // In a new thread each time, so that every run takes the same steps.
      channel = rig.discord.channel.addThread(`Step ${step}`);
      WAYS[way](rig, channel, questionFor(errand));
      const answered = rig.discord
        .until(() => audit(rig, [errand]).lost.length === 0)
        .then(
          () => sleep(1000),
          () => {},
        );
      if ((await Promise.race([bot.exited, answered])) !== "SIGKILL") break;

      crashes.push((await bot.logged(/^Crashing/)).msg);
      // Discord never sends a command again, so one that died before it was saved cannot be answered.
      if (way === "mention" || crashes.at(-1)!.endsWith("with the question saved")) owed.push(errand);
      if (random() < 0.5) rig.discord.endNonceWindow();
    }

    for (const step of ["wrote questions", "wrote histories", "wrote traces", "/chat/completions", "/messages"])
      expect(crashes.join()).toContain(step);
    // A parcel is missing only when the bot died just as it was about to send it, and then it says so.
    const { parcels } = audit(rig, owed);
    const unsent = owed.filter(({ number, dispatches }) => dispatches && !parcels.includes(`${number}`));
    const shown = [...rig.discord.channels.values()].flatMap(({ botMessages }) => botMessages);
    const warnings = shown.map(({ text }) => text).filter((text) => text.includes("outcome is unknown"));
    expect(unsent).not.toEqual([]);
    for (const { number } of unsent) expect(warnings.join()).toContain(`Done ${number}/1`);
  },
);
