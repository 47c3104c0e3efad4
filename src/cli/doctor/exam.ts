import { log, outro } from "@clack/prompts";
import { ModelError, type ModelFailure } from "../../agent/model.ts";
import type { Redact } from "../../agent/secrets.ts";
import { messageOf } from "../../agent/text.ts";
import { addUsage, NO_USAGE, type Usage } from "../../agent/usage.ts";
import { speech } from "../../conversation/questions/prompt.ts";
import { findAgent } from "../../conversation/services.ts";
import { localVisit } from "../../conversation/visit.ts";
import type { Core } from "../core.ts";
import { say, whileShowing } from "../screen.ts";
import type { Settings } from "../settings.ts";
import { openRehearsal } from "./checks.ts";
import { report } from "./finding.ts";
import { type Mark, mark } from "./marking.ts";
import { modelFailure } from "./model.ts";
import { ASKED_AT, type ExamQuestion, QUESTIONS } from "./questions.ts";

const PASS_MARK = 0.8;
/** These can be one reply's fault, as a malformed call is. Any other failure says nothing of the model's skill. */
const COUNTS_AS_WRONG: ModelFailure[] = ["rejected", "server_error"];

interface Result extends Mark {
  seconds: number;
  usage: Usage;
}

/** Scores a model on the assistant's real prompt and tools, and tells whether it passed. */
export async function examine(settings: Settings, name: string | undefined): Promise<boolean> {
  const { env, redact } = settings;
  const core = await openRehearsal(settings).catch((error: unknown) => {
    throw new Error(redact(messageOf(error)));
  });
  try {
    await whileShowing("Starting MCP servers", core.mcp.ready());
    const results = await sit(core, name, env.MAX_OUTPUT_TOKENS, redact);
    log.message(summary(results));
    const { problem } = core.models.health();
    if (problem) say("warn", redact(problem));
    const needed = Math.ceil(results.length * PASS_MARK);
    const hasPassed = results.filter(({ whole }) => whole).length >= needed;
    outro(`${hasPassed ? "Passed" : "Failed"}: a model needs ${needed} of ${results.length}.`);
    return hasPassed;
  } catch (error) {
    report("Model", modelFailure(error), redact);
    outro("The model could not be scored.");
    return false;
  } finally {
    await core.conversation.close();
    await core.close();
  }
}

async function sit(
  { conversation: { services }, models }: Core,
  name: string | undefined,
  maxOutputTokens: number,
  redact: Redact,
): Promise<Result[]> {
  const agent = findAgent(services, "assistant") ?? services.agents[0];
  const { instructions = "", modelSettings, model: own } = agent.options;
  const chosen = name ?? own ?? (await models.defaultName());
  const model = typeof chosen === "string" ? models.get(chosen) : chosen;
  const { asker, place } = localVisit("doctor");
  const tools = agent.tools();
  const request = {
    instructions:
      typeof instructions === "string" ? instructions : await instructions({ asker, place, channelId: place.channel }),
    tools,
    settings: { maxOutputTokens, ...modelSettings },
    signal: new AbortController().signal,
  };

  async function put(question: ExamQuestion): Promise<Result> {
    const began = performance.now();
    const text = speech(asker.name, ASKED_AT, question.text);
    const reply = await model.respond({ ...request, messages: [{ role: "user", text }] }).catch((error: unknown) => {
      if (error instanceof ModelError && COUNTS_AS_WRONG.includes(error.kind)) return error;
      throw error;
    });
    const seconds = (performance.now() - began) / 1000;
    if (reply instanceof ModelError)
      return { tools: false, whole: false, remark: `${reply.message} ${reply.detail}`, seconds, usage: NO_USAGE };
    return { ...(await mark(question, reply.message, tools)), seconds, usage: reply.usage };
  }

  // An owner's own assistant may lack some of the tools.
  const questions = QUESTIONS.filter(({ calls }) =>
    calls.every(([right]) => tools.some((tool) => tool.name === right?.tool)),
  );
  const heading = `${model.name}: ${questions.length} questions, ${tools.length} tools on offer. No tool is run.`;
  say("info", redact(heading), { spacing: 0 });
  const results: Result[] = [];
  for (const question of questions) {
    const result = await whileShowing(question.text, put(question));
    const { whole, seconds, remark } = result;
    const label = `${whole ? "right" : "WRONG"} ${seconds.toFixed(1).padStart(5)} s  `;
    say(whole ? "success" : "error", redact(`${question.text}\n${remark ?? ""}`), { label, spacing: 0 });
    results.push(result);
  }
  return results;
}

function summary(results: readonly Result[]): string[] {
  const count = (part: "tools" | "whole"): string =>
    `${results.filter((result) => result[part]).length} of ${results.length}`;
  const times = results.map(({ seconds }) => seconds).sort((a, b) => a - b);
  const { input, cached, output } = results.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const each = (tokens: number): number => Math.round(tokens / results.length);
  return [
    `Right tools           ${count("tools")}`,
    `Right arguments too   ${count("whole")}`,
    `Time a question       ${times[times.length >> 1]?.toFixed(1)} s median, ${times.at(-1)?.toFixed(1)} s at most`,
    `Tokens a question     ${each(input)} in (${each(cached)} cached), ${each(output)} out`,
  ];
}
