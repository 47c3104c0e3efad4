import type { KeyvSerializationAdapter } from "keyv";
import { z } from "zod";
import { StoreError, type TableSpec } from "./table.ts";

/** A record as Keyv holds it. Its content stays JSON text, so that copying a store needs no schema. */
export interface StoredRecord {
  value: { version: number; json: string };
  expires?: number | undefined;
}

/** Writes `version:expiry:json`. Keyv's own serializer walks each value in JavaScript, to support types we lack. */
export const serialization: KeyvSerializationAdapter = {
  stringify(record) {
    const { value, expires } = record as StoredRecord;
    return `${value.version}:${expires ?? ""}:${value.json}`;
  },
  parse<T>(text: string): T {
    const [header, version, expires] = /^([1-9]\d*):(\d*):/.exec(text) ?? [];
    if (!header) throw new StoreError("it is damaged");
    const value = { version: Number(version), json: text.slice(header.length) };
    return { value, expires: expires ? Number(expires) : undefined } satisfies StoredRecord as T;
  },
};

export function unreadable(table: string, key: string, reason: string): StoreError {
  return new StoreError(`The record ${JSON.stringify(key)} in "${table}" cannot be read: ${reason}.`);
}

const compiled = new WeakMap<z.ZodType, z.ZodType>();

/** Compiled at a table's first use, since every answer writes several records. */
function schemaOf<T>({ schema }: TableSpec<T>): z.ZodType<T> {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  return compiled.get(schema) as z.ZodType<T>;
}

function currentVersion(spec: TableSpec<unknown>): number {
  return (spec.migrations?.length ?? 0) + 1;
}

/** What could not be read back is never written. For a cache, it also returns a copy, as a later read will give it. */
export function toRecord<T>(spec: TableSpec<T>, key: string, value: T): { record: StoredRecord; value: T } {
  const refuse = (reason: string): StoreError =>
    new StoreError(`The record ${JSON.stringify(key)} in "${spec.name}" cannot be written: ${reason}.`);
  const schema = schemaOf(spec);
  const parsed =
    !spec.cacheBytes && z.validate(schema, value) ? { data: value, error: undefined } : schema.safeParse(value);
  if (parsed.error) throw refuse(misfit(parsed.error));
  const json = attempt(() => JSON.stringify(parsed.data));
  if (json === undefined) throw refuse("it is not plain JSON");
  const expires = spec.ttlMs ? Math.ceil(Date.now() + spec.ttlMs) : undefined;
  return { record: { value: { version: currentVersion(spec), json }, expires }, value: parsed.data as T };
}

export function fromRecord<T>(spec: TableSpec<T>, key: string, { value: { version, json } }: StoredRecord): T {
  if (version > currentVersion(spec)) {
    const formats = `format ${version}, and this one reads up to ${currentVersion(spec)}`;
    throw unreadable(spec.name, key, `a newer version of Errand wrote it (${formats}); upgrade Errand`);
  }
  let data = attempt((): unknown => JSON.parse(json));
  if (data === undefined) throw unreadable(spec.name, key, "it is damaged");
  for (const migrate of spec.migrations?.slice(version - 1) ?? []) {
    data = attempt(() => migrate(data));
    if (data === undefined) throw unreadable(spec.name, key, `its migration from format ${version} failed`);
  }
  const parsed = schemaOf(spec).safeParse(data);
  if (!parsed.success) throw unreadable(spec.name, key, misfit(parsed.error));
  return parsed.data;
}

/** Drops the error, whose message may quote the record. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function misfit({ issues: [issue] }: z.ZodError): string {
  return `it does not fit its schema (${issue?.code} at ${issue?.path.join(".") || "the top"})`;
}
