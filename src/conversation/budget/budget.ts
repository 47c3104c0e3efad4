import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../../agent/abort.ts";
import type { Policy } from "../options.ts";
import type { Refusal } from "../gate.ts";
import { HOUR } from "../../agent/durations.ts";
import type { Visit } from "../visit.ts";
import { type Accounts, dateOf, type Receipt, type Tally, tokensOf } from "./accounts.ts";
import { type Book, type Books, openBooks, post, readOthers, room, today } from "./books.ts";
import { memberLimit, outOfRuns, outOfTokens, TOTAL } from "./limits.ts";
import type { OwnerAlerts } from "./alerts.ts";

/** Tokens set aside for one model call. */
export interface Hold {
  /** The longest reply that the budget has room for. */
  maxOutputTokens: number;
  settle(spent: Partial<Tally>): Promise<void>;
}

/** With less than this left, a question would be admitted only to fail at its first model call. */
const SMALLEST_QUESTION = 2000;
const SHORTEST_REPLY = 64;
/** Another process's holds are waited for only so long, since it may have crashed with them. */
const PEER_PATIENCE_MS = 10_000;
const PEER_POLL_MS = 200;

/**
 * Keeps runs and tokens within their limits. Across processes each claim is written first, and the others' are read
 * afterwards, so of two that compete at least one sees the other and steps back.
 */
export class Budget {
  readonly #policy: Policy;
  readonly #accounts: Accounts;
  readonly #alerts: OwnerAlerts;
  readonly #inFlight = new Set<{ books: readonly Book[]; settled: Promise<void> }>();

  constructor(policy: Policy, accounts: Accounts, alerts: OwnerAlerts) {
    this.#policy = policy;
    this.#accounts = accounts;
    this.#alerts = alerts;
  }

  /** Why a question would be refused now. Counts nothing. */
  async check(visit: Visit): Promise<Refusal | undefined> {
    return this.#refusal(visit, await this.#open(visit), 0);
  }

  /** Resolves when every count so far is stored. */
  flush(): Promise<void> {
    return this.#accounts.flush();
  }

