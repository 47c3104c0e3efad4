import { LRUCache } from "lru-cache";
import type { Log } from "../agent/log.ts";
import { accessProblem } from "./access.ts";
import type { Policy } from "./options.ts";
import { MINUTE } from "../agent/durations.ts";
import type { Visit } from "./visit.ts";

/** Why something was turned away. `message` is for the member. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly reason: "access" | "budget" | "busy" | "invalid" | "store";
  readonly liftsAt: number | undefined;

  constructor(reason: Refusal["reason"], message: string, liftsAt?: number) {
    super(message);
    this.reason = reason;
    this.liftsAt = liftsAt;
  }
}

const COMMANDS_PER_MINUTE = 60;
const PUBLIC_REFUSALS_PER_MINUTE = 5;

/** Counts by key within a window that starts at a key's first use. */
class Counter {
  readonly #counts: LRUCache<string, number>;

  constructor(windowMs: number) {
    this.#counts = new LRUCache({ max: 10_000, ttl: windowMs, noUpdateTTL: true });
  }

  add(key: string): number {
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    return count;
  }

  liftsAt(key: string): number {
    return Date.now() + this.#counts.getRemainingTTL(key);
  }
}

/** Stands before every way in. */
export class Gate {
  readonly #policy: Policy;
  readonly #log: Log;
  readonly #commands = new Counter(MINUTE);
  readonly #toldMembers = new Counter(10 * MINUTE);
  readonly #toldChannels = new Counter(MINUTE);

  constructor(policy: Policy, log: Log) {
    this.#policy = policy;
    this.#log = log;
  }

  /** Whether the bot serves this member here. Counts and logs nothing. */
  check(visit: Visit): Refusal | undefined {
    const problem = accessProblem(this.#policy, visit);
    return problem === undefined ? undefined : new Refusal("access", problem);
  }

  /** For a command or a button. Those cost no tokens, so a rate limit guards the services behind them. */
  enter(visit: Visit): Refusal | undefined {
    const refusal = this.check(visit);
    return refusal ? this.turnAway(visit, refusal) : this.pace(visit);
  }

  /** The rate limit alone, for what even a blocked member may do: `/status` and `/privacy`. */
  pace(visit: Visit): Refusal | undefined {
    const { id } = visit.asker;
    if (visit.place.kind === "local" || this.#commands.add(id) <= COMMANDS_PER_MINUTE) return undefined;
    const message = `You have reached the limit of ${COMMANDS_PER_MINUTE} commands a minute.`;
    return this.turnAway(visit, new Refusal("busy", message, this.#commands.liftsAt(id)));
  }

  /** Logs a refusal, and gives it back. */
  turnAway({ asker, place }: Visit, refusal: Refusal): Refusal {
    const fields = { member: asker.id, channel: place.channel, server: place.server, reason: refusal.reason };
    this.#log.info(fields, `Turned away: ${refusal.message}`);
    return refusal;
  }

  /** Whether to post a refusal where all can see it. Posting each one would let a flood speak through the bot. */
  shouldAnnounce({ asker, place }: Visit, refusal: Refusal): boolean {
    return (
      this.#toldMembers.add(`${asker.id} ${place.server} ${refusal.message}`) === 1 &&
      this.#toldChannels.add(place.channel) <= PUBLIC_REFUSALS_PER_MINUTE
    );
  }
}
