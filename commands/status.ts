import type { ChatInputCommandInteraction } from "discord.js";
import { clip } from "../src/agent/text.ts";
import type { Refusal } from "../src/conversation/gate.ts";
import type { Command, Invocation } from "../src/discord/command.ts";
import { withLift } from "../src/discord/outgoing/words.ts";
import { StoreError } from "../src/store/table.ts";
import type { Kit } from "./kit.ts";
import { count, literal, say } from "./shared/text.ts";

type Asking = Invocation<Kit, ChatInputCommandInteraction>;

/** How a finding bears on a question asked now, worst first. */
const LEVELS = {
  stops: { mark: "❌", verdict: "I would not answer you here." },
  hinders: { mark: "⚠️", verdict: "I would take your question here, but something may get in the way." },
  fine: { mark: "✅", verdict: "I would answer you here." },
  limits: { mark: "ℹ️" },
};

interface Finding {
  topic: string;
  level: keyof typeof LEVELS;
  text: string;
  /** A server's own account, which may name hosts and paths, so only the owner reads it. */
  detail?: string;
}

const DETAIL_CHARS = 600;

export default {
  data: { name: "status", description: "Whether I would answer you here and, if not, why" },
  isPrivate: true,
  openToAll: true,
  async execute(invocation) {
    const { interaction, conversation, visit } = invocation;
    const { gate, redact } = conversation.services;
    const refusal = gate.check(visit);
    // Someone whom the bot does not serve learns why, and nothing of how it is set up.
    const findings: Finding[] = refusal
      ? [{ topic: "Access", level: "stops", text: refusal.message }]
      : await examine(invocation);
    const worst = (["stops", "hinders"] as const).find((level) => findings.some((found) => found.level === level));
    await say(interaction, [
      `### ${LEVELS[worst ?? "fine"].verdict}`,
      ...findings.flatMap(({ topic, level, text, detail }) => [
        `${LEVELS[level].mark} **${literal(topic)}:** ${text}`,
        ...(detail && visit.asker.owner
          ? [`> ${literal(clip(redact(detail).replaceAll(/\s+/g, " "), DETAIL_CHARS))}`]
          : []),
      ]),
    ]);
  },
} satisfies Command<Kit>;

async function examine(invocation: Asking): Promise<Finding[]> {
  return [
    { topic: "Access", level: "fine", text: "I serve you here." },
    ...(await budgetAndStore(invocation)),
    ...inDiscord(invocation),
    modelServer(invocation),
    ...mcpServers(invocation),
  ];
}

async function budgetAndStore({ conversation, visit }: Asking): Promise<Finding[]> {
  try {
    const [refusal] = await Promise.all([conversation.wouldRefuse(visit), conversation.services.store.check()]);
    return [
      refusal ? stoppedBy(refusal) : { topic: "Budget", level: "fine", text: "Within the limits. See `/usage`." },
      { topic: "Store", level: "fine", text: "Working." },
    ];
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return [{ topic: "Store", level: "stops", text: "It is down or full.", detail: error.message }];
  }
}

function stoppedBy({ reason, message, liftsAt }: Refusal): Finding {
  return { topic: reason === "budget" ? "Budget" : "Queue", level: "stops", text: withLift(message, liftsAt) };
}

function inDiscord({ interaction, visit, bot }: Asking): Finding[] {
  if (visit.place.kind === "personal")
    return [{ topic: "Mentions", level: "limits", text: "I am not a member here, so only commands reach me." }];
  if (visit.place.server === undefined) return [];
  const missing = bot.missingPermissions(interaction).join(", ");
  const unread = "Off, so I read only messages that mention me, DMs, and those picked with Ask Errand.";
  return [
    missing
      ? { topic: "Permissions", level: "hinders", text: `I lack ${missing} here. \`/ask\` still works.` }
      : { topic: "Permissions", level: "fine", text: "I have all that I need here." },
    {
      topic: "Message Content intent",
      level: bot.readsContent ? "fine" : "limits",
      text: bot.readsContent ? "On." : unread,
    },
  ];
}

function modelServer({ kit }: Asking): Finding {
  const { ok, problem } = kit.modelHealth();
  return ok
    ? { topic: "Model server", level: "fine", text: "No trouble seen." }
    : { topic: "Model server", level: "hinders", text: "It had trouble with a recent question.", detail: problem };
}

function mcpServers({ kit }: Asking): Finding[] {
  return kit.mcpStatus().map(({ name, ok, tools, problem = "", detail }) => ({
    topic: `MCP server ${name}`,
    level: ok ? "fine" : "limits",
    text: ok ? `Connected, with ${count(tools, "tool")}.` : `${literal(problem)} I answer without its tools.`,
    detail,
  }));
}
