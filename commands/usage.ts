import type { Figures, UsageReport, UsageReports } from "../src/conversation/budget/reports.ts";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { count, say } from "./shared/text.ts";

const DOLLARS = { style: "currency", currency: "USD", maximumFractionDigits: 4 } as const;

export default {
  data: { name: "usage", description: "Your use and your limits. Managers also see the server's" },
  isPrivate: true,
  async execute({ interaction, conversation, visit }) {
    const { usage } = conversation.services;
    const { server } = visit.place;
    const own = await usage.ofMember(visit);
    await say(interaction, [
      "### Your use, in all servers and DMs",
      `Last hour: ${outOf(own.runsLastHour, own.runsPerHour, "question")}`,
      ...byDay(own),
      ...(server !== undefined && visit.asker.manager ? await ofServer(usage, server) : []),
      "-# Days begin at midnight UTC.",
    ]);
  },
} satisfies Command<Kit>;

async function ofServer(usage: UsageReports, server: string): Promise<string[]> {
  const report = await usage.ofServer(server);
  const members = report.members.map((member) => `- <@${member.id}>: ${inWords(member)}`);
  return ["### This server", ...byDay(report), ...(members.length > 0 ? ["**Heaviest users today**", ...members] : [])];
}

function byDay({ days, tokensPerDay }: UsageReport): string[] {
  return [
    `Today: ${outOf(days[0]?.tokens ?? 0, tokensPerDay, "token")}`,
    ...days.map((day) => `- ${day.date}: ${inWords(day)}`),
  ];
}

function outOf(used: number, limit: number, noun: string): string {
  return limit === Infinity ? `no limit on ${noun}s` : `${used.toLocaleString("en-US")} of ${count(limit, noun)}`;
}

function inWords({ runs, tokens, cached, cost }: Figures): string {
  const ofWhich = cached > 0 ? ` (${cached.toLocaleString("en-US")} cached)` : "";
  const price =
    cost === undefined
      ? ""
      : `, ${cost > 0 && cost < 0.0001 ? "under $0.0001" : cost.toLocaleString("en-US", DOLLARS)}`;
  return `${count(runs, "question")}, ${count(tokens, "token")}${ofWhich}${price}`;
}
