import { z } from "zod";
import { lazy } from "../agent/lazy.ts";
import type { Question } from "../conversation/surface.ts";

export const SURFACE = "discord";

const fileSchema = z.object({
  id: z.string(),
  name: z.string(),
  url: z.string(),
  size: z.number(),
  mediaType: z.string().optional(),
});

/** A message, reduced to what the model may read of it. */
const postSchema = z.object({
  id: z.string(),
  author: z.object({ id: z.string(), name: z.string() }),
  text: z.string(),
  files: z.array(fileSchema),
  /** Discord held its content back, for want of the Message Content intent. */
  isWithheld: z.boolean().optional(),
});

const routeSchema = z.object({
  /** Where the reply goes. Without it: the asker's DM. */
  channel: z.string().optional(),
  /** The message that the reply is a reply to. */
  replyTo: z.string().optional(),
  /** A line above the reply. */
  lead: z.string().optional(),
  /** A schedule asked, and nobody is waiting. */
  isUnattended: z.boolean().optional(),
  /** The interaction whose response the reply becomes. */
  hook: z.object({ id: z.string(), token: z.string() }).optional(),
  /** The interaction can no longer be answered, so the reply goes to its channel. */
  isHookLost: z.boolean().optional(),
  /** The bot's message that the reply replaces: a progress message, or an earlier round's reply. */
  slot: z.string().optional(),
  /** The round whose reply ends in `slot`, and waits there for a press. */
  shownRound: z.number().optional(),
  /** The round that a button began, and when. */
  resumed: z.object({ round: z.number(), at: z.number() }).optional(),
  /** A progress message was sent, and whether it arrived is not known. */
  hasStrayProgress: z.boolean().optional(),
  /** How far it got with follow-ups that cannot be looked for. */
  followUps: z.enum(["begun", "sent"]).optional(),
  /** What came with the question, and the channel that its message is in. */
  brought: z
    .object({
      channel: z.string().optional(),
      own: postSchema.optional(),
      pointedAt: z.array(z.object({ label: z.string(), post: postSchema })),
      notices: z.array(z.string()),
      /** A mention with nothing in it. */
      isBare: z.boolean().optional(),
    })
    .optional(),
});

export type AttachedFile = z.infer<typeof fileSchema>;
export type Post = z.infer<typeof postSchema>;
/** The Discord layer's notes on a question, which are saved with it. */
export type Route = z.infer<typeof routeSchema>;
export type Brought = NonNullable<Route["brought"]>;

const compiledSchema = lazy(() => z.compile(routeSchema));

export function routeOf({ route }: Pick<Question, "route">): Route {
  return compiledSchema().parse(route);
}