  /**
   * Counts a run, or throws a `Refusal`. The count may be stored only with the run's first usage, so save the receipt
   * with the question, for `recount`.
   */
  async admit(visit: Visit): Promise<Receipt> {
    const books = await this.#open(visit);
    const refusal = this.#refusal(visit, books, 0);
    if (refusal) throw refusal;

    const receipt = this.#count(books, visit, Date.now());
    if (!this.#accounts.areShared) return receipt;
    try {
      await this.#publish(books);
      const outrun = this.#refusal(visit, books, 1);
      if (outrun) throw outrun;
      return receipt;
    } catch (error) {
      await this.refund(visit, receipt);
      throw error;
    }
  }

  /** Takes back a run that was admitted and then turned away. */
  async refund(visit: Visit, { at }: Receipt): Promise<void> {
    const books = await openBooks(this.#accounts, this.#policy, visit);
    const { recent } = books[0].own;
    if (recent.includes(at)) recent.splice(recent.indexOf(at), 1);
    post(books, visit, dateOf(at), { runs: -1 });
    await this.#accounts.save(books);
  }

  /** Counts a run again if a crash came before its count was stored. Call it for a member's runs by their `serial`. */
  async recount(visit: Visit, receipt: Receipt): Promise<Receipt> {
    const { process, serial, at } = receipt;
    const books = await openBooks(this.#accounts, this.#policy, visit);
    if (serial <= ((await this.#accounts.of(process, books[0].name))?.serial ?? 0)) return receipt;
    return this.#count(books, visit, at, process === this.#accounts.self ? serial : undefined);
  }

  /** Sets aside the most that a call can cost, or throws a `Refusal`. Waits while only other calls' holds are in the way. */
  async hold(visit: Visit, input: number, output: number, signal: AbortSignal): Promise<Hold> {
    const patientUntil = performance.now() + PEER_PATIENCE_MS;
    for (;;) {
      const books = await this.#open(visit);
      signal.throwIfAborted();
      const date = dateOf(Date.now());
      const tightest = books.reduce((a, b) => (room(b, date) < room(a, date) ? b : a));
      const maxOutputTokens = Math.min(output, room(tightest, date) - input);
      // A reply is shortened only to fit what is really left, and not to fit beside holds that will be released.
      const rivals = maxOutputTokens < output ? this.#callsOn(tightest.name) : [];
      if (rivals.length > 0) {
        await unlessAborted(Promise.race(rivals), signal);
        continue;
      }

      const fits = maxOutputTokens >= Math.min(output, SHORTEST_REPLY);
      const hold = fits ? this.#take(books, visit, date, input, maxOutputTokens) : undefined;
      const short = hold ? await this.#overdrawn(books, date, hold) : tightest;
      if (hold && !short) return hold;
      const book = short ?? tightest;
      const isHeldElsewhere = book.others.some(({ days }) => days[date]?.held);
      if (!(fits || isHeldElsewhere) || performance.now() > patientUntil) throw this.#exhausted(book);
      // At random, so that two processes which stepped back for each other do not meet again.
      await sleep(PEER_POLL_MS * Math.random(), undefined, { signal });
    }
  }

  /** Makes a hold known to the other processes. If they have taken the room meanwhile, releases it and says where. */
  async #overdrawn(books: readonly Book[], date: string, hold: Hold): Promise<Book | undefined> {
    if (!this.#accounts.areShared) return undefined;
    try {
      await this.#publish(books);
    } catch (error) {
      await hold.settle({});
      throw error;
    }
    const overdrawn = books.find((book) => room(book, date) < 0);
    if (overdrawn) await hold.settle({});
    return overdrawn;
  }

  #count(books: Books, visit: Visit, at: number, serial = (books[0].own.serial ?? 0) + 1): Receipt {
    const [{ own }] = books;
    own.serial = serial;
    own.recent = own.recent.filter((start) => start > Date.now() - HOUR);
    if (memberLimit(this.#policy, visit, "runsPerHour") < Infinity) own.recent.push(at);
    post(books, visit, dateOf(at), { runs: 1 });
    this.#accounts.saveLater(books);
    return { process: this.#accounts.self, serial, at };
  }

  #take(books: readonly Book[], visit: Visit, date: string, input: number, maxOutputTokens: number): Hold {
    const held = input + maxOutputTokens;
    const { promise: settled, resolve } = Promise.withResolvers<void>();
    const call = { books, settled };
    this.#inFlight.add(call);
    post(books, visit, date, { held });
    return {
      maxOutputTokens,
      settle: (spent) => {
        post(books, visit, date, { ...spent, held: -held });
        this.#inFlight.delete(call);
        resolve();
        return this.#accounts.save(books);
      },
    };
  }

  #callsOn(account: string): Promise<void>[] {
    const calls = [...this.#inFlight].filter(({ books }) => books.some(({ name }) => name === account));
    return calls.map(({ settled }) => settled);
  }

  /** `counted` is how many runs in the member's account are the one being judged. */
  #refusal(visit: Visit, books: Books, counted: number): Refusal | undefined {
    const now = Date.now();
    const date = dateOf(now);
    const empty = books.findLast(
      (book) => book.tokens - tokensOf(today(book, date)) < Math.min(SMALLEST_QUESTION, book.tokens / 4),
    );
    if (empty) return this.#exhausted(empty);
    const [{ own, others }] = books;
    const starts = [own, ...others].flatMap(({ recent }) => recent).filter((start) => start > now - HOUR);
    return outOfRuns(starts.slice(counted), memberLimit(this.#policy, visit, "runsPerHour"));
  }

  #exhausted(book: Book): Refusal {
    if (book.name === TOTAL) this.#alerts.noteRefusal();
    return outOfTokens(book);
  }

  async #open(visit: Visit): Promise<Books> {
    const books = await openBooks(this.#accounts, this.#policy, visit);
    if (this.#accounts.areShared) await readOthers(this.#accounts, books);
    return books;
  }

  async #publish(books: readonly Book[]): Promise<void> {
    await this.#accounts.save(books);
    await readOthers(this.#accounts, books);
  }
}
