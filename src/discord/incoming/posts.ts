import {
  type APIAttachment,
  type APIEmbed,
  type APIMessage,
  type APIMessageComponent,
  type APIPoll,
  ComponentType,
  type Guild,
  MessageType,
} from "discord.js";
import type { Asker } from "../../conversation/visit.ts";
import type { Bot } from "../bot.ts";
import type { AttachedFile, Post } from "../route.ts";
import { surelySees } from "../servers/permissions.ts";
import { nameOf } from "../servers/visits.ts";

const MARKUP = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>|<(\/[^:<>\n]{1,100}):\d+>|<t:(-?\d{1,12})(?::\w)?>/g;

/** Events add the author's and the mentioned users' nicknames to a message. */
export type Message = APIMessage & { member?: { nick?: string | null } };
type Contents = Pick<
  APIMessage,
  "content" | "embeds" | "attachments" | "mentions" | "sticker_items" | "components" | "poll"
>;

/** Whose eyes a message is read with. */
export interface Reader {
  bot: Bot;
  server: Guild | undefined;
  asker: Pick<Asker, "id" | "roles">;
}

/** What people write. The other types are the system's notices, and commands' responses. */
export function isSpeech({ type }: APIMessage): boolean {
  return type === MessageType.Default || type === MessageType.Reply;
}

export function isByPerson(message: APIMessage): boolean {
  return isSpeech(message) && !message.author.bot && !message.author.system && message.webhook_id === undefined;
}

/** A mention of the bot or of its own managed role. A reply that pings the bot mentions it. */
export function mentionsBot({ application: { botId } }: Bot, server: Guild | undefined, message: APIMessage): boolean {
  return (
    message.mentions.some(({ id }) => id === botId) ||
    message.mention_roles.some((role) => server?.roles.cache.get(role)?.tags?.botId === botId)
  );
}

/** Without the intent, Discord sends most messages with nothing in them. */
export function isWithheld({ application }: Bot, message: APIMessage): boolean {
  const isEmpty = ({ content, embeds, attachments, sticker_items, components, poll }: Contents): boolean =>
    !content && !poll && [embeds, attachments, sticker_items, components].every((list) => !list?.length);
  return !application.readsContent && message.author.id !== application.botId && contentsOf(message).every(isEmpty);
}

/** A question's own words, without the mention at either end that only addressed the bot. */
export function questionText(reader: Reader, { content, mentions }: APIMessage): string {
  const { bot, server } = reader;
  const isAddress = (id: string): boolean => (server?.roles.cache.get(id)?.tags?.botId ?? id) === bot.application.botId;
  const text = content.replaceAll(/^\s*<@[!&]?(\d+)>[,:]?|<@[!&]?(\d+)>\s*$/g, (mention, first?: string, last = "") =>
    isAddress(first ?? (last as string)) ? "" : mention,
  );
  return withNames(reader, text, namesIn(mentions)).trim();
}

export function toPost(reader: Reader, message: Message): Post {
  const texts = contentsOf(message).map((contents, index) => {
    const { content, embeds, mentions, poll, components = [], sticker_items: stickers = [] } = contents;
    const pieces = [
      content,
      ...components.flatMap(displayedText),
      poll && pollText(poll),
      ...embeds.map(embedText),
      ...stickers.map(({ name }) => `[Sticker: ${name}]`),
    ];
    const text = withNames(reader, pieces.filter(Boolean).join("\n"), namesIn(mentions));
    return index > 0 && text ? `[Forwarded] ${text}` : text;
  });
  return {
    id: message.id,
    author: { id: message.author.id, name: nameOf(message.author, message.member?.nick) },
    text: texts.filter(Boolean).join("\n"),
    files: contentsOf(message).flatMap(({ attachments }) => attachments.map(toFile)),
    isWithheld: isWithheld(reader.bot, message) || undefined,
  };
}

function toFile({ id, filename, url, size, content_type }: APIAttachment): AttachedFile {
  return { id, name: filename, url, size, mediaType: content_type };
}

/** Writes Discord's markup as people see it. A channel that the asker cannot see stays nameless. */
export function withNames({ bot, server, asker }: Reader, text: string, users: ReadonlyMap<string, string>): string {
  return text.replaceAll(MARKUP, (_, ...[sigil, id = "", emoji, command, seconds]: (string | undefined)[]) => {
    if (seconds) return new Date(Number(seconds) * 1000).toISOString().replace(".000", "");
    if (!sigil) return emoji ?? command!;
    if (sigil === "@&") return `@${server?.roles.cache.get(id)?.name.replace(/^@/, "") ?? "unknown-role"}`;
    if (sigil !== "#") return `@${users.get(id) ?? "unknown-user"}`;
    const channel = server?.channels.cache.get(id);
    if (!server || !channel) return "#unknown-channel";
    const member = bot.atlas.peekMember(server, asker);
    return member && surelySees(channel, member) ? `#${channel.name}` : "#private-channel";
  });
}

/** The message's own, then those that it forwards. */
function contentsOf(message: APIMessage): Contents[] {
  return [message, ...(message.message_snapshots ?? []).map((snapshot) => snapshot.message)];
}

function namesIn(mentions: readonly (APIMessage["author"] & Pick<Message, "member">)[] = []): Map<string, string> {
  return new Map(mentions.map((user) => [user.id, nameOf(user, user.member?.nick)]));
}

/** A Components V2 message has its words in text displays, which sections and containers may hold. */
function displayedText(component: APIMessageComponent): string[] {
  if (component.type === ComponentType.TextDisplay) return [component.content];
  return "components" in component ? component.components.flatMap(displayedText) : [];
}

function pollText({ question, answers, results }: APIPoll): string {
  const lines = answers.map(({ answer_id, poll_media: { text, emoji } }) => {
    const votes = results?.answer_counts.find(({ id }) => id === answer_id)?.count ?? 0;
    return `- ${text ?? emoji?.name ?? ""}${results ? ` (votes: ${votes})` : ""}`;
  });
  return [`[Poll] ${question.text ?? ""}`, ...lines].join("\n");
}

function embedText({ author, title, url, description, fields = [], footer }: APIEmbed): string {
  const rows = fields.map(({ name, value }) => `${name}: ${value}`);
  const text = [author?.name, title, url, description, ...rows, footer?.text].filter(Boolean).join("\n");
  return text && `[Embed] ${text}`;
}
