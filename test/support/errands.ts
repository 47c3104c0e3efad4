/** Questions whose answers and side effects can be counted, for the tests that crash and disturb the bot. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Rig } from "./bot.ts";
import type { Script } from "./model.ts";

export const UNLIMITED = { USER_RUNS_PER_HOUR: "0", USER_TOKENS_PER_DAY: "0", TOTAL_TOKENS_PER_DAY: "0" };

/** Gives the bot a tool whose side effect is a line in a file. */
export const DISPATCH_CONFIG = {
  "errand.config.ts": `
    import { appendFileSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    import { tool, z } from "errand-bot";
    const dispatch = tool({
      name: "dispatch",
      description: "Send a parcel.",
      sideEffects: true,
      parameters: z.object({ parcel: z.string() }),
      async execute({ parcel }) {
        appendFileSync("dispatched.txt", parcel + "\\n");
        await sleep(20);
        return "Sent.";
      },
    });
    export default { tools: [dispatch] };`,
};

export interface Errand {
  number: number;
  /** How many Discord messages the answer fills. */
  parts: number;
  dispatches: boolean;
}

export function questionFor({ number, parts, dispatches }: Errand): string {
  return `errand ${number} in ${parts} parts${dispatches ? " with a parcel" : ""}`;
}

export function isSummary({ lastUser }: { lastUser: string }): boolean {
  return lastUser.includes("[Not from a user] Summarise");
}

/** A call to the calculator and perhaps to `dispatch`, then an answer whose every part carries a mark. */
export const errandScript: Script = ({ lastUser, results }) => {
  if (isSummary({ lastUser })) return "Earlier errands were run.";
  const [, number, parts, parcel] = [...lastUser.matchAll(/errand (\d+) in (\d) parts( with)?/g)].at(-1)!;
  if (results.length === 0) {
    const sum = { name: "calculator", arguments: { expression: `${number} * 2` } };
    return { calls: parcel ? [sum, { name: "dispatch", arguments: { parcel: number } }] : [sum] };
  }
  const filler = parts === "1" ? "" : " word".repeat(300);
  return Array.from({ length: Number(parts) }, (_, part) => `Done ${number}/${part}.${filler}`).join("\n\n");
};

/** Counts what members can see in Discord, and what the tool did. */
export function audit({ discord, dir }: Rig, errands: Errand[]) {
  const shown = new Map<string, number>();
  for (const channel of discord.channels.values())
    for (const { text } of [...channel.botMessages, ...channel.ephemeral])
      for (const [mark] of text.matchAll(/Done \d+\/\d/g)) shown.set(mark, (shown.get(mark) ?? 0) + 1);
  const counts = ({ number, parts }: Errand) =>
    Array.from({ length: parts }, (_, part) => shown.get(`Done ${number}/${part}`) ?? 0);

  const file = join(dir, "dispatched.txt");
  const parcels = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  return {
    lost: errands.filter((errand) => counts(errand).includes(0)).map(({ number }) => number),
    doubled: errands.filter((errand) => counts(errand).some((count) => count > 1)).map(({ number }) => number),
    repeated: parcels.filter((parcel, at) => parcels.indexOf(parcel) !== at),
    parcels,
  };
}
