import { type Trace, traceSchema } from "../agent/trace.ts";
import { skipUnreadable, type Store, type Table } from "../store/table.ts";
import { DAY } from "../agent/durations.ts";

const WEEK = 7 * DAY;
const FEWEST_READ = 1000;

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
   * The newest traces that match and began before `before`. There is no index but that of their expiry, which spares each
   * answer a write. `matches` sees those that are read on the way: the newest thousand at least.
   */
  async list(count: number, before = Infinity, matches: (trace: Trace) => boolean = () => true): Promise<Trace[]> {
    let newest: Stamp[] = [];
    let seen = 0;
    const top = (): Stamp[] => (newest = newest.sort((a, b) => b.startedAt - a.startedAt).slice(0, count));
    // A trace is written after its run began, so one written before the last of these began cannot be among them.
    const since = (): number => (seen < FEWEST_READ ? undefined : top()[count - 1]?.startedAt) ?? -Infinity;
    for await (const [id, trace] of this.#table.entries(skipUnreadable, since)) {
      seen += 1;
      if (matches(trace) && trace.startedAt < before) newest.push({ id, startedAt: trace.startedAt });
      if (newest.length >= 4 * count) top();
    }
    return this.getMany(top());
  }
}
