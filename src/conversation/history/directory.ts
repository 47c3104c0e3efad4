import { z } from "zod";
import { skipUnreadable, type Store, type Table } from "../../store/table.ts";
import { DAY } from "../../agent/durations.ts";
import { type Place, placeSchema } from "../visit.ts";
import { MAX_MEMBERS } from "./record.ts";

const listingSchema = z.object({
  place: placeSchema,
  /** Absent once there are too many: anyone may then be in the history. */
  members: z.array(z.string()).optional(),
  listedAt: z.number(),
});

type Listing = z.infer<typeof listingSchema>;

export function mayHold({ members }: Listing, member: string): boolean {
  return members?.includes(member) ?? true;
}

/** A small record for each history: where it is and who is in it. Erasing a member or a server reads only these. */
export class Directory {
  readonly #table: Table<Listing>;

  /** A listing is renewed once a day, and must outlast its history. */
  constructor(store: Store, historyMs: number | undefined) {
    const ttlMs = historyMs === undefined ? undefined : historyMs + 2 * DAY;
    this.#table = store.table({ name: "directory", schema: listingSchema, ttlMs, cacheBytes: 500_000 });
  }

  async list(place: Place, members: readonly string[]): Promise<void> {
    await this.#table.update(place.channel, (listing) => {
      const added = members.filter((member) => !listing || !mayHold(listing, member));
      if (listing && added.length === 0) return renewed(listing);
      const all = [...(listing?.members ?? []), ...added];
      return { place, members: all.length > MAX_MEMBERS ? undefined : all, listedAt: Date.now() };
    });
  }

  /** Call it before any other write to a history, since each write puts off the history's expiry. */
  async renew(channel: string): Promise<void> {
    await this.#table.update(channel, (listing) => listing && renewed(listing));
  }

  async has(channel: string): Promise<boolean> {
    return (await this.#table.get(channel)) !== undefined;
  }

  async *find(matches: (listing: Listing) => boolean): AsyncIterable<Listing> {
    for await (const [, listing] of this.#table.entries(skipUnreadable)) if (matches(listing)) yield listing;
  }

  async dropMember(channel: string, member: string): Promise<void> {
    await this.#table.update(channel, (listing) =>
      listing?.members ? { ...listing, members: listing.members.filter((other) => other !== member) } : listing,
    );
  }

  drop(channel: string): Promise<void> {
    return this.#table.delete(channel);
  }
}

function renewed(listing: Listing): Listing {
  return Date.now() - listing.listedAt < DAY ? listing : { ...listing, listedAt: Date.now() };
}
