import { Refusal } from "../gate.ts";
import type { Policy } from "../options.ts";
import { DAY, HOUR } from "../../agent/durations.ts";
import type { Visit } from "../visit.ts";

/** An account that a visit draws on, with its daily limit. */
export interface Allowance {
  name: string;
  whose: "Your" | "This server's" | "The bot's";
  tokens: number;
}

export const TOTAL = "total";

export function memberAccount(id: string): string {
  return `member:${id}`;
}

export function serverAccount(id: string): string {
  return `server:${id}`;
}

/** The most generous of the member's roles' limits, else the default. The owner's own machine has only the total. */
export function memberLimit(policy: Policy, visit: Visit, kind: "runsPerHour" | "tokensPerDay"): number {
  if (visit.place.kind === "local") return Infinity;
  const ofRoles = visit.asker.roles.flatMap((role) => policy.roleBudgets[role]?.[kind] ?? []);
  return Math.max(...(ofRoles.length > 0 ? ofRoles : [policy.limits[kind]]).map((limit) => limit || Infinity));
}

/** The member's first, and the total last. */
export function allowances(policy: Policy, visit: Visit): [Allowance, ...Allowance[]] {
  const { server } = visit.place;
  const { serverTokensPerDay, totalTokensPerDay } = policy.limits;
  return [
    { name: memberAccount(visit.asker.id), whose: "Your", tokens: memberLimit(policy, visit, "tokensPerDay") },
    ...(server === undefined
      ? []
      : [{ name: serverAccount(server), whose: "This server's", tokens: serverTokensPerDay || Infinity } as const]),
    { name: TOTAL, whose: "The bot's", tokens: totalTokensPerDay || Infinity },
  ];
}

export function outOfTokens({ whose, tokens }: Allowance): Refusal {
  const nextMidnight = (Math.floor(Date.now() / DAY) + 1) * DAY;
  const message = `${whose} daily limit of ${tokens.toLocaleString("en-US")} tokens leaves too little for this.`;
  return new Refusal("budget", message, nextMidnight);
}

/** `starts` are the times of the member's runs in the last hour. */
export function outOfRuns(starts: readonly number[], limit: number): Refusal | undefined {
  if (starts.length < limit) return undefined;
  const oldestThatCounts = starts.toSorted((a, b) => a - b).at(-limit) ?? Date.now();
  const message = `You have reached your limit of ${limit} ${limit === 1 ? "question" : "questions"} an hour.`;
  return new Refusal("budget", message, oldestThatCounts + HOUR);
}
