import { randomUUID } from "node:crypto";
import { text as readText } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { messageOf } from "../agent/text.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { Refusal } from "../conversation/gate.ts";
import { findAgent } from "../conversation/services.ts";
import { localVisit } from "../conversation/visit.ts";
import { openCore } from "./core.ts";
import { createLog } from "./log.ts";
import { readSettings } from "./settings.ts";
import { askApproval, INTERRUPTED, show, Terminal } from "./terminal.ts";

const OPTIONS = { agent: { type: "string" }, continue: { type: "boolean", short: "c" } } as const;

export async function main(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const text = (positionals.join(" ") || (process.stdin.isTTY ? "" : await readText(process.stdin))).trim();
  if (!text) throw new Error('There is no question. Try: errand ask "What is the weather in Jakarta?"');

  const settings = await readSettings();
  const log = await createLog(settings.env.LOG_LEVEL ?? "warn", settings.redact, process.stderr);
  const core = await openCore(settings, { name: "terminal", owns: () => false }, log);
  try {
    await Promise.all([core.models.defaultName(), core.mcp.ready()]);
    return await converse(core.conversation, text, values);
  } catch (error) {
    throw new Error(settings.redact(messageOf(error)));
  } finally {
    await core.conversation.close();
    await core.close();
  }
}

async function converse(
  conversation: Conversation,
  text: string,
  options: { agent?: string; continue?: boolean },
): Promise<number> {
  const terminal = new Terminal();
  const visit = localVisit("terminal");
  const id = randomUUID();
  const { agents } = conversation.services;
  if (options.agent !== undefined && !findAgent({ agents }, options.agent))
    throw new Error(`--agent must be one of: ${agents.map(({ name }) => name).join(", ")}.`);
  await conversation.attach(terminal);
  if (!options.continue) await conversation.reset(visit);

  const question = { id, askedAt: Date.now(), visit, text, agent: options.agent, route: null };
  const admission = await conversation.ask({ ...question, surface: terminal.name, workflow: "Terminal" });
  if (admission.status === "refused") throw admission.refusal;

  const interrupt = new AbortController();
  const { signal } = interrupt;
  signal.addEventListener("abort", () => {
    try {
      conversation.controls.stop(visit, id);
    } catch (error) {
      // The answer came first.
      if (!(error instanceof Refusal)) throw error;
    }
  });
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupt.abort());

  for (;;) {
    const reply = await terminal.nextReply();
    if (reply.kind !== "approval") {
      await show(reply);
      return reply.kind === "answer" ? 0 : signal.aborted ? INTERRUPTED : 1;
    }
    const approved = await askApproval(reply, signal);
    if (approved === undefined) {
      interrupt.abort();
      console.error("Stopped. It did not run.");
      return INTERRUPTED;
    }
    await conversation.controls.decide({ visit, questionId: id, round: reply.round }, approved);
  }
}
