/** Cuts a text to at most `limit` characters, `mark` included, and never through a surrogate pair. */
export function clip(text: string, limit: number, mark = "…"): string {
  if (text.length <= limit) return text;
  return text.slice(0, Math.max(0, limit - mark.length)).replace(/[\uD800-\uDBFF]$/, "") + mark;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
