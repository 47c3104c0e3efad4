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

/** Compiled at a table's first use, since every answer parses its channel's whole history. */
function parse<T>({ schema }: TableSpec<T>, data: unknown): z.ZodSafeParseResult<T> {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  return (compiled.get(schema) as z.ZodType<T>).safeParse(data);
}

function currentVersion(spec: TableSpec<unknown>): number {
  return (spec.migrations?.length ?? 0) + 1;
}

/** Also returns the value as a later read will give it. What could not be read back is never written. */
export function toRecord<T>(spec: TableSpec<T>, key: string, value: T): { record: StoredRecord; value: T } {
  const refuse = (reason: string): StoreError =>
    new StoreError(`The record ${JSON.stringify(key)} in "${spec.name}" cannot be written: ${reason}.`);
  const parsed = parse(spec, value);
  if (!parsed.success) throw refuse(misfit(parsed.error));
  const json = attempt(() => JSON.stringify(parsed.data));
  if (json === undefined) throw refuse("it is not plain JSON");
  const expires = spec.ttlMs ? Math.ceil(Date.now() + spec.ttlMs) : undefined;
  return { record: { value: { version: currentVersion(spec), json }, expires }, value: parsed.data };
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
  const parsed = parse(spec, data);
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
