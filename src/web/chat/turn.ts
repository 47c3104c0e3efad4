import { z } from "zod";
import { preciseNow } from "../../agent/clock.ts";
import type { RunEvent } from "../../agent/events.ts";
import type { Redact } from "../../agent/secrets.ts";
import { attachmentSchema, creditSchema } from "../../agent/tool.ts";
import { shorten } from "../../agent/trace.ts";
import { replySchema } from "../../conversation/surface.ts";

const stepSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("tool"),
    id: z.string(),
    name: z.string(),
    input: z.string(),
    output: z.string().optional(),
    failed: z.boolean().optional(),
    /** Called by an agent that runs as a tool. */
    nested: z.boolean(),
    startedAt: z.number(),
    endedAt: z.number().optional(),
  }),
  z.object({ kind: z.literal("handoff"), from: z.string(), to: z.string() }),
  /** What the model said before it called a tool. */
  z.object({ kind: z.literal("remark"), text: z.string() }),
  z.object({ kind: z.literal("decision"), approved: z.boolean(), tools: z.array(z.string()) }),
]);

const reportSchema = z.object({
  title: z.string(),
  text: z.string(),
  fields: z.array(z.object({ name: z.string(), value: z.string() })),
  chart: attachmentSchema.optional(),
  credits: z.array(creditSchema),
});

/** What was typed, with all that came of it: a reply to a question, or a command's report. With neither, it is open. */
export const turnSchema = z.object({
  id: z.string(),
  askedAt: z.number(),
  text: z.string(),
  /** The agent at work. Absent while the question waits for its turn. */
  agent: z.string().optional(),
  steps: z.array(stepSchema),
  /** The answer so far. */
  draft: z.string(),
  reply: replySchema.optional(),
  report: reportSchema.optional(),
});

export type Step = z.infer<typeof stepSchema>;
export type Turn = z.infer<typeof turnSchema>;
export type ShownReport = z.infer<typeof reportSchema>;

export function newTurn({ id, askedAt, text }: Pick<Turn, "id" | "askedAt" | "text">): Turn {
  return { id, askedAt, text, steps: [], draft: "" };
}

/** The turn as it stands after an event. Of an agent that runs as a tool, only the calls show. */
export function withEvent(turn: Turn, event: RunEvent, redact: Redact): Turn {
  const nested = event.parent !== undefined;
  if (event.type === "tool_started") {
    const { id, name, arguments: input } = event.call;
    // A run that is taken up again starts its unfinished calls anew.
    const steps = turn.steps.filter((step) => !isOpenCall(step, id));
    if (turn.draft.trim()) steps.push({ kind: "remark", text: turn.draft });
    steps.push({ kind: "tool", id, name, input: shorten(redact(input)), nested, startedAt: preciseNow() });
    return { ...turn, steps, draft: "" };
  }
  if (event.type === "tool_finished") {
    const { callId, text, failed } = event.result;
    const ending = { output: shorten(text), failed, endedAt: preciseNow() };
    return { ...turn, steps: turn.steps.map((step) => (isOpenCall(step, callId) ? { ...step, ...ending } : step)) };
  }
  if (nested) return turn;

  switch (event.type) {
    case "agent_started":
      return { ...turn, agent: event.agent };
    case "text":
      return { ...turn, draft: redact(turn.draft + event.delta) };
    case "model_started":
    case "text_restarted":
      return { ...turn, draft: "" };
    case "handoff": {
      const steps = turn.steps.filter((step) => step.kind !== "tool" || !isTransfer(step));
      return { ...turn, steps: [...steps, { kind: "handoff", from: event.from, to: event.to }] };
    }
    default:
      return turn;
  }
}

function isOpenCall(step: Step, id: string): boolean {
  return step.kind === "tool" && step.id === id && step.endedAt === undefined;
}

/** The handoff's own step says the same. */
function isTransfer(step: { name: string; failed?: boolean; nested: boolean }): boolean {
  return step.name.startsWith("transfer_to_") && !step.failed && !step.nested;
}
