import { preciseNow } from "../../agent/clock.ts";
import type { Message } from "../../agent/transcript.ts";
import { estimateMessages } from "../../agent/usage.ts";
import type { Store, Table } from "../../store/table.ts";
import type { Traces } from "../traces.ts";
import type { Place } from "../visit.ts";
import { Directory } from "./directory.ts";
import { Ledger } from "./ledger.ts";
import { type Entry, type Exchange, type History, historySchema, NO_HISTORY, type Summary } from "./record.ts";

/** Commands are free, so without a cap a run of them would grow a history that nobody pays to summarise. */
const MAX_NOTES_IN_A_ROW = 10;

/** A run to be recorded. Without `messages` it is only noted in the ledger. */
export interface Run extends Pick<Entry, "id" | "startedAt" | "members" | "sources"> {
  messages?: Message[];
  isNote?: boolean;
}

/** Each channel's history. What is derived from a record goes before the record, so a crash leaves nothing unfindable. */
export class Histories {
  readonly directory: Directory;
  readonly #table: Table<History>;
  readonly #ledger: Ledger;
  readonly #traces: Traces;

  constructor(store: Store, traces: Traces, historyMs: number | undefined) {
    this.directory = new Directory(store, historyMs);
    this.#table = store.table({ name: "histories", schema: historySchema, ttlMs: historyMs, cacheBytes: 4_000_000 });
    this.#ledger = new Ledger(store);
    this.#traces = traces;
  }

  async read(channel: string): Promise<History> {
    return (await this.#table.get(channel)) ?? NO_HISTORY;
  }

  async hasRecorded(channel: string, id: string, askedAt: number): Promise<boolean> {
    const { entries } = await this.#ledger.since(channel, await this.read(channel), askedAt);
    return entries.some((entry) => entry.id === id);
  }

  /** Recording a run again replaces it. */
  async record(place: Place, { id, members, sources, startedAt, messages, isNote }: Run): Promise<void> {
    await this.directory.list(place, members);
    await this.#table.update(place.channel, async (history = NO_HISTORY) => {
      // A run begun before the last `/reset` is not remembered after it.
      const remembered = messages !== undefined && startedAt >= history.clearedAt;
      const entry: Entry = { id, startedAt, at: preciseNow(), members, sources, remembered };
      const exchanges = history.exchanges.filter((exchange) => exchange.id !== id);
      if (remembered) exchanges.push({ ...entry, messages, tokens: estimateMessages(messages), isNote });
      const firstNote = exchanges.findLastIndex((exchange) => !exchange.isNote) + 1;
      if (exchanges.length - firstNote > MAX_NOTES_IN_A_ROW) exchanges.splice(firstNote, 1);
      return { ...history, exchanges, ...(await this.#ledger.add(place.channel, history, entry)) };
    });
  }

  async reset(place: Place): Promise<void> {
    await this.directory.list(place, []);
    await this.#table.update(place.channel, ({ entries, pages } = NO_HISTORY) => ({
      exchanges: [],
      clearedAt: preciseNow(),
      entries,
      pages,
    }));
  }

  /** Swaps exchanges for their summary, unless something that it was made from was removed meanwhile. */
  async condense(
    channel: string,
    before: Summary | undefined,
    taken: readonly Exchange[],
    text: string,
  ): Promise<void> {
    await this.#table.update(channel, (history) => {
      if (!history || history.summary?.to !== before?.to) return history;
      if (!taken.every(({ id }, index) => history.exchanges[index]?.id === id)) return history;
      const times = taken.map(({ at }) => at);
      const members = [...new Set([before, ...taken].flatMap((part) => part?.members ?? []))];
      const summary = { text, from: before?.from ?? Math.min(...times), to: Math.max(...times), members };
      return { ...history, summary, exchanges: history.exchanges.slice(taken.length) };
    });
  }

  /** Removes all that was made from these messages, the oldest of which was written at `oldestAt`. */
  async forgetMessages(channel: string, ids: ReadonlySet<string>, oldestAt: number): Promise<void> {
    const drewOn = ({ sources }: Entry): boolean => sources.some((source) => ids.has(source));
    await this.#table.update(channel, async (history) => {
      if (!history) return history;
      const { entries, whole } = await this.#ledger.since(channel, history, oldestAt);
      const affected = entries.filter(drewOn);
      const { summary, exchanges } = history;
      const isInSummary = ({ id, at, remembered }: Entry): boolean =>
        !!summary && remembered && at >= summary.from && at <= summary.to && !exchanges.some((kept) => kept.id === id);
      // A message older than the ledger may be in the summary, and nothing is left to say that it is not.
      const isTainted = !!summary && (!whole || affected.some(isInSummary));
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
    const left = await this.#table.update(channel, async (history) => {
      if (!history) return history;
      await this.#traces.delete((await this.#ledger.since(channel, history, 0)).entries.filter(isTheirs));
      await this.#ledger.rewrite(channel, history, blank);
      const { summary, exchanges, entries } = history;
      return {
        ...history,
        summary: summary?.members.includes(member) && summary.from <= until ? undefined : summary,
        exchanges: exchanges.filter((exchange) => !isTheirs(exchange)),
        entries: entries.map(blank),
      };
    });
    const hasSpokenSince = (left?.entries.at(-1)?.at ?? 0) > until && (await this.runsOf(channel, member)).length > 0;
    if (!hasSpokenSince) await this.directory.dropMembers(channel, (listed) => listed === member);
  }

  async forgetChannel(channel: string): Promise<void> {
    await this.#table.update(channel, async (history) => {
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
}
