import { LRUCache } from "lru-cache";

export interface Lifetime {
  /** Past this age an answer is still given, and looked up again in the background. */
  freshMs: number;
  /** Past this age the caller waits for a new one. */
  keptMs: number;
}

/** Remembers what Discord said. A look-up in flight is shared, and a failed one changes nothing. */
export class Lookup<T> {
  readonly #known = new LRUCache<string, { value: T; staleAt: number }>({ max: 20_000 });
  readonly #loading = new Map<string, Promise<T>>();
  readonly #load: (key: string) => Promise<T>;
  readonly #lifetimeOf: (value: T) => Lifetime;

  constructor(load: (key: string) => Promise<T>, lifetimeOf: (value: T) => Lifetime) {
    this.#load = load;
    this.#lifetimeOf = lifetimeOf;
  }

  async get(key: string): Promise<T> {
    const known = this.#known.get(key);
    if (!known) return this.#refresh(key);
    if (Date.now() > known.staleAt) this.#refresh(key).catch(() => {});
    return known.value;
  }

  set(key: string, value: T): T {
    const { freshMs, keptMs } = this.#lifetimeOf(value);
    this.#known.set(key, { value, staleAt: Date.now() + freshMs }, { ttl: keptMs });
    return value;
  }

  #refresh(key: string): Promise<T> {
    const loading =
      this.#loading.get(key) ??
      this.#load(key)
        .then((value) => this.set(key, value))
        .finally(() => this.#loading.delete(key));
    this.#loading.set(key, loading);
    return loading;
  }
}
