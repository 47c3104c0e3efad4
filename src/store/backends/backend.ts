import type { KeyvStorageAdapter } from "keyv";
import type { Location } from "../location.ts";
import { StoreError, TABLES } from "../table.ts";

/** The tables, and one more for what the store notes about itself. */
export const NAMESPACES = [...TABLES, "meta"] as const;
export type Namespace = (typeof NAMESPACES)[number];

/** How long a store may take over one call before it counts as down. */
export const DEADLINE_MS = 5000;
/** Records read, written or removed in one step of a long job. */
export const PAGE_SIZE = 32;

/** One connection with a Keyv adapter for each namespace, and the few operations that Keyv lacks. */
export interface Backend {
  adapters: Record<Namespace, KeyvStorageAdapter>;
  /** Puts a deadline on a call to an adapter, unless the connection has its own. */
  limit?<T>(call: Promise<T>): Promise<T>;
  /** Every live key once, with its stored text, in small pages. Those that expire before `horizon()` may be left out. */
  scan(namespace: Namespace, horizon?: () => number): AsyncIterable<[key: string, text: string | undefined][]>;
  /** Changes a record's text and keeps its expiry, unless someone else has changed it since `before` was read. */
  swap(namespace: Namespace, key: string, before: string, after: string): Promise<void>;
  /** Removes expired records, and what deleted ones left behind. */
  tidy(): Promise<void>;
  close(): Promise<void>;
}

export function perNamespace<T>(create: (namespace: Namespace) => T): Record<Namespace, T> {
  return Object.fromEntries(NAMESPACES.map((name) => [name, create(name)])) as Record<Namespace, T>;
}

/** The driver's error is not kept as the cause, since its fields may hold the URL or a record. */
export function storeFailure(location: Location, action: string, error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  return new StoreError(`Could not ${action} the store (${location.label}): ${reason(error)}`);
}

function reason(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError) return reason(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
