import {
  type APIMessage,
  type APITextChannel,
  ChannelType,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  type GatewayGuildCreateDispatchData,
  Routes,
} from "discord.js";
import { HOUR, MINUTE } from "../../agent/durations.ts";
import { absentIfRefused } from "../api.ts";
import { type Bot, inBackground, logFailure, throughOutage } from "../bot.ts";
import { CLOCK_SKEW_MS, timeOf } from "../ids.ts";
import { isThread } from "../servers/permissions.ts";
import { shardOf } from "../settings.ts";
import type { Inbox } from "./inbox.ts";

const MAX_AGE_MS = HOUR;
const MAX_QUESTIONS_A_CHANNEL = 25;
const PAGE = 100;
const MAX_PAGES = 5;
const DMS = "dms";

/**
 * Answers what was asked while the bot was not listening. Each shard's mark says until when it was, and stays put
 * until the catching up is done, so a crash in the middle loses nothing. The conversation knows what it has answered.
 */
export class CatchUp {
  readonly #bot: Bot;
  readonly #inbox: Inbox;
  /** By shard: when this process last heard from it. */
  readonly #heardAt = new Map<number, number>();
  /** The servers, and the DMs, that are yet to be caught up on: since when, or 0 to go by the stored marks. */
  readonly #behind = new Map<string, { since: number }>();
  readonly #timer: NodeJS.Timeout;
  #shardCount = 1;
  #isAttached = false;

