import { clip } from "../../agent/text.ts";
import type { Span, Trace } from "../../agent/trace.ts";
import type { Usage } from "../../agent/usage.ts";
import { literal, smallPrint } from "../outgoing/words.ts";

const MAX_CHARS = 1900;
const MAX_VALUE_CHARS = 120;

/** A run in one message: its totals, then a line for each step. */
export function describeTrace({ agent, status, startedAt, endedAt, usage, spans }: Trace): string {
  let text = `**${literal(agent)}** · ${status} in ${duration(endedAt - startedAt)} · ${tokens(usage)}`;
  const steps = spans.filter(isStep).map(describeStep);
  for (const [index, step] of steps.entries()) {
    if (text.length + step.length > MAX_CHARS) return `${text}\n${smallPrint(`${steps.length - index} more steps`)}`;
    text += `\n${index + 1}. ${step}`;
  }
  return text;
}

/** A transfer that worked is shown by its handoff. */
function isStep({ kind, name, failed }: Span): boolean {
  return kind !== "agent" && !(kind === "tool" && name.startsWith("transfer_to_") && !failed);
}

function describeStep({ kind, name, startedAt, endedAt = startedAt, input, output, usage, failed }: Span): string {
  if (kind === "handoff") return `Handoff: ${literal(name)}`;
  const facts = [duration(endedAt - startedAt), usage && tokens(usage), failed && "failed"].filter(Boolean).join(" · ");
  if (kind === "model") return `Model ${literal(name)} · ${facts}`;
  return `Tool **${literal(name)}** · ${facts}\n   ${code(input)} → ${code(output)}`;
}

function code(value = ""): string {
  return `\`${clip(value.replaceAll(/\s+/g, " ").replaceAll("`", "'").trim(), MAX_VALUE_CHARS) || "-"}\``;
}

function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function tokens({ input, cached, output }: Usage): string {
  return `${input} tokens in (${cached} cached), ${output} out`;
}
