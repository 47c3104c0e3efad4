import type { Credit } from "../../agent/tool.ts";
import type { Question } from "../surface.ts";
import type { Place, Visit } from "../visit.ts";

/** A message that answers nobody: a reminder, a weather alert, or word of a schedule that could not run. */
export interface Note {
  id: string;
  place: Place;
  /** Markdown, without the ping. It holds members' text, so no mention in it may notify anybody. */
  text: string;
  /** The one member whom it mentions and notifies. */
  ping: string;
  credits?: Credit[];
  /** No copy of it was sent before this time. */
  since: number;
  /** An earlier try, perhaps by a process that has since died, may have sent it. */
  maybeSent: boolean;
}

/** How schedules reach people who are not asking anything just now. */
export interface Courier {
  /** A member's rights now. Undefined if they or the place are gone, or they can no longer see it. Throws on an outage. */
  visitOf(memberId: string, place: Place): Promise<Visit | undefined>;
  /** Posts a note exactly once by its id. Throws when a later try may work, and resolves when none ever can. */
  post(note: Note): Promise<void>;
  /** A question whose reply is a plain message in the visit's place, under the `lead` line. */
  question(prompt: { id: string; visit: Visit; text: string; agent?: string; lead: string }): Question;
}
