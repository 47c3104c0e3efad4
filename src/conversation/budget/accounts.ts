import { LRUCache } from "lru-cache";
import { z } from "zod";
import { lull } from "../../agent/lull.ts";
import { usageSchema } from "../../agent/usage.ts";
import type { Store, Table } from "../../store/table.ts";
import type { Processes } from "../processes.ts";
import { DAY } from "../../agent/durations.ts";

export const DAYS_KEPT = 7;

const tallySchema = usageSchema.extend({
  runs: z.number(),
  /** Dollars, for the models that have a price. */
  cost: z.number(),
  /** Tokens set aside for calls in flight. Those of a call cut off by a crash stay set aside for the day. */
  held: z.number(),
});

const daySchema = tallySchema.extend({
  /** In a member's account, and today only: their use by server. */
  servers: z.record(z.string(), tallySchema).optional(),
  /** In a server's account, and today only: its heaviest members, with their tokens. */
  heaviest: z.array(z.tuple([z.string(), z.number()])).optional(),
  /** The highest share of the limit that the owner was told of. */
  warned: z.number().optional(),
});

const accountSchema = z.object({
  /** By UTC date. */
  days: z.record(z.string(), daySchema),
  /** When each of the last hour's runs began. */
  recent: z.array(z.number()),
  /** In a member's account: the `serial` of its latest run. */
  serial: z.number().optional(),
});

/** Says which run of which process's account one was, so that it can be looked for there after a crash. */
export const receiptSchema = z.object({ process: z.string(), serial: z.number(), at: z.number() });

export type Receipt = z.infer<typeof receiptSchema>;
export type Tally = z.infer<typeof tallySchema>;
export type Day = z.infer<typeof daySchema>;
export type Account = z.infer<typeof accountSchema>;

interface Named {
  name: string;
  own: Account;
}

export function addTo(tally: Tally, change: Partial<Tally>): void {
  tally.runs += change.runs ?? 0;
  tally.input += change.input ?? 0;
  tally.cached += change.cached ?? 0;
  tally.output += change.output ?? 0;
  tally.cost += change.cost ?? 0;
  tally.held += change.held ?? 0;
}

export function sumTallies(tallies: readonly (Partial<Tally> | undefined)[]): Tally {
  const sum: Tally = { runs: 0, input: 0, cached: 0, output: 0, cost: 0, held: 0 };
  for (const tally of tallies) if (tally) addTo(sum, tally);
  return sum;
}

export function tokensOf(tally: Tally): number {
  return tally.input + tally.output;
}

const dates = new LRUCache<number, string>({
  max: 2 * DAYS_KEPT,
  memoMethod: (day) => new Date(day * DAY).toISOString().slice(0, 10),
});

export function dateOf(time: number): string {
  return dates.memo(Math.floor(time / DAY));
}

/** An account's figures for a date. Opening a new day drops what is no longer shown. */
export function dayOf(account: Account, date: string): Day {
  const known = account.days[date];
  if (known) return known;
  const oldest = dateOf(Date.parse(date) - (DAYS_KEPT - 1) * DAY);
  for (const [earlier, day] of Object.entries(account.days)) {
    if (earlier < oldest) delete account.days[earlier];
    else if (earlier < date) day.servers = day.heaviest = undefined;
  }
  return (account.days[date] = sumTallies([]));
}

function keyOf(name: string, process: string): string {
  return `${name}@${process}`;
}

/**
 * Keyv cannot increment, so each process keeps its own account of each member, each server and the total, and a
 * reader adds them up. A process changes its accounts in memory, where nothing comes between a check and a change.
 */
export class Accounts {
  readonly #table: Table<Account>;
  readonly #processes: Processes;
  readonly #own: LRUCache<string, Account>;
  readonly #unsaved = new Map<string, Account>();
  #isDue = false;
  #written = Promise.resolve();

  constructor(store: Store, processes: Processes) {
    this.#table = store.table({ name: "usage", schema: accountSchema, ttlMs: DAYS_KEPT * DAY });
    this.#processes = processes;
    this.#own = new LRUCache({
      max: 20_000,
      ignoreFetchAbort: true,
      fetchMethod: async (name) => (await this.#table.get(keyOf(name, processes.self))) ?? { days: {}, recent: [] },
    });
  }

  get self(): string {
    return this.#processes.self;
  }

  /** Whether other processes' accounts count too. */
  get areShared(): boolean {
    return this.#processes.peers.length > 0;
  }

  async own(name: string): Promise<Account> {
    return this.#own.get(name) ?? this.#own.forceFetch(name);
  }

  async of(process: string, name: string): Promise<Account | undefined> {
    return process === this.self ? this.own(name) : this.#table.get(keyOf(name, process));
  }

  async ofPeers(name: string): Promise<Account[]> {
    if (!this.areShared) return [];
    const accounts = await this.#table.getMany(this.#processes.peers.map((peer) => keyOf(name, peer)));
    return accounts.filter((account) => account !== undefined);
  }

  async all(name: string): Promise<Account[]> {
    return [await this.own(name), ...(await this.ofPeers(name))];
  }

  /** All that changes before the process next waits shares one write. */
  save(accounts: readonly Named[]): Promise<void> {
    this.saveLater(accounts);
    return this.flush();
  }

  /** They go with the next write. */
  saveLater(accounts: readonly Named[]): void {
    for (const { name, own } of accounts) this.#unsaved.set(keyOf(name, this.self), own);
  }

  /** Resolves when every change so far is stored. */
  flush(): Promise<void> {
    if (this.#unsaved.size > 0 && !this.#isDue) this.#written = this.#write(this.#written);
    return this.#written;
  }

  /** It follows the write before it, and so takes along what that one failed to store. */
  async #write(earlier: Promise<void>): Promise<void> {
    this.#isDue = true;
    await Promise.allSettled([lull(), earlier]);
    const entries = [...this.#unsaved];
    this.#unsaved.clear();
    this.#isDue = false;
    await this.#table.setMany(entries).catch((error: unknown) => {
      for (const [key, own] of entries) if (!this.#unsaved.has(key)) this.#unsaved.set(key, own);
      throw error;
    });
  }
}
