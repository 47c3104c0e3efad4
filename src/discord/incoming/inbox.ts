import {
  type AnyThreadChannel,
  type APIMessage,
  RESTJSONErrorCodes as Code,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  type GatewayMessageUpdateDispatchData,
  MessageType,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import type { Question } from "../../conversation/surface.ts";
import { absentIfRefused, isRefused } from "../api.ts";
import { type Bot, inBackground, logFailure, throughOutage } from "../bot.ts";
import { timeOf } from "../ids.ts";
import { routeOf } from "../route.ts";
import { placeOf } from "../servers/visits.ts";
import { Lanes } from "./lanes.ts";
import { askMention, type Mention } from "./mentions.ts";
import { isByPerson, isSpeech, mentionsBot, questionText } from "./posts.ts";

const COMMENT_FOLLOWS_MS = 10_000;

/** Sorts message events: the few that are for the bot go to their channel's lane, and the rest cost next to nothing. */
export class Inbox {
  readonly lanes: Lanes;
  readonly #bot: Bot;
  /** Messages that were taken for questions. The conversation knows the older ones. */
  readonly #taken = new LRUCache<string, true>({ max: 10_000 });
  readonly #deleted = new LRUCache<string, true>({ max: 10_000 });
  /** By channel and author. */
  readonly #forwards = new LRUCache<string, APIMessage>({ max: 500, ttl: COMMENT_FOLLOWS_MS, ttlAutopurge: true });

  constructor(bot: Bot) {
    this.#bot = bot;
    this.lanes = new Lanes(bot.attached, logFailure(bot, "Handling a message"));
  }

  event({ t: event, d: data }: GatewayDispatchPayload): void {
    if (event === Event.MessageCreate) this.#created({ message: data, serverId: data.guild_id });
    else if (event === Event.MessageUpdate) this.#updated(data);
    else if (event === Event.MessageDelete) this.#removed(data.channel_id, [data.id]);
    else if (event === Event.MessageDeleteBulk) this.#removed(data.channel_id, data.ids);
  }

  wasDeleted(messageId: string): boolean {
    return this.#deleted.has(messageId);
  }

  /** Whether a message is for the bot. Call it in the channel's lane. */
  async isQuestion({ message, serverId }: Mention): Promise<boolean> {
    const bot = this.#bot;
    if (!isByPerson(message)) return false;
    if (serverId === undefined || mentionsBot(bot, bot.atlas.peek(serverId), message)) return true;
    if (!this.#mayFollow(bot.atlas.peekThread(serverId, message.channel_id))) return false;
    return throughOutage(bot, "Reading a thread's settings", async () => {
      const channel = await bot.atlas.locate(serverId, message.channel_id);
      return (await bot.conversation.services.settings.inForce(placeOf(bot, channel))).followsThreads === true;
    });
  }

  /** Asks a question, unless it was taken before or is deleted already. Call it in the channel's lane. */
  async take(mention: Mention): Promise<void> {
    const { id } = mention.message;
    if (this.#taken.has(id) || this.#deleted.has(id)) return;
    this.#taken.set(id, true);
    await askMention(this.#bot, mention);
  }

  /** A question from before a restart may have been edited or deleted while nobody was listening. */
  recheck(question: Question): void {
    const bot = this.#bot;
    const { id, visit } = question;
    const { hook, brought } = routeOf(question);
    const channel = brought?.channel;
    if (hook || channel === undefined) return;
    inBackground(bot, "Looking at a saved question", async () => {
      try {
        const message = await bot.api.get<APIMessage>(Routes.channelMessage(channel, id));
        const server = bot.atlas.peek(visit.place.server);
        if (server && message.edited_timestamp) await bot.membership.member(server, visit.asker.id, visit.asker.roles);
        await this.#takeEdit(message, visit.place.server, visit.asker.roles);
      } catch (error) {
        if (isRefused(error, Code.UnknownMessage)) this.#removed(channel, [id]);
        else absentIfRefused(error);
      }
    });
  }

  #created(mention: Mention): void {
    const bot = this.#bot;
    const { message, serverId } = mention;
    const { id, channel_id: channel, author } = message;
    const thread = bot.atlas.peekThread(serverId, channel);
    const notes = thread && bot.atlas.notesOn(thread);
    if (notes && (id === channel || message.type === MessageType.ThreadStarterMessage)) notes.mayHaveStarter = true;
    if (author.id === bot.application.botId || !isSpeech(message)) return;

    const pass = (): void => {
      if (notes) notes.lastUnread = id;
      if (message.message_snapshots?.length) this.#forwards.set(`${channel} ${author.id}`, message);
    };
    const mayBeQuestion = !serverId || this.#mayFollow(thread) || mentionsBot(bot, bot.atlas.peek(serverId), message);
    if (!mayBeQuestion) return pass();
    if (serverId) bot.atlas.keep(serverId, author.id);
    void this.lanes.add(channel, timeOf(id), async () => {
      if (!(await this.isQuestion(mention))) return pass();
      const forward = this.#forwards.get(`${channel} ${author.id}`);
      if (forward) this.#forwards.delete(`${channel} ${author.id}`);
      await this.take({ ...mention, forward });
    });
  }

  #updated(message: GatewayMessageUpdateDispatchData): void {
    const { channel_id: channel, guild_id: serverId, member } = message;
    if (!message.edited_timestamp || !isByPerson(message)) return;
    void this.lanes.add(channel, Date.now(), () => this.#takeEdit(message, serverId, member?.roles ?? []));
  }

  /** A link preview or a new thread also updates a message, and an edit can leave the bot nothing to read. */
  async #takeEdit(message: APIMessage, serverId: string | undefined, roles: string[]): Promise<void> {
    const bot = this.#bot;
    const reader = { bot, server: bot.atlas.peek(serverId), asker: { id: message.author.id, roles } };
    const text = message.edited_timestamp && questionText(reader, message);
    if (text) await bot.conversation.controls.edit(message.id, text);
  }

  #removed(channel: string, ids: readonly string[]): void {
    const bot = this.#bot;
    const messages = ids.map((id) => ({ id, at: timeOf(id) }));
    for (const id of ids) this.#deleted.set(id, true);
    const forget = async (): Promise<void> => {
      await bot.conversation.forgetMessages(channel, messages);
      // A thread has the id of the message that it hangs from, and its history may quote that.
      for (const message of messages)
        if (message.id !== channel && (await bot.conversation.services.histories.directory.has(message.id)))
          await bot.conversation.forgetMessages(message.id, [message]);
    };
    void this.lanes.add(channel, Date.now(), async () => inBackground(bot, "Forgetting a deleted message", forget));
  }

  #mayFollow(thread: AnyThreadChannel | undefined): boolean {
    const { readsContent, botId } = this.#bot.application;
    return readsContent && thread?.ownerId === botId;
  }
}
