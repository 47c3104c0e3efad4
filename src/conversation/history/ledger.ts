import { z } from "zod";
import type { Store, Table } from "../../store/table.ts";
import { DAY } from "../../agent/durations.ts";
import { type Entry, entrySchema, type History } from "./record.ts";

const PAGE_SIZE = 25;
/** Discord's clock and this machine's may differ. */
const CLOCK_MARGIN_MS = 60_000;

type Pages = Pick<History, "entries" | "pages">;

/**
 * A channel's runs in order, with what each drew on. The newest entries ride in the history record, and full pages
 * move out of it, so the cost of an answer does not grow with a channel's age.
 */
export class Ledger {
  readonly #pages: Table<Entry[]>;

  constructor(store: Store) {
    this.#pages = store.table({ name: "ledger", schema: z.array(entrySchema), ttlMs: 30 * DAY, cacheBytes: 500_000 });
  }

  /** A full page is written before the record that counts it, so a crash between the two only writes it again. */
  async add(channel: string, { entries, pages }: Pages, entry: Entry): Promise<Pages> {
    const others = entries.filter(({ id }) => id !== entry.id);
    if (others.length < PAGE_SIZE) return { entries: [...others, entry], pages };
    await this.#pages.set(`${channel}:${pages}`, others);
    return { entries: [entry], pages: pages + 1 };
  }

  /** Every entry made since `time`, and some earlier. `whole` is false if a page that was needed has expired. */
  async since(channel: string, history: Pages, time: number): Promise<{ entries: Entry[]; whole: boolean }> {
    const entries = [...history.entries];
    let oldest = entries[0];
    for (let number = history.pages - 1; number >= 0; number--) {
      if (oldest && oldest.at < time - CLOCK_MARGIN_MS) break;
      const page = await this.#pages.get(`${channel}:${number}`);
      if (!page) return { entries, whole: false };
      entries.push(...page);
      oldest = page[0];
    }
    return { entries, whole: true };
  }

  /** Changes the entries of each page that is left, or with no `change` deletes the pages. */
  async rewrite(channel: string, { pages }: Pages, change?: (entry: Entry) => Entry): Promise<void> {
    for (let page = pages - 1; page >= 0; page--)
      await this.#pages.update(`${channel}:${page}`, (entries) => {
        if (!change || !entries) return undefined;
        const changed = entries.map(change);
        return changed.every((entry, index) => entry === entries[index]) ? entries : changed;
      });
  }
}
