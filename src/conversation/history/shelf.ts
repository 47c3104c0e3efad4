import { z } from "zod";
import { preciseNow } from "../../agent/clock.ts";
import type { Store, Table } from "../../store/table.ts";
import { MINUTE } from "../../agent/durations.ts";
import { type History, historySchema } from "./record.ts";

const baseSchema = historySchema.extend({ writtenAt: z.number() });

/** What was added to the base written at `follows`. To any other base it means nothing. */
const tailSchema = historySchema.pick({ exchanges: true, entries: true }).extend({ follows: z.number() });

type Base = z.infer<typeof baseSchema>;
type Tail = z.infer<typeof tailSchema>;

const LONGEST_TAIL = 4;

/**
 * Stores each history as a base and a short tail, so that most answers write only the tail. Any change but an addition
 * writes a new base, which voids the tail. Either way one write makes the change.
 */
export class Shelf {
  readonly #bases: Table<Base>;
  readonly #tails: Table<Tail>;
  /** A history expires with its base, so a tail follows only a recent one. */
  readonly #tailMs: number;

  constructor(store: Store, historyMs: number | undefined) {
    this.#bases = store.table({ name: "histories", schema: baseSchema, ttlMs: historyMs, cacheBytes: 3_000_000 });
    this.#tails = store.table({ name: "tails", schema: tailSchema, ttlMs: historyMs, cacheBytes: 1_000_000 });
    this.#tailMs = Math.min(10 * MINUTE, (historyMs ?? Infinity) / 100);
  }

  /** The tail is read first: if a new base is written in between, it holds all that the tail did. */
  async get(channel: string): Promise<History | undefined> {
    const tail = await this.#tails.get(channel);
    return join(await this.#bases.get(channel), tail);
  }

  /** As a table's `update`. */
  async update(
    channel: string,
    change: (history: History | undefined) => History | undefined | Promise<History | undefined>,
  ): Promise<void> {
    await this.#tails.update(channel, async (tail) => {
      const base = await this.#bases.get(channel);
      const current = join(base, tail);
      const next = await change(current);
      if (next === current) return tail?.follows === base?.writtenAt ? tail : undefined;
      if (base && next && Date.now() - base.writtenAt < this.#tailMs && onlyAdds(base, next)) {
        const exchanges = next.exchanges.slice(base.exchanges.length);
        return { follows: base.writtenAt, exchanges, entries: next.entries.slice(base.entries.length) };
      }
      const writtenAt = Math.max(preciseNow(), (base?.writtenAt ?? 0) + 0.01);
      await (next ? this.#bases.set(channel, { ...next, writtenAt }) : this.#bases.delete(channel));
      return undefined;
    });
  }
}

function join(base: Base | undefined, tail: Tail | undefined): History | undefined {
  if (!base || tail?.follows !== base.writtenAt) return base;
  return { ...base, exchanges: [...base.exchanges, ...tail.exchanges], entries: [...base.entries, ...tail.entries] };
}

function onlyAdds(base: Base, next: History): boolean {
  return (
    next.summary === base.summary &&
    next.clearedAt === base.clearedAt &&
    next.pages === base.pages &&
    next.exchanges.length <= base.exchanges.length + LONGEST_TAIL &&
    base.exchanges.every((exchange, index) => next.exchanges[index] === exchange) &&
    base.entries.every((entry, index) => next.entries[index] === entry)
  );
}
