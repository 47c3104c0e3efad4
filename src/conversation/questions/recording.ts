import { preciseNow } from "../../agent/clock.ts";
import { shorten, type Trace } from "../../agent/trace.ts";
import { type Message, withReplyLast } from "../../agent/transcript.ts";
import { isMemoryTool, withoutFacts } from "../memory-tools.ts";
import type { Services } from "../services.ts";
import type { Reply } from "../surface.ts";
import type { Place } from "../visit.ts";
import type { Job, Run } from "./job.ts";

const STATUS = { answer: "answered", approval: "paused", failure: "failed", stopped: "stopped" } as const;

/** Writes a delivered reply to the channel's history, then its trace. Doing it twice changes nothing. */
export async function record(services: Services, job: Job, reply: Reply, messageIds: readonly string[]): Promise<void> {
  const { question, saved } = job;
  const { histories, summaries, traces } = services;
  const { place, asker } = question.visit;
  // The bot itself takes down its other messages, and that must not count as a deletion.
  const sources = [...(saved.run?.sources ?? [question.id]), ...(reply.kind === "answer" ? messageIds : [])];
  if (sources.some((id) => job.deletedMeanwhile.has(id))) saved.unrecorded = true;
  const run = saved.unrecorded ? undefined : saved.run;
  // An earlier round, or an earlier try, may have left a trace that the new entry would no longer lead to.
  if (!run && (saved.unrecorded || saved.round > 0)) await traces.delete([question]);
  await histories.record(place, {
    id: question.id,
    members: run?.members ?? [asker.id],
    sources: run ? sources : [question.id],
    startedAt: saved.admittedAt,
    messages: run && !question.private ? exchangeOf(run, reply, place) : undefined,
    limit: summaries.limitOf(place.channel),
  });
  if (!run) return;
  const trace = traceOf(job, run, reply, services.redact(question.text));
  await traces.save(trace);
  if (reply.kind !== "approval") services.exportTrace?.(trace);
}

/** A run that broke off is kept only as far as later ones need it, so that whatever broke it cannot break them. */
function exchangeOf({ prompt, state, usedLimitedTool }: Run, reply: Reply, place: Place): Message[] | undefined {
  const asked: Message = { role: "user", text: prompt };
  // Others could have the model repeat a result that is closed to them, so it keeps only what they saw.
  const isShared = place.server !== undefined || place.kind === "personal";
  if (reply.kind === "answer" && usedLimitedTool && isShared) return [asked, { role: "assistant", text: reply.text }];
  const [asSent, ...steps] = state.frame.messages;
  const mayHoldFacts = asSent?.text !== prompt || steps.some((step) => step.role === "tool" && isMemoryTool(step.name));
  if (reply.kind === "answer") return withReplyLast([asked, ...(mayHoldFacts ? withoutFacts(steps) : steps)]);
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
