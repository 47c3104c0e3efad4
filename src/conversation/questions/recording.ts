import { preciseNow } from "../../agent/clock.ts";
import { shorten, type Trace } from "../../agent/trace.ts";
import { type Message, withReplyLast } from "../../agent/transcript.ts";
import type { Services } from "../services.ts";
import type { Reply } from "../surface.ts";
import type { Job, Run } from "./job.ts";

const STATUS = { answer: "answered", approval: "paused", failure: "failed", stopped: "stopped" } as const;

/** Writes a delivered reply to the channel's history, then its trace. Doing it twice changes nothing. */
export async function record(services: Services, job: Job, reply: Reply, messageIds: readonly string[]): Promise<void> {
  const { question, saved } = job;
  const run = saved.unrecorded ? undefined : saved.run;
  await services.histories.record(question.visit.place, {
    id: question.id,
    members: run?.members ?? [question.visit.asker.id],
    // The bot itself takes down its other messages, and that must not count as a deletion.
    sources: [...(run?.sources ?? [question.id]), ...(reply.kind === "answer" ? messageIds : [])],
    startedAt: saved.admittedAt,
    messages: run && !question.private ? exchangeOf(run, reply) : undefined,
  });
  if (!run) return;
  const trace = traceOf(job, run, reply, services.redact(question.text));
  await services.traces.save(trace);
  if (reply.kind !== "approval") services.exportTrace?.(trace);
}

/** A run that broke off is kept only as far as later ones need it, so that whatever broke it cannot break them. */
function exchangeOf({ prompt, state }: Run, reply: Reply): Message[] | undefined {
  const asked: Message = { role: "user", text: prompt };
  if (reply.kind === "answer") return withReplyLast([asked, ...state.frame.messages.slice(1)]);
  if (reply.kind === "approval" || (reply.kind === "failure" && !state.hasActed)) return undefined;
  const acted = state.hasActed ? [`Tools that had run: ${state.toolsUsed.join(", ")}.`, ...reply.notices] : [];
  return [asked, { role: "assistant", text: `[${["Not answered.", reply.text, ...acted].join(" ")}]` }];
}

function traceOf({ question, saved }: Job, { state, spans }: Run, reply: Reply, input: string): Trace {
  const { asker, place } = question.visit;
  return {
    id: question.id,
    workflow: question.workflow,
    groupId: place.channel,
    asker: { id: asker.id, name: asker.name },
    agent: reply.agent,
    status: STATUS[reply.kind],
    startedAt: saved.admittedAt,
    endedAt: preciseNow(),
    input: shorten(input),
    output: shorten(reply.text),
    usage: state.usage,
    spans,
  };
}
