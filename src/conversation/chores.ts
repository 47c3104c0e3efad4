import type { Log } from "../agent/log.ts";

const MAX_OWED = 10_000;

type Chore = () => Promise<void>;

/** Writes and deletions that the store could not take. Nobody will ask for them again, so they are kept until it can. */
export class Chores {
  readonly #log: Log;
  readonly #owed = new Set<Chore>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** Tries now, and never rejects. A chore must be safe to do twice. */
  async do(chore: Chore): Promise<void> {
    try {
      await chore();
    } catch (err) {
      if (this.#owed.size >= MAX_OWED)
        return this.#log.error({ err }, "A change to the store failed, and is given up.");
      if (this.#owed.size === 0) this.#log.warn({ err }, "A change to the store failed, and will be tried again.");
      this.#owed.add(chore);
    }
  }

  /** Stops at the first failure, and puts that chore last, so that it cannot block the others. */
  async retry(): Promise<void> {
    for (const chore of this.#owed) {
      this.#owed.delete(chore);
      try {
        await chore();
      } catch {
        this.#owed.add(chore);
        return;
      }
    }
  }
}
