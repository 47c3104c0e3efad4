import { z } from "zod";

const askerSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** Role ids, @everyone's included. In a DM: their roles in the served servers that they are in. */
  roles: z.array(z.string()),
  /** Owns the application, or is on its team. */
  owner: z.boolean(),
  /** Has Administrator here. */
  admin: z.boolean(),
  /** Has Manage Server here. */
  manager: z.boolean(),
  /** Has Manage Messages here. */
  moderator: z.boolean(),
});

export const placeSchema = z.object({
  /**
   * `personal` is anywhere that the bot comes only through a member's own install. Its `channel` is then made of the
   * channel's and the member's ids, and it has no `server`. `local` is the playground or the terminal.
   */
  kind: z.enum(["channel", "thread", "dm", "personal", "local"]),
  /** The key of the history. */
  channel: z.string(),
  server: z.string().optional(),
  /** A thread's channel. */
  parent: z.string().optional(),
  category: z.string().optional(),
  /** The member whose thread it is. */
  starter: z.string().optional(),
});

/** Who comes in and where: all that the gate needs, whichever way they came. */
export const visitSchema = z.object({
  asker: askerSchema,
  place: placeSchema,
  /** In a server: the bot's owner is a member. In a DM: the asker is a member of a server that the bot serves. */
  hosted: z.boolean(),
  /** False when the asker may not read the channel's earlier messages. The model then gets none of them either. */
  seesHistory: z.boolean(),
});

export type Asker = z.infer<typeof askerSchema>;
export type Place = z.infer<typeof placeSchema>;
export type Visit = z.infer<typeof visitSchema>;

declare module "../agent/context.ts" {
  interface RunContext {
    /** Where the bot was asked. */
    place?: Place;
    /** Only the asker sees the answer. */
    isPrivate?: boolean;
    /** A schedule asks, with nobody there to answer a question back. */
    isScheduled?: boolean;
  }
}

/** The owner at their own machine. */
export function localVisit(channel: string): Visit {
  return {
    asker: { id: "local", name: "Owner", roles: [], owner: true, admin: true, manager: true, moderator: true },
    place: { kind: "local", channel },
    hosted: true,
    seesHistory: true,
  };
}
