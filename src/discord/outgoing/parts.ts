import { type APIMessage, RESTJSONErrorCodes as Code, MessageFlags, type RequestData, Routes } from "discord.js";
import { clip } from "../../agent/text.ts";
import { absentIfRefused, isRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { firstButtonOf, type Row } from "./buttons.ts";

const MAX_ALT_TEXT = 1024;
const PAGE = 100;
const MAX_PAGES = 20;

export interface Upload {
  name: string;
  data: Buffer;
  contentType: string;
  description?: string;
}

/** One message. */
export interface Part {
  content: string;
  components?: Row[];
  files?: Upload[];
  /** The one member whom it may notify. */
  ping?: string;
}

/**
 * The body of every send and every edit. An edit replaces all that the message had, and Discord parses its mentions
 * anew. Link previews are off, since Discord would fetch whatever address the model wrote.
 */
export function bodyOf({ content, components = [], files = [], ping }: Part, more: object = {}): RequestData {
  const attachments = files.map(({ name, description }, id) => ({
    id,
    filename: name,
    description: description && clip(description, MAX_ALT_TEXT),
  }));
  const allowed_mentions = ping ? { parse: [], users: [ping] } : { parse: [] };
  return {
    body: { content, components, attachments, allowed_mentions, flags: MessageFlags.SuppressEmbeds, ...more },
    files,
  };
}

/** Within a few minutes, Discord answers a second send with the same nonce with the first one's message. */
export async function post(bot: Bot, channel: string, part: Part, nonce: string, replyTo?: string): Promise<string> {
  const message_reference = replyTo && { message_id: replyTo, fail_if_not_exists: false };
  const body = bodyOf(part, { nonce, enforce_nonce: true, message_reference });
  try {
    return (await bot.api.call<APIMessage>("POST", Routes.channelMessages(channel), body)).id;
  } catch (error) {
    if (!replyTo || !isRefused(error, Code.CannotReplyWithoutPermissionToReadMessageHistory)) throw error;
    return post(bot, channel, part, nonce);
  }
}

export async function remove(bot: Bot, channel: string, message: string): Promise<void> {
  await bot.api.call("DELETE", Routes.channelMessage(channel, message)).catch(absentIfRefused);
}

export async function openDm({ api }: Bot, user: string): Promise<string> {
  return (await api.call<{ id: string }>("POST", Routes.userChannels(), { body: { recipient_id: user } })).id;
}

/** The bot's own messages after an id, oldest first. None where it may not read the history. */
export async function sentSince({ api, application }: Bot, channel: string, after: string): Promise<APIMessage[]> {
  const own: APIMessage[] = [];
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const query = { after, limit: String(PAGE) };
    const page = (await api.get<APIMessage[]>(Routes.channelMessages(channel), query).catch(absentIfRefused)) ?? [];
    own.push(...page.filter(({ author }) => author.id === application.botId).reverse());
    if (page.length < PAGE) break;
    after = page[0]!.id;
  }
  return own;
}

/** A fetched message has no nonce, so it is known by its button and its text, less what Discord may strip. */
export function shows(message: APIMessage, part: Part): boolean {
  const visible = (text: string): string => text.replaceAll(/[\s\p{C}\p{M}\uFFFD]/gu, "");
  return firstButtonOf(message) === firstButtonOf(part) && visible(message.content) === visible(part.content);
}
