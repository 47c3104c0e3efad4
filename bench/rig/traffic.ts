import { setTimeout as sleep } from "node:timers/promises";
import type { Channel, User } from "../../test/support/discord/index.ts";
import { everydayQuestion, seeded } from "./questions.ts";
import { median, percentile } from "./report.ts";
import type { Stage } from "./stage.ts";
import type { Subject } from "./subject.ts";

export const PER_SECOND = 20;
/** Time for the work that follows the last reply, such as saving its trace. */
export const SETTLE_MS = 100;

/** Everyday questions from 50 members, to each thread in turn. */
export class Traffic {
  readonly #stage: Stage;
  readonly #threads: Channel[];
  readonly #members: User[];
  #asked = 0;

  constructor(stage: Stage, threads: Channel[]) {
    this.#stage = stage;
    this.#threads = threads;
    this.#members = stage.members(50);
  }

  async ask(thread = this.#threads[this.#asked % this.#threads.length]!): Promise<number> {
    const number = this.#asked++;
    const member = this.#members[seeded(number + 1e6)(this.#members.length)]!;
    const { cue, waitMs } = await this.#stage.mention(member, thread, everydayQuestion(number));
    if (cue.calls !== 2) throw new Error(`An answer took ${cue.calls} model calls, not 2.`);
    return waitMs;
  }

  /** Asks on a fixed beat, whether or not the answers keep up. Gives each wait. */
  async send(count: number): Promise<number[]> {
    const start = performance.now();
    const asking = Array.from({ length: count }, async (_, n) => {
      await sleep(Math.max(0, start + (n * 1000) / PER_SECOND - performance.now()));
      return this.ask();
    });
    const waits = await Promise.all(asking);
    await sleep(SETTLE_MS);
    return waits;
  }

  /** What `count` answers cost. Memory is read once a second. */
  async measure(bot: Subject, count: number): Promise<Record<"cpu" | "wait" | "p95" | "memory" | "peak", number>> {
    const samples = [await bot.sample()];
    const sending = this.send(count);
    for (let isDone = false; !isDone; samples.push(await bot.sample()))
      isDone = await Promise.race([sending.then(() => true), sleep(1000, false)]);
    const waits = await sending;
    const memory = samples.map(({ rssMb }) => rssMb);
    return {
      cpu: (samples.at(-1)!.cpuMs - samples[0]!.cpuMs) / count,
      wait: median(waits),
      p95: percentile(waits, 0.95),
      memory: median(memory),
      peak: Math.max(...memory),
    };
  }
}
