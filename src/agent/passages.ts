import type { Message } from "./transcript.ts";

/** Messages up to an answer that a further question follows. Nothing changes them any more. */
export type Passage = readonly Message[];

/** By first message. */
const known = new WeakMap<Message, Passage>();

/**
 * Cuts a transcript into its finished passages and the rest. The same messages give the same passage, so what was
 * worked out for it at one model call can be kept, in a `WeakMap`, for all the later ones.
 */
export function passagesOf(messages: readonly Message[]): { passages: Passage[]; rest: Message[] } {
  const passages: Passage[] = [];
  for (let start = 0; ;) {
    const passage = recall(messages, start) ?? cut(messages, start);
    if (!passage) return { passages, rest: messages.slice(start) };
    passages.push(passage);
    start += passage.length;
  }
}

function recall(messages: readonly Message[], start: number): Passage | undefined {
  const passage = known.get(messages[start]!);
  if (!passage || messages[start + passage.length]?.role !== "user") return undefined;
  return passage.every((message, index) => messages[start + index] === message) ? passage : undefined;
}

function cut(messages: readonly Message[], start: number): Passage | undefined {
  for (let end = start + 1; end < messages.length; end++) {
    const last = messages[end - 1]!;
    if (messages[end]!.role !== "user" || last.role !== "assistant" || !last.text || last.calls?.length) continue;
    const passage = messages.slice(start, end);
    known.set(passage[0]!, passage);
    return passage;
  }
  return undefined;
}