  constructor(bot: Bot, inbox: Inbox) {
    this.#bot = bot;
    this.#inbox = inbox;
    this.#timer = setInterval(() => void this.#saveMarks(), MINUTE).unref();
    inBackground(bot, "Catching up", async () => (this.#isAttached = true));
  }

  heard(shard: number, at: number): void {
    this.#heardAt.set(shard, at);
  }

  event({ t: event, d: data }: GatewayDispatchPayload, shard: number, shardCount: number): void {
    const fallBehind = (key: string): void =>
      void this.#behind.set(key, { since: this.#behind.get(key)?.since ?? this.#heardAt.get(shard) ?? 0 });
    if (event === Event.Ready) {
      // Unlike a resumed session, a new one replays nothing.
      this.#shardCount = shardCount;
      for (const { id } of data.guilds) fallBehind(id);
      if (shard !== 0) return;
      fallBehind(DMS);
      this.#run(DMS, () => this.#catchUpOnDms());
    } else if (event === Event.GuildDelete) {
      if (data.unavailable) fallBehind(data.id);
      else this.#behind.delete(data.id);
    } else if (event === Event.GuildCreate && !data.unavailable) this.#run(data.id, () => this.#catchUpOnServer(data));
  }

  /** Call it before the bot's signal aborts, which gives up the events that wait. */
  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.#saveMarks();
  }

  #run(key: string, work: () => Promise<unknown>): void {
    const gap = this.#behind.get(key);
    if (!gap) return;
    const finish = async (): Promise<void> => {
      // It may have fallen behind again meanwhile.
      if (this.#behind.get(key) === gap) this.#behind.delete(key);
      // Not left to the timer: in a crash loop each start would read more than the last, and in the end never finish.
      if (this.#behind.size === 0) await this.#saveMarks();
    };
    work().then(finish, logFailure(this.#bot, "Catching up"));
  }

  /** Takes its place in each channel's lane at once, so that what was missed comes before what is new. */
  #catchUpOnServer({ id: server, channels, threads }: GatewayGuildCreateDispatchData): Promise<unknown> {
    const { registry } = this.#bot;
    const work = ([...channels, ...threads] as APITextChannel[]).map(({ id, type, parent_id, last_message_id }) => {
      const lastAt = last_message_id ? timeOf(last_message_id) : 0;
      const isForum = [ChannelType.GuildForum, ChannelType.GuildMedia].includes(type);
      if (isForum || lastAt < Date.now() - MAX_AGE_MS) return undefined;
      return this.#inbox.lanes.add(id, Date.now(), async () => {
        const isKnown = registry.channelsOf(server)?.includes(isThread(type) ? parent_id! : id);
        if (isKnown && lastAt > this.#since(server)) await this.#catchUpOnChannel(server, id);
      });
    });
    return Promise.all(work.filter((lane) => lane !== undefined));
  }

  /** Nothing says which DMs have news, so each is looked at, one at a time to leave Discord's limit to the answers. */
  async #catchUpOnDms(): Promise<void> {
    await this.#bot.attached;
    for (const channel of this.#bot.registry.channelsOf(undefined) ?? [])
      await this.#inbox.lanes.add(channel, Date.now(), () => this.#catchUpOnChannel(undefined, channel));
  }

  async #catchUpOnChannel(serverId: string | undefined, channel: string): Promise<void> {
    const { application, conversation, log } = this.#bot;
    const since = this.#since(serverId ?? DMS);
    const messages = await throughOutage(this.#bot, "Catching up", () => this.#fetchSince(channel, since));
    const own = messages.filter(({ author }) => author.id === application.botId);
    const repliedTo = new Set(own.map(({ message_reference: reference }) => reference?.message_id));

    const missed: APIMessage[] = [];
    for (const message of messages)
      if (!repliedTo.has(message.id) && (await this.#inbox.isQuestion({ message, serverId }))) missed.push(message);
    const left = missed.splice(MAX_QUESTIONS_A_CHANNEL).length;
    if (left > 0) log.warn({ channel, left }, "Too many questions were missed here. Only the latest are answered.");
    const authors = missed.reverse().map(({ author }) => author.id);
    const erasedAt = await throughOutage(this.#bot, "Catching up", () =>
      conversation.services.privacy.erasedAt(authors),
    );
    for (const [index, message] of missed.entries())
      if (timeOf(message.id) > erasedAt[index]!) await this.#inbox.take({ message, serverId });
  }

  /** Newest first. */
  async #fetchSince(channel: string, since: number): Promise<APIMessage[]> {
    const messages: APIMessage[] = [];
    for (let pages = 1; pages <= MAX_PAGES; pages++) {
      const before = messages.at(-1)?.id;
      const query = { limit: String(PAGE), ...(before && { before }) };
      const page = await this.#bot.api.get<APIMessage[]>(Routes.channelMessages(channel), query).catch(absentIfRefused);
      messages.push(...(page ?? []).filter(({ id }) => timeOf(id) > since));
      if (messages.length < pages * PAGE) break;
    }
    return messages;
  }

  /** A mark holds for the servers that its shard had, whatever the shard count is now. */
  #since(key: string): number {
    const server = key === DMS ? undefined : key;
    const marks = this.#bot.registry.marks.filter(({ shard, shardCount }) => shardOf(server, shardCount) === shard);
    const since = this.#behind.get(key)?.since || Math.max(0, ...marks.map(({ at }) => at));
    return Math.max(since - CLOCK_SKEW_MS, Date.now() - MAX_AGE_MS);
  }

  async #saveMarks(): Promise<void> {
    if (!this.#isAttached || this.#bot.signal.aborted) return;
    const shardCount = this.#shardCount;
    const { oldest } = this.#inbox.lanes;
    const until = new Map(this.#heardAt.entries().map(([shard, at]) => [shard, Math.min(at, oldest)]));
    for (const key of this.#behind.keys()) {
      const shard = shardOf(key === DMS ? undefined : key, shardCount);
      until.set(shard, Math.min(until.get(shard) ?? 0, this.#since(key)));
    }
    const marks = Array.from(until, ([shard, at]) => ({ shard, shardCount, at }));
    await this.#bot.registry.saveMarks(marks).catch((err: unknown) => {
      this.#bot.log.warn({ err }, "Could not save how far the bot has listened.");
    });
  }
}
