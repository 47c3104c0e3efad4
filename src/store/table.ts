import type { z } from "zod";

/** Every table of a store. Copying and encrypting a store go through this list. */
export const TABLES = [
  "questions",
  "histories",
  "tails",
  "directory",
  "ledger",
  "traces",
  "usage",
  "facts",
  "settings",
  "schedules",
  "erasures",
  "processes",
  "discord",
  "playground",
] as const;

export type TableName = (typeof TABLES)[number];

export interface TableSpec<T> {
  name: TableName;
  schema: z.ZodType<T>;
  /** `migrations[0]` turns a record of format version 1 into version 2, and so on. With none, the version is 1. */
  migrations?: readonly ((older: unknown) => unknown)[];
  /** How long a record lasts after its last write. Without it, records last until deleted. */
  ttlMs?: number;
  /** Keeps records, and their absence, in memory up to about this size. Only for keys that this process alone writes. */
  cacheBytes?: number;
}

/**
 * Typed records under string keys. Every method throws a `StoreError` when the store fails or a record cannot be
 * read, so `undefined` always means that there is no such record. Writes to one key land in the order of the calls.
 * A key has 1 to 512 characters, and a value is plain JSON that fits the schema.
 * Treat what you get as read-only: it may be shared with the cache.
 */
export interface Table<T> {
  get(key: string): Promise<T | undefined>;
  getMany(keys: readonly string[]): Promise<(T | undefined)[]>;
  set(key: string, value: T): Promise<void>;
  setMany(entries: readonly (readonly [key: string, value: T])[]): Promise<void>;
  delete(key: string): Promise<void>;
  /**
   * Reads, changes and writes a record, with no other write of this process to that key in between.
   * Returning `undefined` deletes it, and returning the same object writes nothing.
   */
  update<Next extends T | undefined>(
    key: string,
    change: (current: T | undefined) => Next | Promise<Next>,
  ): Promise<Next>;
  /**
   * Every record, in no set order. It yields to other work, and records may be written or deleted meanwhile.
   * A record that cannot be read goes to `onUnreadable` and is skipped; without that, it throws.
   * Where records have always had a `ttlMs`, those last written before `since()` may be left out. A backend that can
   * begins with the newest, and asks again as it goes.
   */
  entries(
    onUnreadable?: (key: string, error: StoreError) => void,
    since?: () => number,
  ): AsyncIterable<[key: string, value: T]>;
}

export interface Store {
  table<T>(spec: TableSpec<T>): Table<T>;
  /** Throws a `StoreError` unless the store takes a write and gives it back. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** `message` names the cause and holds neither a secret nor a record's content. */
export class StoreError extends Error {
  override readonly name = "StoreError";
}

/** For `entries`, where one damaged record must not hold up the work on all the others. */
export function skipUnreadable(): void {}
