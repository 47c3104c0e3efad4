const MAX_WAITING = 5000;

interface Lane {
  last: Promise<void>;
  /** When Discord sent each event that waits or runs, oldest first. */
  times: number[];
}

/** Runs a channel's events one after another, so that no look-up can change their order. Channels do not wait for each other. */
export class Lanes {
  readonly #lanes = new Map<string, Lane>();
  readonly #opening: Promise<void>;
  readonly #onError: (error: unknown) => void;

  /** Nothing runs before `opening` resolves. */
  constructor(opening: Promise<void>, onError: (error: unknown) => void) {
    this.#opening = opening;
    this.#onError = onError;
  }

  /** The time of the oldest event that has not been dealt with. */
  get oldest(): number {
    return this.#lanes.values().reduce((oldest, { times }) => Math.min(oldest, ...times), Infinity);
  }

  /** Resolves when the task has ended, and never rejects. */
  async add(channel: string, at: number, task: () => Promise<void>): Promise<void> {
    const lane = this.#lanes.get(channel) ?? { last: this.#opening, times: [] };
    if (lane.times.length >= MAX_WAITING) return this.#onError(new Error(`Too many events wait in ${channel}.`));
    this.#lanes.set(channel, lane);
    lane.times.push(at);
    await (lane.last = lane.last.then(task).catch(this.#onError));
    lane.times.shift();
    if (lane.times.length === 0) this.#lanes.delete(channel);
  }
}
