import { type APIAttachment, type APIEmbed, type APIMessage, MessageType } from "discord-api-types/v10";
import type { Asker } from "../../conversation/visit.ts";
import type { Bot } from "../bot.ts";
import type { AttachedFile, Post } from "../route.ts";
import { type Server, surelySees } from "../servers/atlas.ts";
import { nameOf } from "../servers/visits.ts";

const MARKUP = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>|<(\/[^:<>\n]{1,100}):\d+>|<t:(-?\d{1,12})(?::\w)?>/g;

/** Events add the author's and the mentioned users' nicknames to a message. */
export type Message = APIMessage & { member?: { nick?: string | null } };
type Contents = Pick<APIMessage, "content" | "embeds" | "attachments" | "mentions" | "sticker_items">;

/** Whose eyes a message is read with. */
export interface Reader {
  bot: Bot;
  server: Server | undefined;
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
export function mentionsBot({ application: { botId } }: Bot, server: Server | undefined, message: APIMessage): boolean {
  return (
    message.mentions.some(({ id }) => id === botId) ||
    message.mention_roles.some((role) => server?.roles.get(role)?.botId === botId)
  );
}

/** Without the intent, Discord sends most messages with nothing in them. */
export function isWithheld({ application }: Bot, message: APIMessage): boolean {
  const isEmpty = ({ content, embeds, attachments, sticker_items }: Contents): boolean =>
    !content && embeds.length === 0 && attachments.length === 0 && !sticker_items?.length;
  return !application.readsContent && message.author.id !== application.botId && contentsOf(message).every(isEmpty);
}

/** A question's own words, without the mention at either end that only addressed the bot. */
export function questionText(reader: Reader, { content, mentions }: APIMessage): string {
  const { bot, server } = reader;
  const isAddress = (id: string): boolean => (server?.roles.get(id)?.botId ?? id) === bot.application.botId;
  const text = content.replaceAll(/^\s*<@[!&]?(\d+)>[,:]?|<@[!&]?(\d+)>\s*$/g, (mention, first?: string, last = "") =>
    isAddress(first ?? (last as string)) ? "" : mention,
  );
  return withNames(reader, text, namesIn(mentions)).trim();
}

export function toPost(reader: Reader, message: Message): Post {
  const texts = contentsOf(message).map(({ content, embeds, mentions, sticker_items: stickers = [] }, index) => {
    const pieces = [content, ...embeds.map(embedText), ...stickers.map(({ name }) => `[Sticker: ${name}]`)];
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

export function toFile({ id, filename, url, size, content_type }: APIAttachment): AttachedFile {
  return { id, name: filename, url, size, mediaType: content_type };
}

/** Writes Discord's markup as people see it. A channel that the asker cannot see stays nameless. */
export function withNames({ server, asker }: Reader, text: string, users: ReadonlyMap<string, string>): string {
  return text.replaceAll(MARKUP, (_, ...[sigil, id = "", emoji, command, seconds]: (string | undefined)[]) => {
    if (seconds) return new Date(Number(seconds) * 1000).toISOString().replace(".000", "");
    if (!sigil) return emoji ?? command!;
    if (sigil === "@&") return `@${server?.roles.get(id)?.name.replace(/^@/, "") ?? "unknown-role"}`;
    if (sigil !== "#") return `@${users.get(id) ?? "unknown-user"}`;
    const channel = server?.channels.get(id);
    if (!server || !channel) return "#unknown-channel";
    const member = { id: asker.id, roles: asker.roles.filter((role) => role !== server.id) };
    return surelySees(server, channel, member) ? `#${channel.name}` : "#private-channel";
  });
}

/** The message's own, then those that it forwards. */
function contentsOf(message: APIMessage): Contents[] {
  return [message, ...(message.message_snapshots ?? []).map((snapshot) => snapshot.message)];
}

function namesIn(mentions: readonly (APIMessage["author"] & Pick<Message, "member">)[] = []): Map<string, string> {
  return new Map(mentions.map((user) => [user.id, nameOf(user, user.member?.nick)]));
}

function embedText({ author, title, url, description, fields = [], footer }: APIEmbed): string {
  const rows = fields.map(({ name, value }) => `${name}: ${value}`);
  const text = [author?.name, title, url, description, ...rows, footer?.text].filter(Boolean).join("\n");
  return text && `[Embed] ${text}`;
}
