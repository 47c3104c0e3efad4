import type { Agent } from "../agent/agent.ts";
import { Accounts } from "./budget/accounts.ts";
import { OwnerAlerts } from "./budget/alerts.ts";
import { Budget } from "./budget/budget.ts";
import { Meter } from "./budget/meter.ts";
import { UsageReports } from "./budget/reports.ts";
import { ChannelSettings } from "./channel-settings.ts";
import { Chores } from "./chores.ts";
import { Facts } from "./facts.ts";
import { Gate } from "./gate.ts";
import { Histories } from "./history/histories.ts";
import { Summaries } from "./history/summaries.ts";
import { memoryTools } from "./memory-tools.ts";
import type { ConversationOptions } from "./options.ts";
import { Privacy } from "./privacy.ts";
import { Processes } from "./processes.ts";
import { Traces } from "./traces.ts";

/** The parts that a question passes through, and that commands read. */
export interface Services extends Omit<ConversationOptions, "agents"> {
  /** The first is the default. */
  agents: readonly [Agent<unknown>, ...Agent<unknown>[]];
  gate: Gate;
  budget: Budget;
  meter: Meter;
  alerts: OwnerAlerts;
  usage: UsageReports;
  histories: Histories;
  summaries: Summaries;
  traces: Traces;
  facts: Facts;
  settings: ChannelSettings;
  privacy: Privacy;
  processes: Processes;
  chores: Chores;
}

export function createServices(options: ConversationOptions): Services {
  const { store, policy, identity, log } = options;
  const processes = new Processes(store, identity.name);
  const accounts = new Accounts(store, processes);
  const alerts = new OwnerAlerts(policy, accounts);
  const budget = new Budget(policy, accounts, alerts);
  const traces = new Traces(store, policy.historyMs);
  const histories = new Histories(store, traces, policy.historyMs);
  const facts = new Facts(store);
  const settings = new ChannelSettings(store);
  const chores = new Chores(log);
  const privacy = new Privacy({ store, histories, traces, processes, identity, chores });
  privacy.include(facts);
  privacy.include(settings);
  return {
    ...options,
    agents: options.agents(memoryTools(facts)),
    gate: new Gate(policy, log),
    budget,
    meter: new Meter(policy, budget, log),
    alerts,
    usage: new UsageReports(policy, accounts),
    histories,
    summaries: new Summaries(histories, policy.contextTokens, log),
    traces,
    facts,
    settings,
    privacy,
    processes,
    chores,
  };
}

export function findAgent({ agents }: Pick<Services, "agents">, name: string | undefined): Agent<unknown> | undefined {
  return agents.find((agent) => agent.name.toLowerCase() === name?.trim().toLowerCase());
}
