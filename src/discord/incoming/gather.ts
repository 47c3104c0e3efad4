import {
  type AnyThreadChannel,
  type APIMessage,
  MessageType,
  PermissionFlagsBits as Permission,
  Routes,
} from "discord.js";
import { clip } from "../../agent/text.ts";
import type { Gathered, Question, Quote, Surface } from "../../conversation/surface.ts";
import { MINUTE } from "../../agent/durations.ts";
import { absentIfRefused, DiscordError } from "../api.ts";
import type { Bot } from "../bot.ts";
import { isAfter, timeOf } from "../ids.ts";
import { botMay } from "../outgoing/reach.ts";
import { type AttachedFile, type Brought, type Post, routeOf } from "../route.ts";
import type { ThreadNotes } from "../servers/atlas.ts";
import { type Documents, FileReader } from "./files.ts";
import { isSpeech, mentionsBot, type Reader, toPost } from "./posts.ts";

const MAX_EARLIER = 20;
const MAX_EARLIER_CHARS = 1000;
/** Enough to tell the model which of its own answers is meant. */
const MAX_KNOWN_CHARS = 300;
const BARE_REACH_MS = 5 * MINUTE;
const NO_INTENT = "Discord shows it only to a bot with the Message Content intent. Try Apps > Ask Errand on it.";

type Options = Parameters<NonNullable<Surface["gather"]>>[1];

interface Found {
  label: string;
  post: Post;
  pointedAt?: boolean;
}

export interface Sources {
  documents: Documents;
  /** Whether a message was deleted after the question came with it. */
  wasDeleted: (messageId: string) => boolean;
}

/** Reads what one question points at and what was said before it, as far as its asker can see. */
export class Gathering {
  readonly #bot: Bot;
  readonly #sources: Sources;
  readonly #question: Question;
  readonly #options: Options;
  readonly #reader: Reader;
  readonly #notices: string[] = [];

  constructor(bot: Bot, sources: Sources, question: Question, options: Options) {
    this.#bot = bot;
    this.#sources = sources;
    this.#question = question;
    this.#options = options;
    this.#reader = { bot, server: bot.atlas.peek(question.visit.place.server), asker: question.visit.asker };
  }

  async run(): Promise<Gathered> {
    const { brought } = routeOf(this.#question);
    if (!brought) return { quotes: [], notices: [] };
    const around = await this.#around(brought).catch((error: unknown): Found[] => {
      this.#options.signal.throwIfAborted();
      if (!(error instanceof DiscordError)) throw error;
      this.#notices.push("I could not get the earlier messages from Discord.");
      return [];
    });
    const pointedAt = brought.pointedAt.map((found): Found => ({ ...found, pointedAt: true }));
    const found = [...around.filter(({ post }) => !pointedAt.some((other) => other.post.id === post.id)), ...pointedAt];
    if (brought.own) found.push({ label: "attached", post: brought.own, pointedAt: true });

