import { clip } from "../../agent/text.ts";
import type { Tool } from "../../agent/tool.ts";
import type { AssistantMessage, ToolCall } from "../../agent/transcript.ts";
import type { ExamQuestion, RightCall } from "./questions.ts";

export interface Mark {
  /** It called the right tools and no others, or rightly none. */
  tools: boolean;
  /** The arguments were right as well, or the answer where no tool was needed. */
  whole: boolean;
  /** What went wrong, for the owner to judge. */
  remark?: string;
}

/** Judges the model's first reply. No tool runs. */
export async function mark(question: ExamQuestion, reply: AssistantMessage, tools: readonly Tool[]): Promise<Mark> {
  const calls = reply.calls ?? [];
  const did = clip(calls.map((call) => `${call.name} ${call.arguments}`).join(", ") || `"${reply.text}"`, 150);
  const got = did.replaceAll(/\s+/g, " ");

  if (!(await pairsUp(question, calls, (right, call) => right.tool === call.name))) {
    const wanted = question.calls.map(([right]) => right?.tool).join(" and ") || "no tool";
    return { tools: false, whole: false, remark: `Wanted ${wanted}, got ${got}` };
  }
  if (!(await pairsUp(question, calls, (right, call) => fits(right, call, tools))))
    return { tools: true, whole: false, remark: `Wrong arguments: ${got}` };
  // Noise calls no tool either, and earns nothing for that.
  if (question.answer?.test(reply.text) === false)
    return { tools: false, whole: false, remark: `Wrong answer: ${got}` };
  return { tools: true, whole: true };
}

async function pairsUp(
  question: ExamQuestion,
  calls: readonly ToolCall[],
  matches: (right: RightCall, call: ToolCall) => boolean | Promise<boolean>,
): Promise<boolean> {
  const left = [...calls];
  for (const alternatives of question.calls) {
    const verdicts = await Promise.all(
      left.map((call) => Promise.all(alternatives.map(async (right) => matches(right, call)))),
    );
    const at = verdicts.findIndex((verdict) => verdict.includes(true));
    if (at < 0) return false;
    left.splice(at, 1);
  }
  return left.length === 0;
}

/** The arguments are read as the bot reads them, so a quoted number passes here as it would there. */
async function fits(right: RightCall, call: ToolCall, tools: readonly Tool[]): Promise<boolean> {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool || right.tool !== call.name || call.cut) return false;
  let given: Record<string, unknown>;
  try {
    given = tool.parse(JSON.parse(call.arguments.trim() || "{}") ?? {}) as typeof given;
  } catch {
    return false;
  }
  for (const [name, wanted] of Object.entries(right.with ?? {})) {
    const value = given[name] === "" ? undefined : given[name];
    if (wanted instanceof RegExp) {
      if (typeof value !== "string" || !wanted.test(value)) return false;
    } else if (typeof wanted === "function" ? !(await wanted(value, given)) : value !== wanted) return false;
  }
  return true;
}
