import { findBreak } from "./breaks.ts";

/** Prose, or a code block: `head + body + tail` as written, with what reopens and closes it at a break. */
interface Segment {
  head: string;
  body: string;
  tail: string;
  reopen: string;
  close: string;
}

/**
 * Splits text into messages of at most `limit` UTF-16 units, at the most natural breaks. A code block stays whole if it
 * fits a message; otherwise each part closes it and the next reopens it. Only whitespace at a break is dropped.
 */
export function splitMessage(text: string, limit = 2000): string[] {
  if (!Number.isInteger(limit) || limit < 2) throw new RangeError(`A message limit must be 2 or more, not ${limit}`);
  if (text.length <= limit) return text.trim() ? [text] : [];

  const parts: string[] = [];
  let current = "";
  const flush = (): void => {
    if (current.trim()) parts.push(current.trimEnd());
    current = "";
  };

  for (const { head, body, tail, reopen, close } of segments(text, limit)) {
    const size = head.length + body.length + tail.length;
    if (close && size <= limit && current.length + size > limit) flush();
    let [open, rest] = [head, close || current ? body : dropBlankLines(body)];
    while (rest && current.length + open.length + rest.length + tail.length > limit) {
      const room = limit - current.length - open.length - close.length;
      const { end, next } = findBreak(rest, room, limit - reopen.length - close.length, current !== "");
      const piece = rest.slice(0, end);
      if (piece.trim()) {
        current += open + piece + close;
        open = reopen;
      }
      flush();
      rest = close ? rest.slice(next) : dropBlankLines(rest.slice(end));
    }
    if (rest.trim() || !close || size <= limit) current += open + rest + tail;
  }
  flush();
  return parts;
}

/** Keeps the indentation of the first line that has text. */
function dropBlankLines(text: string): string {
  const blank = text.length - text.trimStart().length;
  const lineStart = text.slice(0, blank).lastIndexOf("\n") + 1;
  return text.slice(lineStart || blank);
}

/** As in Discord, a fence need not have a line to itself, and tildes make none. */
function* segments(text: string, limit: number): Generator<Segment> {
  const prose = (body: string): Segment => ({ head: "", body, tail: "", reopen: "", close: "" });
  const fences = text.matchAll(/`{3,}/g);
  let done = 0;
  for (const { 0: fence, index: start } of fences) {
    let closing = fences.next().value;
    while (closing && closing[0].length < fence.length) closing = fences.next().value;
    // A block that never ends was cut off, if it starts a line; within a line it is only talk of backticks.
    if (!closing && text.slice(text.lastIndexOf("\n", start) + 1, start).trim()) break;

    const inside = text.slice(start + fence.length, closing?.index);
    const language = inside.includes("\n") ? (/^[\w+#.-]{1,32}(?=\s)/.exec(inside)?.[0] ?? "") : "";
    const [reopen, close] = [`${fence}${language}\n`, `\n${fence}`];
    if (reopen.length + close.length > limit / 2) continue;

    const firstLine = /^(?:[\w+#.-]{1,32})?\r?\n/.exec(inside)?.[0] ?? "";
    const code = inside.slice(firstLine.length);
    const ending = closing && code.endsWith("\n") ? "\n" : "";
    yield prose(text.slice(done, start));
    yield {
      head: fence + firstLine,
      body: closing ? code.slice(0, code.length - ending.length) : code.trimEnd(),
      tail: closing ? ending + fence : close,
      reopen,
      close,
    };
    done = closing ? closing.index + fence.length : text.length;
  }
  yield prose(text.slice(done));
}