    // The nearest to the question get the files' caps first.
    const files = new FileReader(this.#sources.documents, this.#options.signal);
    const nearestFirst = this.#readable(found).reverse();
    const quotes = await Promise.all(nearestFirst.map((one) => this.#quote(one, files, brought.channel)));
    return {
      quotes: quotes
        .reverse()
        .flat()
        .filter(({ source }) => !source || !this.#sources.wasDeleted(source.id)),
      notices: [...brought.notices, ...this.#notices],
    };
  }

  async #around({ isBare }: Brought): Promise<Found[]> {
    const { id, visit } = this.#question;
    const { kind, server, channel: channelId } = visit.place;
    if (server === undefined || !visit.seesHistory || id === channelId) return [];
    if (kind !== "thread" && !isBare) return [];
    if (!botMay(this.#bot, visit.place, Permission.ReadMessageHistory)) {
      this.#notices.push("I could not read the earlier messages: I lack the permission Read Message History.");
      return [];
    }
    const { atlas, membership } = this.#bot;
    // A command can come from a thread that the bot may not see.
    const channel = await atlas.locate(server, channelId).catch(absentIfRefused);
    if (!channel) return [];
    // Channels are named by what the asker sees, and after a restart the cache lacks them.
    if (!channel.guild.members.cache.has(visit.asker.id)) await membership.member(channel.guild, visit.asker.id);
    if (!channel.isThread()) return this.#justSaid();
    const notes = atlas.notesOn(channel);
    const [starter, earlier] = await Promise.all([this.#starter(channel, notes), this.#earlier(notes)]);
    return [...starter, ...earlier];
  }

  /** A thread's first message is its forum post, or points at its starter. Both have the thread's own id. */
  async #starter({ id, name }: AnyThreadChannel, thread: ThreadNotes): Promise<Found[]> {
    const { knows, since } = this.#options;
    if (!thread.mayHaveStarter || knows(id)) return [];
    const at = timeOf(id);
    if (at <= (await this.#bot.conversation.services.histories.read(id)).clearedAt) return [];

    const [first] = await this.#fetch({ after: String(BigInt(id) - 1n), limit: "1" });
    const message = first?.type === MessageType.ThreadStarterMessage ? first.referenced_message : first;
    const post = message?.id === id ? toPost(this.#reader, message) : undefined;
    if (!post || post.isWithheld) thread.mayHaveStarter = false;
    if (!post) return [];
    const label = message === first ? "forum post" : "thread starter";
    const titled = { ...post, text: `[Title] ${name}\n${post.text}`.trim() };
    // However old it is, it is what the thread is about.
    return [{ label, post: titled, pointedAt: at <= since }];
  }

  /** What others said since the bot last read the thread, which includes what they said while it was answering. */
  async #earlier(thread: ThreadNotes): Promise<Found[]> {
    const { knows, since } = this.#options;
    const { lastUnread } = thread;
    const isRead = (id: string): boolean => knows(id) || timeOf(id) <= since;
    const { id: question, visit } = this.#question;
    if (lastUnread === undefined) return [];

    const unread: APIMessage[] = [];
    let hasSpoken = false;
    const query = { before: question, limit: String(MAX_EARLIER) };
    for (const message of isRead(lastUnread) ? [] : await this.#fetch(query)) {
      const isQuestion = mentionsBot(this.#bot, this.#reader.server, message);
      if (message.author.id === this.#bot.application.botId) hasSpoken = true;
      else if (isRead(message.id) || (isQuestion && hasSpoken)) break;
      else if (!isQuestion && isSpeech(message) && message.id !== visit.place.channel) unread.unshift(message);
    }
    if (unread.length === 0 && thread.lastUnread === lastUnread && !isAfter(lastUnread, question))
      thread.lastUnread = undefined;
    return unread.map((message) => {
      const post = toPost(this.#reader, message);
      return { label: "earlier", post: { ...post, text: clip(post.text, MAX_EARLIER_CHARS) } };
    });
  }

  /** A bare mention often follows its question. */
  async #justSaid(): Promise<Found[]> {
    const { id, askedAt, visit } = this.#question;
    const [last] = await this.#fetch({ before: id, limit: "1" });
    const isTheirs = last?.author.id === visit.asker.id && askedAt - timeOf(last.id) < BARE_REACH_MS;
    return isTheirs && isSpeech(last) ? [{ label: "previous", post: toPost(this.#reader, last) }] : [];
  }

  #readable(found: readonly Found[]): Found[] {
    const withheld = found.filter(({ post }) => post.isWithheld);
    const earlier = withheld.filter(({ label }) => label === "earlier").length;
    for (const { label } of withheld)
      if (label !== "earlier") this.#notices.push(`I could not read the ${label} message: ${NO_INTENT}`);
    if (earlier > 0)
      this.#notices.push(
        `I could not read ${earlier} earlier message${earlier > 1 ? "s" : ""} here: that needs the Message Content intent.`,
      );
    return found.filter(({ post }) => post.text || post.files.length > 0);
  }

  async #quote({ label, post, pointedAt }: Found, files: FileReader, channel: string | undefined): Promise<Quote[]> {
    const { id, author } = post;
    const source = id === this.#question.id ? undefined : { id, at: timeOf(id), author };
    const isOwnAnswer = author.id === this.#bot.application.botId && this.#options.knows(id);
    const text = isOwnAnswer ? clip(post.text.replaceAll(/\n-# .*/g, ""), MAX_KNOWN_CHARS) : post.text;
    const readings = await Promise.all(
      (isOwnAnswer ? [] : post.files).map((file) => files.read(file, () => this.#renew(channel, post, file))),
    );
    // Nobody asked for the files that merely came earlier.
    if (label !== "earlier") this.#notices.push(...readings.flatMap(({ notice }) => notice ?? []));
    const quotes = [...(text ? [{ label, text }] : []), ...readings.flatMap(({ quote }) => quote ?? [])];
    return quotes.map((quote) => ({ ...quote, source, pointedAt }));
  }

  async #renew(channel: string | undefined, post: Post, file: AttachedFile): Promise<string | undefined> {
    if (channel === undefined) return file.url;
    const message = await this.#bot.api.get<APIMessage>(Routes.channelMessage(channel, post.id)).catch(() => {});
    return message ? toPost(this.#reader, message).files.find(({ id }) => id === file.id)?.url : undefined;
  }

  async #fetch(query: Record<string, string>): Promise<APIMessage[]> {
    const route = Routes.channelMessages(this.#question.visit.place.channel);
    return (await this.#bot.api.get<APIMessage[]>(route, query, this.#options.signal).catch(absentIfRefused)) ?? [];
  }
}
