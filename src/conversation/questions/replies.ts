import { GuardrailError } from "../../agent/guardrails.ts";
import { ModelError } from "../../agent/model.ts";
import { OutputError } from "../../agent/output.ts";
import type { Outcome } from "../../agent/scope.ts";
import { noticesOf } from "../../agent/state.ts";
import { StoreError } from "../../store/table.ts";
import { Refusal } from "../gate.ts";
import type { Services } from "../services.ts";
import type { Reply } from "../surface.ts";
import { MINUTE } from "../../agent/durations.ts";
import type { Job } from "./job.ts";

const RETRY_MS = 15 * MINUTE;

export const STORE_FAILED = "The bot's store is down or full, so I cannot answer just now.";

/** A reply that is the bot's own word, and not the model's. */
export function notice({ saved }: Job, kind: Reply["kind"], text: string): Reply {
  const { run, round } = saved;
  return {
    kind,
    round,
    text,
    notices: run ? noticesOf(run.state) : [],
    agent: run?.agent ?? "",
    toolsUsed: run?.state.toolsUsed ?? [],
    credits: [],
    attachments: [],
    approvals: [],
  };
}

export function replyTo({ policy, redact }: Services, job: Job, outcome: Outcome): Reply {
  const agent = outcome.agent.name;
  if (outcome.status === "paused") {
    const request = notice(job, "approval", "This needs approval before it runs.");
    return { ...request, agent, approvals: outcome.approvals, openUntil: Date.now() + policy.approvalMs };
  }

  const { frame, credits = [], attachments = [] } = job.saved.run?.state ?? {};
  const text = redact(outcome.text).trim();
  if (frame?.finish === "refusal") return notice(job, "failure", `The model declined to answer. ${text}`.trim());
  if (!text) {
    const why =
      frame?.finish === "length" ? "reached its length limit before it gave an answer" : "gave an empty answer";
    takeBackReply(job);
    return retryable(notice(job, "failure", `The model ${why}.`));
  }

  return { ...notice(job, "answer", fenceJson(text)), agent, credits, attachments };
}

/** One short message that names the cause. The detail goes to the log, and an unknown error's text no further. */
export function failure({ log, redact, gate }: Services, job: Job, error: unknown): Reply {
  if (error instanceof Refusal) {
    gate.turnAway(job.question.visit, error);
    return { ...notice(job, "failure", error.message), liftsAt: error.liftsAt };
  }
  if (error instanceof GuardrailError) return notice(job, "failure", redact(error.message));
  if (error instanceof OutputError) {
    const reply = notice(job, "failure", redact(error.message));
    return job.saved.run?.state.frame.finish !== "refusal" && takeBackReply(job) ? retryable(reply) : reply;
  }

  log.error({ err: error, question: job.question.id }, "A question failed.");
  if (error instanceof ModelError) return retryable(notice(job, "failure", error.message));
  const text = error instanceof StoreError ? STORE_FAILED : "Something went wrong on my side. The bot's log says what.";
  return retryable(notice(job, "failure", text));
}

/** Drops the model's last reply, so that a retry asks it again. Tells whether the run had ended on one. */
function takeBackReply({ saved }: Job): boolean {
  const messages = saved.run?.state.frame.messages;
  return messages?.at(-1)?.role === "assistant" && messages.pop() !== undefined;
}

function retryable(reply: Reply): Reply {
  return { ...reply, openUntil: Date.now() + RETRY_MS };
}

function fenceJson(text: string): string {
  if (!/^[[{]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  // The escape means the same in JSON, and cannot close the fence.
  return `\`\`\`json\n${text.replaceAll("```", "``\\u0060")}\n\`\`\``;
}
