import { z } from "zod";
import { attachmentSchema, creditSchema } from "./tool.ts";
import { type Message, messageSchema } from "./transcript.ts";
import { NO_USAGE, usageSchema } from "./usage.ts";

const stepsSchema = z.object({
  /** The input and all that followed it. Earlier history is not part of the state. */
  messages: z.array(messageSchema),
  /** Where the input ends in `messages`. */
  start: z.number(),
  turns: z.number(),
  /** The handoff tools taken, each with the length of `messages` at that time. */
  handoffs: z.array(z.object({ tool: z.string(), at: z.number() })),
  finish: z.enum(["stop", "length", "refusal"]),
  /** Where the request to mend an invalid structured answer stands in `messages`. There is one at most. */
  mendedAt: z.number().optional(),
});

/** One agent's thread of work: the run's own, or by call id that of an agent used as a tool. */
export type Frame = z.infer<typeof stepsSchema> & { nested: Record<string, Frame> };

// The recursion is hidden from zod, which cannot compile a schema with a cycle in it.
const frameSchema: z.ZodType<Frame> = stepsSchema.extend({
  nested: z.record(
    z.string(),
    z.custom<Frame>((frame) => frameSchema.safeParse(frame).success),
  ),
});

/** A run as plain JSON, so that waiting for an approval and surviving a crash are one mechanism. */
export const runStateSchema = z.object({
  frame: frameSchema,
  /** By call id: approved or denied. */
  decisions: z.record(z.string(), z.boolean()),
  /** By call id: side effects that were begun, and whose outcome nobody has seen. */
  unsettled: z.record(z.string(), z.object({ name: z.string(), arguments: z.string() })),
  /** A side effect was begun, so the run can no longer simply start over. */
  hasActed: z.boolean(),
  usage: usageSchema,
  toolsUsed: z.array(z.string()),
  attachments: z.array(attachmentSchema),
  credits: z.array(creditSchema),
  notices: z.array(z.string()),
});

export type RunState = z.infer<typeof runStateSchema>;

export const approvalSchema = z.object({ callId: z.string(), tool: z.string(), input: z.unknown() });

/** A call that waits for a person, with the exact arguments that it will run with. */
export type Approval = z.infer<typeof approvalSchema>;

export function newFrame(input: readonly Message[]): Frame {
  return {
    messages: [...input],
    start: input.length,
    turns: 0,
    handoffs: [],
    finish: "stop",
    nested: {},
  };
}

export function newRunState(input: readonly Message[]): RunState {
  return {
    frame: newFrame(input),
    decisions: {},
    unsettled: {},
    hasActed: false,
    usage: NO_USAGE,
    toolsUsed: [],
    attachments: [],
    credits: [],
    notices: [],
  };
}

/** What the asker should be told beside the answer, or beside the failure. */
export function noticesOf(state: RunState): string[] {
  const unknown = Object.values(state.unsettled).map(
    ({ name }) => `The tool ${name} was interrupted, so its outcome is unknown. Check before you ask for it again.`,
  );
  const last = state.frame.messages.at(-1);
  const isCut = state.frame.finish === "length" && last?.role === "assistant" && !last.calls && last.text.trim() !== "";
  return [
    ...new Set([...state.notices, ...unknown, ...(isCut ? ["The answer was cut off at its length limit."] : [])]),
  ];
}
