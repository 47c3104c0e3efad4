import { clip } from "../../agent/text.ts";
import type { Message } from "../../agent/transcript.ts";
import { estimateMessages } from "../../agent/usage.ts";
import type { Exchange } from "./record.ts";
import { newest, RECENT_SHARE } from "./window.ts";

const MAX_NOTES_IN_A_ROW = 10;
const SHORTEST_TEXT = 200;
/** Most servers do not bill the reasoning of earlier turns, but it takes room in the record. */
const REASONING_BYTES_PER_TOKEN = 16;

export function weightOf(messages: readonly Message[]): number {
  const reasoning = messages.flatMap((message) => (message.role === "assistant" && message.opaque) || []);
  const bytes = reasoning.length > 0 ? JSON.stringify(reasoning).length : 0;
  return estimateMessages(messages) + Math.ceil(bytes / REASONING_BYTES_PER_TOKEN);
}

/**
 * An exchange as a history of `limit` tokens keeps it, so that one member's files cannot push the others out of the
 * window. The longest texts are cut first. If that is not enough, only the question and the answer stay.
 */
export function fitExchange(messages: readonly Message[], limit: number): Message[] {
  const room = limit * RECENT_SHARE;
  let fitted = [...messages];
  for (let longest = 4 * room; weightOf(fitted) > room && longest >= SHORTEST_TEXT; longest *= 0.8)
    fitted = messages.map((message) => ({ ...message, text: withoutMiddle(message.text, Math.floor(longest)) }));
  if (weightOf(fitted) <= room) return fitted;

  const ends: Message[] = [
    { role: "user", text: messages[0]?.text ?? "" },
    { role: "assistant", text: messages.at(-1)?.text ?? "" },
  ];
  return weightOf(ends) < weightOf(messages) ? fitExchange(ends, limit) : fitted;
}

/** A question comes after what it quotes, so the end is kept too. */
export function withoutMiddle(text: string, longest: number): string {
  if (text.length <= longest) return text;
  const tail = Math.floor(longest / 3);
  return clip(text, longest - tail, "\n[Cut here for length.]\n") + text.slice(-tail).toWellFormed();
}

/** Bounds what summaries do not: a run of commands, which nobody pays to summarise. */
export function fitHistory(exchanges: readonly Exchange[], limit: number): Exchange[] {
  const firstNote = exchanges.findLastIndex(({ isNote }) => !isNote) + 1;
  const notes = exchanges.slice(firstNote).slice(-MAX_NOTES_IN_A_ROW);
  return [...exchanges.slice(0, firstNote), ...notes.slice(-Math.max(1, newest(notes, limit / 4).length))];
}
