import { z } from "zod";
import { creditSchema } from "../../agent/tool.ts";
import { placeSchema } from "../visit.ts";
import { watchSchema } from "./watch.ts";
import { ruleSchema } from "./when/rule.ts";

/** Saved before anything is sent, so that whoever finishes it sends the same thing under the same id. */
const firingSchema = z.object({
  since: z.number(),
  /** What to post. A prompt has none unless it was refused. */
  note: z.object({ text: z.string(), credits: z.array(creditSchema).optional() }).optional(),
});

const commonSchema = z.object({
  id: z.string(),
  place: placeSchema,
  createdAt: z.number(),
  /** For a watch, its next check. */
  dueAt: z.number(),
  firing: firingSchema.optional(),
  /** Why its last firings did not happen, and since when. */
  trouble: z.object({ message: z.string(), since: z.number() }).optional(),
});

const timedSchema = commonSchema.extend({
  kind: z.enum(["reminder", "prompt"]),
  text: z.string(),
  /** `words` is the rule as the member put it. */
  repeat: z.object({ rule: ruleSchema, words: z.string() }).optional(),
});

export const scheduleSchema = z.union([
  timedSchema,
  commonSchema.extend({ kind: z.literal("watch"), watch: watchSchema }),
]);

export type Schedule = z.infer<typeof scheduleSchema>;
export type Timed = z.infer<typeof timedSchema>;
export type Firing = z.infer<typeof firingSchema>;
