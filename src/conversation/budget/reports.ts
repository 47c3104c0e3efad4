import type { Policy } from "../options.ts";
import { DAY, HOUR } from "../../agent/durations.ts";
import type { Visit } from "../visit.ts";
import { type Account, type Accounts, dateOf, DAYS_KEPT, sumTallies, type Tally, tokensOf } from "./accounts.ts";
import { memberAccount, memberLimit, serverAccount } from "./limits.ts";

export interface Figures {
  runs: number;
  tokens: number;
  cached: number;
  /** Dollars. Absent unless the owner gave prices. */
  cost?: number;
}

export interface UsageReport {
  /** Today first, then the earlier days of the week that had any use. Dates are UTC. */
  days: (Figures & { date: string })[];
  /** `Infinity` when lifted. */
  tokensPerDay: number;
}

/** What `/usage` and `/privacy export` show. */
export class UsageReports {
  readonly #policy: Policy;
  readonly #accounts: Accounts;

  constructor(policy: Policy, accounts: Accounts) {
    this.#policy = policy;
    this.#accounts = accounts;
  }

  /** The member's use in all servers and DMs together, which is what their limits count. */
  async ofMember(visit: Visit): Promise<UsageReport & { runsLastHour: number; runsPerHour: number }> {
    const accounts = await this.#accounts.all(memberAccount(visit.asker.id));
    return {
      days: this.#days(accounts),
      tokensPerDay: memberLimit(this.#policy, visit, "tokensPerDay"),
      runsLastHour: accounts.flatMap(({ recent }) => recent).filter((start) => start > Date.now() - HOUR).length,
      runsPerHour: memberLimit(this.#policy, visit, "runsPerHour"),
    };
  }

  /** `members` are today's heaviest, heaviest first. */
  async ofServer(server: string): Promise<UsageReport & { members: (Figures & { id: string })[] }> {
    const accounts = await this.#accounts.all(serverAccount(server));
    const today = dateOf(Date.now());
    const ids = new Set(accounts.flatMap(({ days }) => days[today]?.heaviest ?? []).map(([id]) => id));
    const members = await Promise.all(
      Array.from(ids, async (id) => {
        const theirs = await this.#accounts.all(memberAccount(id));
        return { id, ...this.#figures(theirs.map(({ days }) => days[today]?.servers?.[server])) };
      }),
    );
    return {
      days: this.#days(accounts),
      tokensPerDay: this.#policy.limits.serverTokensPerDay || Infinity,
      members: members.sort((a, b) => b.tokens - a.tokens),
    };
  }

  #days(accounts: readonly Account[]): UsageReport["days"] {
    return Array.from({ length: DAYS_KEPT }, (_, back) => dateOf(Date.now() - back * DAY))
      .map((date) => ({ date, ...this.#figures(accounts.map(({ days }) => days[date])) }))
      .filter(({ runs, tokens }, back) => back === 0 || runs + tokens > 0);
  }

  #figures(tallies: readonly (Tally | undefined)[]): Figures {
    const tally = sumTallies(tallies);
    const cost = Object.keys(this.#policy.prices).length > 0 ? tally.cost : undefined;
    return { runs: tally.runs, tokens: tokensOf(tally), cached: tally.cached, cost };
  }
}
