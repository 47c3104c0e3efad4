import { z } from "zod";
import type { Store, Table } from "../store/table.ts";
import { DAY } from "../agent/durations.ts";

/** By process name: when it was last seen, to the day. */
const rosterSchema = z.record(z.string(), z.number());

/** Long enough for a stopped process's usage to expire, and for its erasures to be carried out. */
export const REMEMBERED_MS = 30 * DAY;

/**
 * Knows which processes share the store, or lately did. The roster is the one key with several writers: a process
 * whose entry is lost to another's write adds it again at its next `refresh`.
 */
export class Processes {
  readonly self: string;
  peers: readonly string[] = [];
  readonly #table: Table<z.infer<typeof rosterSchema>>;

  constructor(store: Store, self: string) {
    this.self = self;
    this.#table = store.table({ name: "processes", schema: rosterSchema });
  }

  async refresh(): Promise<void> {
    const now = Date.now();
    const roster = await this.#table.update("roster", (current = {}) => {
      if (now - (current[this.self] ?? 0) < DAY) return current;
      const recent = Object.entries(current).filter(([, seenAt]) => now - seenAt < REMEMBERED_MS);
      return { ...Object.fromEntries(recent), [this.self]: now };
    });
    this.peers = Object.keys(roster).filter((name) => name !== this.self);
  }
}
