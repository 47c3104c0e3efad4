import { z } from "zod";
import { type Frame, runStateSchema } from "../agent/state.ts";
import { traceSchema } from "../agent/trace.ts";
import { openCalls } from "../agent/transcript.ts";

const savedRunSchema = traceSchema
  .pick({ id: true, workflow: true, groupId: true, agent: true, startedAt: true, spans: true })
  .extend({ version: z.literal(1), state: runStateSchema });

/** A run as plain JSON, to store as it is and hand to `resume`. It holds the conversation, but not the `context`. */
export type SavedRun = z.infer<typeof savedRunSchema>;

/** Gives a copy, so that the caller's own stays as it was saved. */
export function parseSavedRun(saved: unknown): SavedRun {
  const { data, error } = savedRunSchema.safeParse(saved);
  if (error) throw new TypeError(`That is not a saved run. Pass a paused run's \`state\`.\n${z.prettifyError(error)}`);
  return data;
}

export function snapshot(run: SavedRun): SavedRun {
  return JSON.parse(JSON.stringify(run)) as SavedRun;
}

/** The calls with no result yet, also those of agents used as tools. */
export function openCallIds({ messages, nested }: Frame): string[] {
  return [...openCalls(messages).map(({ id }) => id), ...Object.values(nested).flatMap(openCallIds)];
}
