import { preciseNow } from "../../agent/clock.ts";
import type { Message } from "../../agent/transcript.ts";
import type { Store } from "../../store/table.ts";
import type { Traces } from "../traces.ts";
import type { Place } from "../visit.ts";
import { Directory } from "./directory.ts";
import { fitExchange, fitHistory, weightOf } from "./fitting.ts";
import { Ledger } from "./ledger.ts";
import { carriedOver, type Entry, type Exchange, type History, NO_HISTORY, type Summary } from "./record.ts";
import { Shelf } from "./shelf.ts";

/** A run to be recorded. Without `messages` it is only noted in the ledger. */
export interface Run extends Pick<Entry, "id" | "startedAt" | "members" | "sources"> {
  messages?: Message[];
  isNote?: boolean;
  /** The size at which the history is summarised, which also bounds what it keeps. */
  limit?: number;
}

/** Each channel's history. What is derived from a record goes before the record, so a crash leaves nothing unfindable. */
export class Histories {
  readonly directory: Directory;
  readonly #shelf: Shelf;
  readonly #ledger: Ledger;
  readonly #traces: Traces;

  constructor(store: Store, traces: Traces, historyMs: number | undefined) {
    this.directory = new Directory(store, historyMs);
    this.#shelf = new Shelf(store, historyMs);
    this.#ledger = new Ledger(store);
    this.#traces = traces;
  }

  async read(channel: string): Promise<History> {
    return (await this.#shelf.get(channel)) ?? NO_HISTORY;
  }

  async hasRecorded(channel: string, id: string, askedAt: number): Promise<boolean> {
    const { entries } = await this.#ledger.since(channel, await this.read(channel), askedAt);
    return entries.some((entry) => entry.id === id);
  }

  /** Recording a run again replaces it. */
  async record(place: Place, run: Run): Promise<void> {
    const { id, members, sources, startedAt, isNote, limit = Infinity } = run;
    await this.#shelf.update(place.channel, async (history = NO_HISTORY) => {
      await this.directory.list(place, members);
      // A run begun before the last `/reset` is not remembered after it.
      const messages = run.messages && startedAt >= history.clearedAt ? fitExchange(run.messages, limit) : undefined;
      const entry: Entry = { id, startedAt, at: preciseNow(), members, sources, remembered: !!messages };
      const exchanges = history.exchanges.filter((exchange) => exchange.id !== id);
      if (messages) exchanges.push({ ...entry, messages, tokens: weightOf(messages), isNote });
      const pages = await this.#ledger.add(place.channel, history, entry);
      return { ...history, exchanges: fitHistory(exchanges, limit), ...pages };
    });
  }

  async reset(place: Place): Promise<void> {
    await this.directory.list(place, []);
    await this.#shelf.update(place.channel, ({ entries, pages } = NO_HISTORY) => ({
      exchanges: [],
      clearedAt: preciseNow(),
      entries,
      pages,
    }));
  }

  /** Swaps exchanges for their summary, or with no `text` drops them, unless any of it was removed meanwhile. */
  async condense(
    channel: string,
    before: Summary | undefined,
    taken: readonly Exchange[],
    text: string | undefined,
  ): Promise<void> {
    await this.#change(channel, (history) => {
      if (history.summary?.to !== before?.to) return history;
      if (!taken.every(({ id }, index) => history.exchanges[index]?.id === id)) return history;
      const exchanges = history.exchanges.slice(taken.length);
      if (text === undefined) return { ...history, exchanges };
      const earlier = carriedOver(before);
      const times = taken.map(({ at }) => at);
      const members = [...new Set([earlier, ...taken].flatMap((part) => part?.members ?? []))];
      const summary = { text, from: earlier?.from ?? Math.min(...times), to: Math.max(...times), members };
      return { ...history, summary, exchanges };
    });
  }

  /** Removes all that was made from these messages, the oldest of which was written at `oldestAt`. */
  async forgetMessages(channel: string, ids: ReadonlySet<string>, oldestAt: number): Promise<void> {
    const drewOn = ({ sources }: Entry): boolean => sources.some((source) => ids.has(source));
    await this.#change(channel, async (history) => {
      const { entries, whole } = await this.#ledger.since(channel, history, oldestAt);
      const affected = entries.filter(drewOn);
      const { summary, exchanges } = history;
      const isInSummary = ({ id, at, remembered }: Entry): boolean =>
        !!summary && remembered && at >= summary.from && at <= summary.to && !exchanges.some((kept) => kept.id === id);
      // Where both the message and the summary are older than the ledger, nothing is left to say that they are apart.
      const isInDoubt = !!summary && !whole && entries.every(({ at }) => at > summary.from);
      const isTainted = isInDoubt || affected.some(isInSummary);
      await this.#traces.delete(affected);
      if (!isTainted && !exchanges.some(drewOn)) return history;
      return {
        ...history,
        summary: isTainted ? undefined : summary,
        exchanges: exchanges.filter((one) => !drewOn(one)),
      };
    });
  }

  /** Removes all that a member asked or was quoted in, up to `until`. */
  async forgetMember(channel: string, member: string, until: number): Promise<void> {
    const isTheirs = ({ members, startedAt }: Entry): boolean => startedAt <= until && members.includes(member);
    // The bare id stays, so that an event delivered again is still known as answered.
    const blank = (entry: Entry): Entry => (isTheirs(entry) ? { ...entry, members: [], sources: [] } : entry);
    await this.#change(channel, async (history) => {
      const { summary, exchanges, entries } = history;
      const runs = (await this.#ledger.since(channel, history, 0)).entries.filter(isTheirs);
      const isSummarised = summary?.members.includes(member) && summary.from <= until;
      if (runs.length === 0 && !isSummarised && !exchanges.some(isTheirs)) return history;
      await this.#traces.delete(runs);
      await this.#ledger.rewrite(channel, history, blank);
      return {
        ...history,
        summary: isSummarised ? undefined : summary,
        exchanges: exchanges.filter((exchange) => !isTheirs(exchange)),
        entries: entries.map(blank),
      };
    });
    // In the history's turn, so that a question which they ask meanwhile cannot end up unlisted.
    await this.#shelf.update(channel, async (history) => {
      const { entries } = await this.#ledger.since(channel, history ?? NO_HISTORY, until);
      const hasSpokenSince = [...entries, ...(history?.exchanges ?? []), history?.summary].some((part) =>
        part?.members.includes(member),
      );
      if (!hasSpokenSince) await this.directory.dropMember(channel, member);
      return history;
    });
  }

  async forgetChannel(channel: string): Promise<void> {
    await this.#shelf.update(channel, async (history) => {
      if (!history) return undefined;
      await this.#traces.delete((await this.#ledger.since(channel, history, 0)).entries);
      await this.#ledger.rewrite(channel, history);
      return undefined;
    });
    await this.directory.drop(channel);
  }

  /** The ledger's entries for what a member asked or was quoted in. */
  async runsOf(channel: string, member: string): Promise<Entry[]> {
    const { entries } = await this.#ledger.since(channel, await this.read(channel), 0);
    return entries.filter(({ members }) => members.includes(member));
  }

  /** Changes a history if there is one. Returning the same object writes nothing. */
  async #change(channel: string, change: (history: History) => History | Promise<History>): Promise<void> {
    await this.#shelf.update(channel, async (history) => {
      const next = history && (await change(history));
      if (next !== history) await this.directory.renew(channel);
      return next;
    });
  }
}
