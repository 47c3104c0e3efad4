import { remembered } from "../../agent/remembered.ts";
import type { Message } from "../../agent/transcript.ts";
import { estimateMessages } from "../../agent/usage.ts";
import type { Exchange, History, Summary } from "./record.ts";

const RECENT_EXCHANGES = 10;
/** The most of a history that stays word for word when the rest is summarised. */
export const RECENT_SHARE = 0.6;

export function tokensIn(exchanges: readonly Exchange[]): number {
  return exchanges.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** The newest exchanges that fit in `tokens` together. */
export function newest(exchanges: readonly Exchange[], tokens: number): Exchange[] {
  let left = tokens;
  return exchanges.slice(exchanges.findLastIndex((exchange) => (left -= exchange.tokens) < 0) + 1);
}

/** A summary is made of members' words, so it gets no more authority than they have. */
const asMessage = remembered(({ text }: Summary): Message => ({
  role: "user",
  text: `[Summary of earlier messages]\n${text}`,
}));

/** What the model reads of a history, within `tokens`: the summary if it fits, then the newest whole exchanges. */
export function windowOf({ summary, exchanges }: Pick<History, "summary" | "exchanges">, tokens: number): Message[] {
  const lead = summary ? [asMessage(summary)] : [];
  const left = tokens - estimateMessages(lead);
  return left < 0 ? [] : lead.concat(...newest(exchanges, left).map(({ messages }) => messages));
}

/**
 * The oldest exchanges, which the next summary should take in, if one is due. Each summary costs the server's prompt
 * cache, and each exchange that is kept costs every later question. The sum is least when a summary comes at about half
 * the usual limit, so one is due from there on, once it can take in as many exchanges as it leaves.
 */
export function dueForSummary(exchanges: readonly Exchange[], limit: number): Exchange[] {
  if (tokensIn(exchanges) <= (exchanges.length < 2 * RECENT_EXCHANGES ? limit : limit / 2)) return [];
  const kept = Math.max(
    1,
    newest(exchanges, limit / 5).length,
    Math.min(RECENT_EXCHANGES, newest(exchanges, limit * RECENT_SHARE).length),
  );
  const older = exchanges.slice(0, -kept);
  // After failed summaries there may be more than one request can hold.
  const fitting = newest(older.toReversed(), limit).length;
  return older.slice(0, Math.max(1, fitting));
}
