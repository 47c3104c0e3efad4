import { z } from "zod";
import type { Log } from "../../agent/log.ts";
import type { Store, Table } from "../../store/table.ts";
import type { Place } from "../visit.ts";
import { type Schedule, scheduleSchema } from "./schedule.ts";

const sheetSchema = z.object({ member: z.string(), schedules: z.array(scheduleSchema) });

/** Whose schedules, and where. */
export interface Scope {
  member: string;
  place: Pick<Place, "server" | "channel">;
}

/** The stored schedules: a record for each member in each server or DM, so that only one process ever writes it. */
export class Book {
  readonly #table: Table<z.infer<typeof sheetSchema>>;
  readonly #log: Log;

  constructor(store: Store, log: Log) {
    this.#table = store.table({ name: "schedules", schema: sheetSchema });
    this.#log = log;
  }

  async list(scope: Scope): Promise<Schedule[]> {
    return (await this.#table.get(keyOf(scope)))?.schedules ?? [];
  }

  async change(scope: Scope, change: (schedules: readonly Schedule[]) => Schedule[]): Promise<void> {
    await this.#table.update(keyOf(scope), (sheet) => {
      const schedules = change(sheet?.schedules ?? []);
      return schedules.length > 0 ? { member: scope.member, schedules } : undefined;
    });
  }

  /** Replaces a schedule, or with no `next` removes it. False if it was gone, which it then stays. */
  async replace(scope: Scope, id: string, next: Schedule | undefined): Promise<boolean> {
    let isThere = false;
    await this.change(scope, (schedules) => {
      isThere = schedules.some((schedule) => schedule.id === id);
      return schedules.flatMap((schedule) => (schedule.id === id ? (next ?? []) : schedule));
    });
    return isThere;
  }

  /** Every process's schedules. */
  async *all(): AsyncGenerator<{ member: string; schedule: Schedule }> {
    const skip = (key: string, err: unknown): void => this.#log.error({ err, key }, "Some schedules are unreadable.");
    for await (const [, { member, schedules }] of this.#table.entries(skip))
      for (const schedule of schedules) yield { member, schedule };
  }
}

function keyOf({ member, place }: Scope): string {
  return `${place.server ?? place.channel}:${member}`;
}
