/** One part ends at `end`, and the following one starts at `next`. */
interface Break {
  end: number;
  next: number;
}

/** Best first. `unitEnd` marks the kinds whose unit is kept whole even at the cost of a short message. */
const KINDS = [
  { pattern: /\r?\n(?=\r?\n)(?<!^#{1,3} .*\r?\n)/gm }, // A paragraph, but a heading stays with its text.
  { pattern: /\r?\n/g, unitEnd: /\r?\n/ },
  { pattern: /(?<=[.!?…]["'”’)*_]{0,3} |[。！？])(?![ \p{M}」』）”。！？])/gu },
  { pattern: /(?<=[ \t])(?![ \t\p{M}])/gu, unitEnd: /\s/ },
];

let graphemes: Intl.Segmenter | undefined;

/**
 * Finds where to break text that overflows `room`, looking no further than two messages ahead. `fullRoom` is what an
 * empty message would offer. With `mayDefer`, the break may come before all of the text.
 */
export function findBreak(text: string, room: number, fullRoom: number, mayDefer: boolean): Break {
  const atStart = { end: 0, next: 0 };
  if (room <= 0) return atStart;
  const window = text.slice(0, room + 4);

  for (const { pattern, unitEnd } of KINDS) {
    let found = mayDefer ? atStart : undefined;
    for (const { 0: gap, index } of window.matchAll(pattern)) {
      if (index <= room) found = { end: index, next: index + gap.length };
    }
    if (!found) continue;
    if (found.end >= room / 2) return found;
    const ahead = text.slice(found.next, found.next + fullRoom + 2);
    const unitLength = unitEnd && (unitEnd.exec(ahead)?.index ?? ahead.length);
    if (unitLength !== undefined && unitLength <= fullRoom) return found;
  }

  graphemes ??= new Intl.Segmenter();
  let end = graphemes.segment(window).containing(room)?.index ?? room;
  // A single grapheme longer than a message has to break, between code points.
  if (end === 0 && !mayDefer) end = room > 1 && window.codePointAt(room - 1)! > 0xffff ? room - 1 : room;
  return { end, next: end };
}
