import { LRUCache } from "lru-cache";
import type { StoredRecord } from "./record.ts";

/** About what an entry costs beside its key and content. */
const ENTRY_BYTES = 128;

/** A value with the record that holds it; neither, when there is no such record. */
export interface Known<T> {
  value?: T;
  record?: StoredRecord;
}

/** What the store is known to hold. It learns of a write only once the store has taken it. */
export class RecordCache<T> {
  readonly #entries: LRUCache<string, { value: T | undefined; expires: number }>;
  /** The latest read in flight of each key. A write removes it, so that a slow read cannot bring back the past. */
  readonly #reads = new Map<string, Promise<unknown>>();

  constructor(maxBytes: number) {
    this.#entries = new LRUCache({ maxSize: Math.ceil(maxBytes) });
  }

  get(key: string): { value: T | undefined } | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expires <= Date.now() ? undefined : entry;
  }

  async fill(keys: readonly string[], read: Promise<Known<T>[]>): Promise<Known<T>[]> {
    for (const key of keys) this.#reads.set(key, read);
    const stillLatest = (key: string): boolean => this.#reads.get(key) === read && this.#reads.delete(key);
    try {
      const found = await read;
      for (const [index, key] of keys.entries()) if (stillLatest(key)) this.set(key, found[index]!);
      return found;
    } catch (error) {
      keys.forEach(stillLatest);
      throw error;
    }
  }

  set(key: string, { value, record }: Known<T>): void {
    const size = ENTRY_BYTES + key.length + (record?.value.json.length ?? 0);
    this.#entries.set(key, { value, expires: record?.expires ?? Infinity }, { size });
  }

  forget(key: string): void {
    this.#reads.delete(key);
    this.#entries.delete(key);
  }
}
