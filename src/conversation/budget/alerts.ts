import type { Policy } from "../options.ts";
import { type Accounts, dateOf, dayOf, sumTallies, tokensOf } from "./accounts.ts";
import { TOTAL } from "./limits.ts";

const NEAR = 0.8;
/** Calls are refused a little before the limit itself, since each needs room for its reply. */
const REACHED = 0.99;

/** Tells the owner, once a day each, that the total nears its limit and that it has reached it. */
export class OwnerAlerts {
  /** Set by the surface that can reach the owner, in one process only. It throws when a later try may work. */
  tellOwner: ((text: string) => Promise<void>) | undefined;
  readonly #limit: number;
  readonly #accounts: Accounts;
  #refusedOn: string | undefined;

  constructor(policy: Policy, accounts: Accounts) {
    this.#limit = policy.limits.totalTokensPerDay;
    this.#accounts = accounts;
  }

  noteRefusal(): void {
    this.#refusedOn = dateOf(Date.now());
  }

  async review(): Promise<void> {
    if (!this.tellOwner || this.#limit === 0) return;
    const date = dateOf(Date.now());
    const days = (await this.#accounts.all(TOTAL)).map((account) => account.days[date]);
    const used = tokensOf(sumTallies(days));
    // One oversized question can be refused on a day when there is room for all the others.
    const share = this.#refusedOn === date && used >= this.#limit / 2 ? REACHED : used / this.#limit;
    if (share < REACHED) this.#refusedOn = undefined;
    const level = [REACHED, NEAR].find((threshold) => share >= threshold);
    if (level === undefined || days.some((day) => (day?.warned ?? 0) >= level)) return;

    const figures = `${used.toLocaleString("en-US")} of ${this.#limit.toLocaleString("en-US")} tokens are used`;
    await this.tellOwner(
      level === REACHED
        ? `Errand has reached its daily limit: ${figures}. It turns questions away until midnight UTC, unless you raise TOTAL_TOKENS_PER_DAY.`
        : `Errand is near its daily limit: ${figures}. TOTAL_TOKENS_PER_DAY sets it.`,
    );
    const own = await this.#accounts.own(TOTAL);
    dayOf(own, date).warned = level;
    await this.#accounts.save([{ name: TOTAL, own }]);
  }
}
