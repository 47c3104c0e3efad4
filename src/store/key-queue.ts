/** Runs the jobs of each key one at a time, in the order of the calls. */
export class KeyQueue {
  readonly #last = new Map<string, Promise<void>>();

  /** A job takes its place in all its keys' queues at once, so two jobs can never wait for each other. */
  async run<T>(keys: readonly string[], job: () => Promise<T>): Promise<T> {
    const earlier = keys.map((key) => this.#last.get(key)).filter((last) => last !== undefined);
    const { promise: done, resolve } = Promise.withResolvers<void>();
    for (const key of keys) this.#last.set(key, done);
    try {
      if (earlier.length > 0) await Promise.all(earlier);
      return await job();
    } finally {
      for (const key of keys) if (this.#last.get(key) === done) this.#last.delete(key);
      resolve();
    }
  }

  async idle(): Promise<void> {
    await Promise.all(this.#last.values());
  }
}
