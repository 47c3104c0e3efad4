import { type Trace, traceSchema } from "../agent/trace.ts";
import { skipUnreadable, type Store, type Table } from "../store/table.ts";
import { DAY } from "../agent/durations.ts";

const WEEK = 7 * DAY;

type Stamp = Pick<Trace, "id" | "startedAt">;

export class Traces {
  readonly #table: Table<Trace>;

  /** A trace is found for erasure through its channel's history, so it never outlasts that. */
  constructor(store: Store, historyMs: number | undefined) {
    this.#table = store.table({ name: "traces", schema: traceSchema, ttlMs: Math.min(WEEK, historyMs ?? WEEK) });
  }

  get(id: string): Promise<Trace | undefined> {
    return this.#table.get(id);
  }

  async getMany(runs: readonly { id: string }[]): Promise<Trace[]> {
    const traces = await this.#table.getMany(runs.map(({ id }) => id));
    return traces.filter((trace) => trace !== undefined);
  }

  save(trace: Trace): Promise<void> {
    return this.#table.set(trace.id, trace);
  }

  async delete(runs: readonly { id: string }[]): Promise<void> {
    for (const { id } of runs) await this.#table.delete(id);
  }

  /**
   * The newest traces that match and began before `before`. `matches` sees every trace: the whole table is read,
   * which spares each answer an index write.
   */
  async list(count: number, before = Infinity, matches: (trace: Trace) => boolean = () => true): Promise<Trace[]> {
    let newest: Stamp[] = [];
    const top = (): Stamp[] => newest.sort((a, b) => b.startedAt - a.startedAt).slice(0, count);
    for await (const [id, trace] of this.#table.entries(skipUnreadable)) {
      if (matches(trace) && trace.startedAt < before) newest.push({ id, startedAt: trace.startedAt });
      if (newest.length >= 4 * count) newest = top();
    }
    return this.getMany(top());
  }
}
