import { z } from "zod";
import type { Store, Table } from "../../store/table.ts";
import { DAY } from "../time.ts";
import { type Place, placeSchema } from "../visit.ts";

const listingSchema = z.object({ place: placeSchema, members: z.array(z.string()), listedAt: z.number() });

export type Listing = z.infer<typeof listingSchema>;

/** A small record for each history: where it is and who is in it. Erasing a member or a server reads only these. */
export class Directory {
  readonly #table: Table<Listing>;

  /** A listing is renewed once a day, so it gets a day more than its history. */
  constructor(store: Store, historyMs: number | undefined) {
    const ttlMs = historyMs === undefined ? undefined : historyMs + DAY;
    this.#table = store.table({ name: "directory", schema: listingSchema, ttlMs, cacheBytes: 500_000 });
  }

  async list(place: Place, members: readonly string[]): Promise<void> {
    await this.#table.update(place.channel, (listing) => {
      const known = listing?.members ?? [];
      const added = members.filter((member) => !known.includes(member));
      if (listing && added.length === 0 && Date.now() - listing.listedAt < DAY) return listing;
      return { place, members: [...known, ...added], listedAt: Date.now() };
    });
  }

  async has(channel: string): Promise<boolean> {
    return (await this.#table.get(channel)) !== undefined;
  }

  async *find(matches: (listing: Listing) => boolean): AsyncIterable<Listing> {
    for await (const [, listing] of this.#table.entries()) if (matches(listing)) yield listing;
  }

  async dropMembers(channel: string, gone: (member: string) => boolean): Promise<void> {
    await this.#table.update(
      channel,
      (listing) => listing && { ...listing, members: listing.members.filter((member) => !gone(member)) },
    );
  }

  drop(channel: string): Promise<void> {
    return this.#table.delete(channel);
  }
}
