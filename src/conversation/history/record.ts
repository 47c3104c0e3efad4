import { z } from "zod";
import { messageSchema } from "../../agent/transcript.ts";
import { immutable } from "../../store/immutable.ts";

/** What a run drew on. It holds ids alone, and says what must go when a message is deleted or a member erased. */
const entryFields = z.object({
  /** The question's id, which is also its trace's. */
  id: z.string(),
  /** When it was admitted, and when recorded. */
  startedAt: z.number(),
  at: z.number(),
  /** The asker, then the authors of what was quoted. */
  members: z.array(z.string()),
  /** Message ids: the question's, those quoted, and the answer's. */
  sources: z.array(z.string()),
  /** It went into the history, and so perhaps into the summary. */
  remembered: z.boolean(),
});

export const entrySchema = immutable(entryFields);

/** A question with all that followed it. History is only ever cut between exchanges, so calls keep their results. */
const exchangeSchema = entryFields.extend({
  messages: z.array(messageSchema),
  tokens: z.number(),
  /** The result of a command that used no model. */
  isNote: z.boolean().optional(),
});

const summarySchema = z.object({
  text: z.string(),
  /** The times of the oldest and the newest exchange that it covers. */
  from: z.number(),
  to: z.number(),
  members: z.array(z.string()),
});

/** All that is kept of a channel. */
export const historySchema = z.object({
  summary: immutable(summarySchema).optional(),
  exchanges: z.array(immutable(exchangeSchema)),
  clearedAt: z.number(),
  /** The newest ledger entries. Older ones are in numbered pages, of which there are `pages`. */
  entries: z.array(entrySchema),
  pages: z.number(),
});

export type Entry = z.infer<typeof entrySchema>;
export type Exchange = z.infer<typeof exchangeSchema>;
export type Summary = z.infer<typeof summarySchema>;
export type History = z.infer<typeof historySchema>;

/** A record lists about this many members at most, so that an answer costs the same however many use a channel. */
export const MAX_MEMBERS = 200;

/** What the next summary builds on. It starts afresh when this one has too many members to keep track of. */
export function carriedOver(summary: Summary | undefined): Summary | undefined {
  return summary && summary.members.length < MAX_MEMBERS ? summary : undefined;
}

export const NO_HISTORY: History = { exchanges: [], clearedAt: 0, entries: [], pages: 0 };
