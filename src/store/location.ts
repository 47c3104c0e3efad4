import { resolve } from "node:path";
import { StoreError } from "./table.ts";

export const IN_MEMORY = ":memory:";

/** Where a store is. `label` names it in messages, without credentials. */
export type Location =
  | { kind: "sqlite"; label: string; path: string }
  | { kind: "redis" | "postgres"; label: string; url: string };

export const URL_FORMS =
  "write it as sqlite:./data/errand.sqlite, redis://host:6379 or postgres://user:password@host/database, " +
  "with any special characters in the password percent-encoded";

export function parseLocation(text: string): Location | undefined {
  const file = /^sqlite:(?:\/\/)?(.*)$/i.exec(text)?.[1];
  if (file !== undefined) {
    if (file === "") return undefined;
    const path = file === IN_MEMORY ? file : resolve(file);
    return { kind: "sqlite", label: `SQLite at ${path}`, path };
  }
  const url = URL.parse(text);
  // An unescaped "/", "?" or "#" in a password would turn the rest of it into the host or the path.
  if (!url || `${url.pathname}${url.hash}`.includes("@") || (!url.pathname && url.search.includes("@"))) {
    return undefined;
  }
  const place = `${url.host}${url.pathname}`;
  if (/^rediss?:\/\/[^/]/.test(url.href)) return { kind: "redis", label: `Redis at ${place}`, url: url.href };
  if (/^postgres(ql)?:\/\//.test(url.href)) return { kind: "postgres", label: `PostgreSQL at ${place}`, url: url.href };
  return undefined;
}

export function locate(url: string): Location {
  const location = parseLocation(url);
  if (!location) throw new StoreError(`The store's URL is not valid: ${URL_FORMS}.`);
  return location;
}
