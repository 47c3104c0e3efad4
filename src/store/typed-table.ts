import { channel } from "node:diagnostics_channel";
import { type Known, RecordCache } from "./cache.ts";
import type { Connection } from "./connection.ts";
import { KeyQueue } from "./key-queue.ts";
import { fromRecord, type StoredRecord, toRecord, unreadable } from "./record.ts";
import { StoreError, type Table, type TableSpec } from "./table.ts";

const MAX_KEY_LENGTH = 512;

/** Lets a crash test stop the process on either side of each write. */
const writes = channel("errand:store:write");

/** What all the handles on one table share, so that none misses another's write. */
export class TableState {
  readonly queue = new KeyQueue();
  readonly caches: { forget(key: string): void }[] = [];
}

export class TypedTable<T> implements Table<T> {
  readonly #connection: Connection;
  readonly #spec: TableSpec<T>;
  readonly #state: TableState;
  readonly #cache: RecordCache<T> | undefined;

  constructor(connection: Connection, spec: TableSpec<T>, state: TableState) {
    this.#connection = connection;
    this.#spec = spec;
    this.#state = state;
    if (spec.cacheBytes) state.caches.push((this.#cache = new RecordCache(spec.cacheBytes)));
  }

  async get(key: string): Promise<T | undefined> {
    return (this.#cache?.get(key) ?? (await this.#read([key]))[0])?.value;
  }

  async getMany(keys: readonly string[]): Promise<(T | undefined)[]> {
    const cached = keys.map((key) => this.#cache?.get(key));
    const missing = keys.filter((_, index) => !cached[index]);
    const read = (missing.length > 0 ? await this.#read(missing) : []).values();
    return cached.map((entry) => (entry ?? read.next().value)?.value);
  }

  set(key: string, value: T): Promise<void> {
    return this.setMany([[key, value]]);
  }

  async setMany(entries: readonly (readonly [key: string, value: T])[]): Promise<void> {
    if (entries.length === 0) return;
    const changes = new Map(entries.map(([key, value]) => [key, toRecord(this.#spec, key, value)]));
    await this.#state.queue.run([...changes.keys()], () => this.#write(changes));
  }

  delete(key: string): Promise<void> {
    return this.#state.queue.run([key], () => this.#remove(key));
  }

  update<Next extends T | undefined>(
    key: string,
    change: (current: T | undefined) => Next | Promise<Next>,
  ): Promise<Next> {
    return this.#state.queue.run([key], async () => {
      const current = await this.get(key);
      const next = await change(current);
      if (next === current) return next;
      if (next === undefined) await this.#remove(key);
      else await this.#write(new Map([[key, toRecord(this.#spec, key, next as T)]]));
      return next;
    });
  }

  async *entries(
    onUnreadable?: (key: string, error: StoreError) => void,
    since?: () => number,
  ): AsyncGenerator<[key: string, value: T]> {
    const { name, ttlMs } = this.#spec;
    const horizon = since && ttlMs ? (): number => since() + ttlMs : undefined;
    for await (const [key, record] of this.#connection.records(name, horizon)) {
      let value: T;
      try {
        if (record instanceof StoreError) throw record;
        value = fromRecord(this.#spec, key, record);
      } catch (error) {
        if (!onUnreadable || !(error instanceof StoreError)) throw error;
        onUnreadable(key, error);
        continue;
      }
      yield [key, value];
    }
  }

  #read(keys: string[]): Promise<Known<T>[]> {
    keys.forEach(checkKey);
    const read = this.#connection.read(this.#spec.name, keys).then((records) =>
      keys.map((key, index): Known<T> => {
        const record = records[index];
        if (record instanceof StoreError) throw unreadable(this.#spec.name, key, record.message);
        return record ? { record, value: fromRecord(this.#spec, key, record) } : {};
      }),
    );
    return this.#cache?.fill(keys, read) ?? read;
  }

  #write(changes: Map<string, { record: StoredRecord; value: T }>): Promise<void> {
    const records = Array.from(changes, ([key, { record }]) => ({ key, value: record }));
    return this.#commit(changes, () => this.#connection.write(this.#spec.name, records));
  }

  #remove(key: string): Promise<void> {
    return this.#commit(new Map([[key, {}]]), () => this.#connection.delete(this.#spec.name, key));
  }

  async #commit(changes: Map<string, Known<T>>, write: () => Promise<void>): Promise<void> {
    const keys = [...changes.keys()];
    keys.forEach(checkKey);
    this.#announce(keys, "before");
    try {
      await write();
    } finally {
      // Also after a failure: a write whose reply was lost may have landed.
      for (const cache of this.#state.caches) for (const key of keys) cache.forget(key);
    }
    for (const [key, known] of changes) this.#cache?.set(key, known);
    this.#announce(keys, "after");
  }

  #announce(keys: string[], phase: "before" | "after"): void {
    if (writes.hasSubscribers) for (const key of keys) writes.publish({ table: this.#spec.name, key, phase });
  }
}

/** Refuses the keys that some backend would drop, cut short or confuse with another. */
function checkKey(key: string): void {
  if (key.length === 0 || key.length > MAX_KEY_LENGTH || key.includes("\0") || !key.isWellFormed()) {
    throw new StoreError(`A record's key must be 1 to ${MAX_KEY_LENGTH} characters of valid text, without NUL.`);
  }
}
