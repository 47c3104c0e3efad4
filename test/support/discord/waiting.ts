export interface WaitOptions {
  /** Milliseconds; 15,000 by default. */
  timeout?: number;
}

/** Wakes waiting tests when something changes. A wait on one subject costs nothing while others change. */
export class Waiting {
  readonly #checks = new Map<object, Set<() => void>>();
  readonly #whatHappened: () => string;

  constructor(whatHappened: () => string) {
    this.#whatHappened = whatHappened;
  }

  changed(subject?: object): void {
    if (subject) this.#checks.get(subject)?.forEach((check) => check());
    this.#checks.get(this)?.forEach((check) => check());
  }

  /** Resolves with the first truthy value of `find`. With no subject, any change prompts a look. */
  until<T>(what: string, find: () => T, options: WaitOptions & { subject?: object } = {}): Promise<Truthy<T>> {
    const { timeout = 15_000, subject = this } = options;
    const timedOut = new Error(); // Made here, so that its stack names the test's line.
    return new Promise((resolve, reject) => {
      const checks = this.#checks.get(subject) ?? new Set();
      const stop = () => {
        clearTimeout(timer);
        clearInterval(poll);
        checks.delete(check);
        if (checks.size === 0) this.#checks.delete(subject);
      };
      const check = () => {
        try {
          const found = find();
          if (!found) return;
          resolve(found as Truthy<T>);
        } catch (error) {
          reject(error);
        }
        stop();
      };
      const timer = setTimeout(() => {
        stop();
        timedOut.message = `Waited ${timeout} ms for ${what}.\n${this.#whatHappened()}`;
        reject(timedOut);
      }, timeout);
      // A free predicate may also read things outside Discord, such as a log or another stand-in.
      const poll = subject === this ? setInterval(check, 50) : undefined;
      this.#checks.set(subject, checks.add(check));
      check();
    });
  }
}

export type Truthy<T> = Exclude<T, false | 0 | "" | null | undefined>;
