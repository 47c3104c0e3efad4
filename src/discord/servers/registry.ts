import { z } from "zod";
import { preciseNow } from "../../agent/clock.ts";
import type { Erasure, Holder, Privacy } from "../../conversation/privacy.ts";
import type { Services } from "../../conversation/services.ts";
import type { Visit } from "../../conversation/visit.ts";
import { skipUnreadable, type Table } from "../../store/table.ts";

const MAX_DMS = 100;

const dmSchema = z.object({ channel: z.string(), member: z.string(), at: z.number() });

const recordSchema = z.union([
  /** Under `server:<id>`: its channels in which, or in whose threads, the bot was used. */
  z.object({ channels: z.array(z.string()) }),
  /** Under `dms`: the DMs in which it was used, the latest first. */
  z.object({ dms: z.array(dmSchema) }),
  /** Under `mark:<shard>/<count>`: every message that the shard was sent before `at` has been dealt with. */
  z.object({ shard: z.number(), shardCount: z.number(), at: z.number() }),
]);

type Dm = z.infer<typeof dmSchema>;
type Entry = z.infer<typeof recordSchema>;
export type Mark = Extract<Entry, { at: number }>;

/** Where the bot has been used, and until when it was listening: what it needs to find out what it missed. */
export class Registry implements Holder {
  readonly name = "discord";
  readonly #privacy: Privacy;
  readonly #table: Table<Entry>;
  /** By key. It may lack what other processes have written since `load`. */
  readonly #channels = new Map<string, readonly string[]>();
  /** Begins each key. With another application's token, no server would be found, and all would count as removed. */
  readonly #prefix: string;
  #marks: Mark[] = [];

  constructor({ store, privacy }: Services, applicationId: string) {
    this.#privacy = privacy;
    this.#prefix = `${applicationId}:`;
    this.#table = store.table({ name: "discord", schema: recordSchema });
  }

  /** Reads one record for each server that was ever served, and none for their channels. */
  async load(): Promise<void> {
    const marks: Mark[] = [];
    for await (const [key, record] of this.#table.entries(skipUnreadable))
      if (!key.startsWith(this.#prefix)) continue;
      else if ("at" in record) marks.push(record);
      else if (!this.#channels.has(key)) this.#channels.set(key, channelsIn(record));
    this.#marks = marks;
    // An erasure may have been carried out before the registry was among the holders.
    const dms = await this.#readDms();
    const erasedAt = await this.#privacy.erasedAt(dms.map(({ member }) => member));
    const until = new Map(dms.map(({ member }, index) => [member, erasedAt[index]!]));
    await this.erase(({ member = "", at = 0 }) => at <= (until.get(member) ?? -1));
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
  async note({ asker, place: { kind, server, parent, channel } }: Visit): Promise<void> {
    const id = parent ?? channel;
    const position = this.channelsOf(server)?.indexOf(id) ?? -1;
    if (kind === "personal" || (position >= 0 && (server !== undefined || position < MAX_DMS / 2))) return;
    if (server !== undefined) return this.#change(server, (channels) => [id, ...channels.filter((one) => one !== id)]);
    const dm = { channel, member: asker.id, at: preciseNow() };
    await this.#changeDms((dms) => [dm, ...dms.filter((other) => other.channel !== channel)].slice(0, MAX_DMS));
  }

  async export(member: string): Promise<unknown> {
    const dm = (await this.#readDms()).find((one) => one.member === member);
    return dm && { dmChannel: dm.channel };
  }

  async erase(covers: Erasure): Promise<void> {
    if ((await this.#readDms()).some(covers)) await this.#changeDms((dms) => dms.filter((dm) => !covers(dm)));
  }

  /** It holds nothing about threads. */
  async eraseThreads(): Promise<void> {}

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

  async #change(server: string, change: (channels: readonly string[]) => string[]): Promise<void> {
    const key = this.#keyOf(server);
    this.#channels.set(
      key,
      channelsIn(await this.#table.update(key, (old) => ({ channels: change(channelsIn(old)) }))),
    );
  }

  async #changeDms(change: (dms: readonly Dm[]) => Dm[]): Promise<void> {
    const key = this.#keyOf(undefined);
    this.#channels.set(key, channelsIn(await this.#table.update(key, (old) => ({ dms: change(dmsIn(old)) }))));
  }

  async #readDms(): Promise<Dm[]> {
    return dmsIn(await this.#table.get(this.#keyOf(undefined)));
  }

  #keyOf(server: string | undefined): string {
    return this.#prefix + (server === undefined ? "dms" : `server:${server}`);
  }
}

function dmsIn(record: Entry | undefined): Dm[] {
  return record && "dms" in record ? record.dms : [];
}

function channelsIn(record: Entry | undefined): string[] {
  return record && "channels" in record ? record.channels : dmsIn(record).map(({ channel }) => channel);
}
