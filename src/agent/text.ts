/** Cuts a text to at most `limit` characters, `mark` included, and never through a surrogate pair. */
export function clip(text: string, limit: number, mark = "…"): string {
  if (text.length <= limit) return text;
  return text.slice(0, Math.max(0, limit - mark.length)).replace(/[\uD800-\uDBFF]$/, "") + mark;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A tool's result as text. It never throws, since a model takes an error to mean that the tool did nothing. */
export function toJson(result: unknown): string {
  try {
    return JSON.stringify(result, lossless) ?? "Done.";
  } catch {
    return "Done, but the result cannot be written as JSON.";
  }
}

function lossless(_key: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === "bigint" ? value.toString() : value;
}
