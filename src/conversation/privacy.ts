import { z } from "zod";
import { preciseNow } from "../agent/clock.ts";
import type { Store, Table } from "../store/table.ts";
import type { Chores } from "./chores.ts";
import { mayHold } from "./history/directory.ts";
import { exportChannels } from "./history/export.ts";
import type { Histories } from "./history/histories.ts";
import type { Identity } from "./options.ts";
import { type Processes, REMEMBERED_MS } from "./processes.ts";
import type { Traces } from "./traces.ts";

/** Tells whether a record is to go, from whose it is, where it belongs and when it was made. */
export type Erasure = (record: {
  member?: string;
  server?: string;
  channel?: string;
  parent?: string;
  at?: number;
}) => boolean;

/** Keeps data about members or places, beside the histories. */
export interface Holder {
  readonly name: string;
  /** What it holds about a member, in every process's share of the store. */
  export?(member: string): Promise<unknown>;
  erase(covers: Erasure): Promise<void>;
  /** A way to erase threads without reading a whole table, since any member can make and delete them. */
  eraseThreads?(threads: readonly string[]): Promise<void>;
}

type Gone = { server: string } | { channel: string } | { thread: string };

interface Parts {
  store: Store;
  histories: Histories;
  traces: Traces;
  processes: Processes;
  identity: Identity;
  chores: Chores;
}

const orderSchema = z.object({ at: z.number(), member: z.string() });

const recordSchema = z.union([
  /** Under `member:<id>`: when they last had everything erased. */
  z.object({ erasedAt: z.number() }),
  /** Under `process:<name>`: the erasures asked of it, and by process the time of the last that it carried out. */
  z.object({ orders: z.array(orderSchema), done: z.record(z.string(), z.number()) }),
]);

type Desk = Extract<z.infer<typeof recordSchema>, { orders: unknown }>;

/**
 * Export and erasure. A member's data may lie with any process, and only a record's own process may write it. So an
 * erasure is first stored as an order, and each process carries out every order once, now or at its next start.
 */
export class Privacy {
  readonly #table: Table<z.infer<typeof recordSchema>>;
  readonly #parts: Parts;
  readonly #holders: Holder[] = [];
  #sweeping: Promise<unknown> = Promise.resolve();
  #waiting: { places: Gone[]; swept: Promise<void> } | undefined;

  constructor(parts: Parts) {
    this.#table = parts.store.table({ name: "erasures", schema: recordSchema });
    this.#parts = parts;
  }

  include(holder: Holder): void {
    this.#holders.push(holder);
  }

  /** For each member, the time before which nothing that they wrote may be read in again. */
  async erasedAt(members: readonly string[]): Promise<number[]> {
    const records = await this.#table.getMany(members.map((member) => `member:${member}`));
    return records.map((record) => (record && "erasedAt" in record ? record.erasedAt : 0));
  }

  /** All that is stored about a member. */
  async export(member: string): Promise<Record<string, unknown>> {
    const channels = await exportChannels(this.#parts.histories, this.#parts.traces, member);
    const data: Record<string, unknown> = { member, exportedAt: new Date().toISOString(), channels };
    for (const holder of this.#holders) data[holder.name] = await holder.export?.(member);
    return data;
  }

  /** Resolves when this process's share is gone. Other processes follow within seconds. Usage counts stay. */
  async eraseMember(member: string): Promise<void> {
    let at = preciseNow();
    await this.#table.set(`member:${member}`, { erasedAt: at });
    await this.#changeDesk(({ orders, done }) => {
      at = Math.max(preciseNow(), (orders.at(-1)?.at ?? 0) + 1);
      const standing = orders.filter((order) => order.member !== member && at - order.at < REMEMBERED_MS);
      return { orders: [...standing, { at, member }], done };
    });
    await this.carryOutOrders();
  }

  /** A server takes its channels with it, and a channel its threads. Erasures that are waiting share one sweep. */
  erasePlace(where: Gone): Promise<void> {
    // The next start finds out about a missing server or channel, but nothing tells of a thread again.
    return "thread" in where ? this.#parts.chores.do(() => this.#joinSweep(where)) : this.#joinSweep(where);
  }

  /** One pass through the store serves all the orders that are waiting. */
  carryOutOrders(): Promise<void> {
    return this.#inTurn(async () => {
      const { self, peers } = this.#parts.processes;
      const names = [self, ...peers];
      const desks = (await this.#table.getMany(names.map((name) => `process:${name}`))).map(deskOf);
      const due = names.flatMap((name, index) =>
        (desks[index]?.orders ?? [])
          .filter(({ at }) => at > (desks[0]?.done[name] ?? 0))
          .map((order) => ({ name, ...order })),
      );
      if (due.length === 0) return;

      due.sort((a, b) => a.at - b.at);
      await this.#eraseMembers(new Map(due.map(({ member, at }) => [member, at])));
      const marks = Object.fromEntries(due.map(({ name, at }) => [name, at]));
      await this.#changeDesk(({ orders, done }) => ({ orders, done: { ...done, ...marks } }));
    });
  }

  #joinSweep(where: Gone): Promise<void> {
    if (!this.#waiting) {
      const places: Gone[] = [];
      const swept = this.#inTurn(() => {
        this.#waiting = undefined;
        return this.#erasePlaces(places);
      });
      this.#waiting = { places, swept };
    }
    this.#waiting.places.push(where);
    return this.#waiting.swept;
  }

  async #erasePlaces(places: readonly Gone[]): Promise<void> {
    const { histories } = this.#parts;
    const threads = places.flatMap((place) => ("thread" in place ? place.thread : []));
    const servers = new Set(places.flatMap((place) => ("server" in place ? place.server : [])));
    const channels = new Set([...threads, ...places.flatMap((place) => ("channel" in place ? place.channel : []))]);
    const covers: Erasure = ({ server, channel, parent }) =>
      (!!server && servers.has(server)) || [channel, parent].some((id) => !!id && channels.has(id));
    const areThreads = threads.length === places.length;

    for (const holder of this.#holders)
      await (areThreads && holder.eraseThreads ? holder.eraseThreads(threads) : holder.erase(covers));
    for (const thread of threads) await histories.forgetChannel(thread);
    if (areThreads) return;
    for await (const { place } of histories.directory.find((listing) => covers(listing.place)))
      await histories.forgetChannel(place.channel);
  }

  async #eraseMembers(until: ReadonlyMap<string, number>): Promise<void> {
    const { histories, identity } = this.#parts;
    const covers: Erasure = ({ member = "", server, at = 0 }) =>
      at <= (until.get(member) ?? -1) && identity.owns(server);
    for (const holder of this.#holders) await holder.erase(covers);
    for await (const listing of histories.directory.find(({ place }) => identity.owns(place.server)))
      for (const [member, time] of until)
        if (mayHold(listing, member)) await histories.forgetMember(listing.place.channel, member, time);
  }

  async #changeDesk(change: (desk: Desk) => Desk): Promise<void> {
    await this.#table.update(`process:${this.#parts.processes.self}`, (record) => change(deskOf(record)));
  }

  #inTurn(sweep: () => Promise<void>): Promise<void> {
    const result = this.#sweeping.then(sweep);
    this.#sweeping = result.catch(() => {});
    return result;
  }
}

function deskOf(record: z.infer<typeof recordSchema> | undefined): Desk {
  return record && "orders" in record ? record : { orders: [], done: {} };
}
