import { z } from "zod";
import type { RunEvent } from "../agent/events.ts";
import { approvalSchema } from "../agent/state.ts";
import { attachmentSchema, creditSchema } from "../agent/tool.ts";
import type { Picture } from "../agent/transcript.ts";
import { type Place, visitSchema } from "./visit.ts";

export const questionSchema = z.object({
  /** Unique, and the same if the question arrives twice. A mention's is its message's id. Also the id of its trace. */
  id: z.string(),
  askedAt: z.number(),
  visit: visitSchema,
  text: z.string(),
  /** Overrides the channel's agent. */
  agent: z.string().optional(),
  /** Seen by the asker alone, and kept out of the channel's history. */
  private: z.boolean().optional(),
  /** A schedule asks, and nobody is waiting. */
  scheduled: z.boolean().optional(),
  /** The name of the surface that it came through. */
  surface: z.string(),
  /** How it came, such as "Discord mention". Its trace is grouped under this name. */
  workflow: z.string(),
  /** The surface's own notes on where the reply goes, as JSON. They reach no log, trace, prompt or export. */
  route: z.unknown(),
});

export type Question = z.infer<typeof questionSchema>;

export const replySchema = z.object({
  kind: z.enum(["answer", "approval", "failure", "stopped"]),
  /** Counts a question's replies from 0: an approval request or a failure can be followed by another. */
  round: z.number(),
  /** Markdown, never empty. An answer that is raw JSON comes in a code block. */
  text: z.string(),
  /** Sentences to show beside the text. */
  notices: z.array(z.string()),
  agent: z.string(),
  toolsUsed: z.array(z.string()),
  credits: z.array(creditSchema),
  attachments: z.array(attachmentSchema),
  /** What an approval request asks leave for. One decision covers them all. */
  approvals: z.array(approvalSchema),
  /** Until when an approval request can be decided, or a failure retried. A failure without it cannot be retried. */
  openUntil: z.number().optional(),
  /** When the limit lifts, if a budget ended the run. */
  liftsAt: z.number().optional(),
});

export type Reply = z.infer<typeof replySchema>;

/** A message or a file that a question points at, or that came before it. */
export interface Quote {
  /** What it is to the question: "replied to", "earlier", "file notes.txt". */
  label: string;
  text: string;
  pictures?: Picture[];
  /** The message that it is from, unless that is the question itself. Deleting it removes the exchange. */
  source?: { id: string; at: number; author: { id: string; name: string } };
  /** The asker pointed at it, so it is read even when the history has it already or `/reset` came after it. */
  pointedAt?: boolean;
}

export interface Gathered {
  /** Oldest first. */
  quotes: Quote[];
  /** What could not be read, for the asker. */
  notices: string[];
}

/** An open question, as its surface sees it. */
export interface Ticket {
  readonly question: Question;
  /** An earlier try, perhaps by a process that has since died, may have sent some or all of this round's reply. */
  readonly maybeSent: boolean;
  /** Changes the question's route, durably. */
  reroute(route: unknown): Promise<void>;
}

export interface Watcher {
  /** The first event comes when the question's turn does. */
  event(event: RunEvent): void;
  /** Called once, and awaited before the reply is delivered. */
  end(): void | Promise<void>;
}

/** A way in and out: Discord, the playground or the terminal. */
export interface Surface {
  readonly name: string;
  /** Emit `text` events as an answer forms. */
  readonly streams?: boolean;
  /** Whether a saved question from this place is this process's to finish. */
  owns(place: Place): boolean;
  /**
   * Reads what the question points at, once it is admitted and its turn has come. Messages from before `since` are
   * wanted only if pointed at. `knows` tells whether the history holds a message.
   */
  gather?(
    question: Question,
    options: { since: number; knows: (messageId: string) => boolean; signal: AbortSignal },
  ): Promise<Gathered>;
  /** Called when a question is admitted, and whenever work on it resumes. */
  watch?(ticket: Ticket): Watcher;
  /**
   * Shows a reply exactly once, and gives the ids of its messages, or none if it can never be shown.
   * Throw when a later try may work: it is called again, with `maybeSent`.
   */
  deliver(ticket: Ticket, reply: Reply): Promise<string[]>;
  /** The question was deleted: take down any progress message or approval request. */
  retract?(ticket: Ticket): Promise<void>;
}
