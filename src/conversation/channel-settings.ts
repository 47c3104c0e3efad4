import { z } from "zod";
import { skipUnreadable, type Store, type Table } from "../store/table.ts";
import type { Erasure, Holder } from "./privacy.ts";
import type { Place } from "./visit.ts";

export const MAX_INSTRUCTIONS_CHARS = 1500;

const settingsSchema = z.object({
  agent: z.string().optional(),
  instructions: z.string().max(MAX_INSTRUCTIONS_CHARS).optional(),
  model: z.string().optional(),
  units: z.enum(["metric", "imperial"]).optional(),
  /** A mention in a channel opens a thread. */
  opensThreads: z.boolean().optional(),
  /** It answers without a mention in threads that it opened. */
  followsThreads: z.boolean().optional(),
});

const recordSchema = z.object({
  server: z.string(),
  channel: z.string().optional(),
  parent: z.string().optional(),
  settings: settingsSchema,
});

export type Settings = z.infer<typeof settingsSchema>;

/** A whole server, or with `channel` one of its channels or threads. */
export type SettingsScope = Omit<z.infer<typeof recordSchema>, "settings">;

/** What a server's managers chose. A thread inherits from its channel, and a channel from its server. */
export class ChannelSettings implements Holder {
  readonly name = "settings";
  readonly #table: Table<z.infer<typeof recordSchema>>;

  constructor(store: Store) {
    this.#table = store.table({ name: "settings", schema: recordSchema, cacheBytes: 500_000 });
  }

  async inForce({ server, parent, channel }: Place): Promise<Settings> {
    if (server === undefined) return {};
    const records = await this.#table.getMany([`server:${server}`, ...(parent ? [parent] : []), channel]);
    return Object.assign({}, ...records.map((record) => record?.settings)) as Settings;
  }

  /** What is set at this scope itself. */
  async own(scope: SettingsScope): Promise<Settings> {
    return (await this.#table.get(keyOf(scope)))?.settings ?? {};
  }

  /** A setting given as `undefined` is inherited again. */
  async change(scope: SettingsScope, changes: Settings): Promise<void> {
    const { server, channel, parent } = scope;
    await this.#table.update(keyOf(scope), (record) => {
      const set = Object.entries({ ...record?.settings, ...changes }).filter(([, value]) => value !== undefined);
      if (set.length === 0) return undefined;
      return { server, channel, parent, settings: settingsSchema.parse(Object.fromEntries(set)) };
    });
  }

  async erase(covers: Erasure): Promise<void> {
    for await (const [key, record] of this.#table.entries(skipUnreadable))
      if (covers(record)) await this.#table.delete(key);
  }

  async eraseThreads(threads: readonly string[]): Promise<void> {
    for (const thread of threads) await this.#table.update(thread, () => undefined);
  }
}

/** An old server's first channel has the server's own id, hence the prefix. */
function keyOf({ server, channel }: SettingsScope): string {
  return channel ?? `server:${server}`;
}
