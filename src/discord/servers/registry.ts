import { z } from "zod";
import type { Services } from "../../conversation/services.ts";
import type { Place } from "../../conversation/visit.ts";
import type { Table } from "../../store/table.ts";

const MAX_DMS = 100;

const recordSchema = z.union([
  /** Under `server:<id>`: its channels in which, or in whose threads, the bot was used. Under `dms`: the latest DMs. */
  z.object({ channels: z.array(z.string()) }),
  /** Under `mark:<shard>/<count>`: every message that the shard was sent before `at` has been dealt with. */
  z.object({ shard: z.number(), shardCount: z.number(), at: z.number() }),
]);

type Entry = z.infer<typeof recordSchema>;
export type Mark = Extract<Entry, { at: number }>;

/** Where the bot has been used, and until when it was listening: what it needs to find out what it missed. */
export class Registry {
  readonly #table: Table<Entry>;
  /** By key. It may lack what other processes have written since `load`. */
  readonly #channels = new Map<string, readonly string[]>();
  /** Begins each key. With another application's token, no server would be found, and all would count as removed. */
  readonly #prefix: string;
  #marks: Mark[] = [];

  constructor({ store }: Services, applicationId: string) {
    this.#prefix = `${applicationId}:`;
    this.#table = store.table({ name: "discord", schema: recordSchema });
  }

  /** Reads one record for each server that was ever served, and none for their channels. */
  async load(): Promise<void> {
    const marks: Mark[] = [];
    for await (const [key, record] of this.#table.entries(() => {}))
      if (!key.startsWith(this.#prefix)) continue;
      else if ("at" in record) marks.push(record);
      else if (!this.#channels.has(key)) this.#channels.set(key, record.channels);
    this.#marks = marks;
  }

  /** As they stood at `load`, under whatever shard counts were in use. */
  get marks(): readonly Mark[] {
    return this.#marks;
  }

  servers(): string[] {
    return [...this.#channels.keys()].flatMap((key) => /:server:(\d+)$/.exec(key)?.[1] ?? []);
  }

  /** With no server: the DMs, the latest first. */
  channelsOf(server: string | undefined): readonly string[] | undefined {
    return this.#channels.get(this.#keyOf(server));
  }

  /** Writes only for a channel that is new to it. */
  async note({ kind, server, parent, channel }: Place): Promise<void> {
    const id = parent ?? channel;
    const position = this.channelsOf(server)?.indexOf(id) ?? -1;
    if (kind === "personal" || (position >= 0 && (server !== undefined || position < MAX_DMS / 2))) return;
    const room = server === undefined ? MAX_DMS : Infinity;
    await this.#change(server, (channels) => [id, ...channels.filter((other) => other !== id)].slice(0, room));
  }

  async dropChannel(server: string, channel: string): Promise<void> {
    if (this.channelsOf(server)?.includes(channel))
      await this.#change(server, (channels) => channels.filter((other) => other !== channel));
  }

  async dropServer(server: string): Promise<void> {
    await this.#table.delete(this.#keyOf(server));
    this.#channels.delete(this.#keyOf(server));
  }

  saveMarks(marks: readonly Mark[]): Promise<void> {
    return this.#table.setMany(marks.map((mark) => [`${this.#prefix}mark:${mark.shard}/${mark.shardCount}`, mark]));
  }

  async #change(server: string | undefined, change: (channels: readonly string[]) => string[]): Promise<void> {
    const { channels } = await this.#table.update(this.#keyOf(server), (record) => ({
      channels: change(record && "channels" in record ? record.channels : []),
    }));
    this.#channels.set(this.#keyOf(server), channels);
  }

  #keyOf(server: string | undefined): string {
    return this.#prefix + (server === undefined ? "dms" : `server:${server}`);
  }
}
