import {
  type APIMessage,
  ChannelType,
  RESTJSONErrorCodes as Code,
  type Guild,
  type GuildBasedChannel,
  MessageReferenceType,
  PermissionFlagsBits as Permission,
} from "discord.js";
import { clip } from "../../agent/text.ts";
import { Refusal } from "../../conversation/gate.ts";
import type { Question } from "../../conversation/surface.ts";
import type { Visit } from "../../conversation/visit.ts";
import { absentIfRefused, isRefused } from "../api.ts";
import { type Bot, inBackground, register, throughOutage } from "../bot.ts";
import { nonceOf, timeOf } from "../ids.ts";
import { post } from "../outgoing/parts.ts";
import { botMay, muteNotice, tellByDm, whyMute } from "../outgoing/reach.ts";
import { withLift } from "../outgoing/words.ts";
import { type Brought, type Route, SURFACE } from "../route.ts";
import { nameOf, placeOf, visitInDm, visitOfMember } from "../servers/visits.ts";
import { isWithheld, type Message, questionText, type Reader, toPost } from "./posts.ts";

const MAX_THREAD_NAME = 60;
const TO_OPEN_THREADS = Permission.CreatePublicThreads | Permission.SendMessagesInThreads;
const NO_WORDS = "(No words: respond to what I attached or pointed at, or else ask what I need.)";

/** A message for the bot. One that was fetched, and not sent by the gateway, has no `member`. */
export interface Mention {
  message: Message & { member?: { roles: string[] } };
  serverId: string | undefined;
  /** What its author forwarded just before it: Discord sends a forward and its comment as two messages. */
  forward?: APIMessage;
}

/** Puts a message to the conversation. Resolves once it is saved or turned away. */
export async function askMention(bot: Bot, mention: Mention): Promise<void> {
  const { message, serverId } = mention;
  const asked = await throughOutage(bot, "Looking up an asker", () => visitOf(bot, mention).catch(absentIfRefused));
  if (!asked) return;
  const { gate } = bot.conversation.services;
  const reader: Reader = { bot, server: bot.atlas.peek(serverId), asker: asked.asker };
  const text = questionText(reader, message);

  if (serverId && isWithheld(bot, message)) {
    const why = `I could not read that: without the Message Content intent, Discord shows me only what mentions <@${bot.application.botId}> itself, not my role.`;
    return announce(bot, message, asked, gate.turnAway(asked, gate.check(asked) ?? new Refusal("invalid", why)));
  }

  await register(bot, asked);
  const visit = reader.server ? await moveToThread(bot, reader.server, message, asked, text) : asked;
  const mute = whyMute(bot, visit.place);
  if (mute) {
    const refusal = gate.check(visit) ?? new Refusal("access", muteNotice(visit.place, mute));
    return announce(bot, message, visit, gate.turnAway(visit, refusal));
  }

  const { channel } = visit.place;
  const replyTo = channel === message.channel_id ? message.id : undefined;
  const question: Question = {
    id: message.id,
    askedAt: timeOf(message.id),
    visit,
    text: text || NO_WORDS,
    surface: SURFACE,
    workflow: serverId ? "Discord mention" : "Discord DM",
    route: { channel, replyTo, brought: broughtBy(reader, mention, visit, text) } satisfies Route,
  };
  const admission = await bot.conversation.ask(question);
  if (admission.status === "refused") announce(bot, message, asked, admission.refusal);
}

async function visitOf(bot: Bot, { message, serverId }: Mention): Promise<Visit | undefined> {
  const { author: user, channel_id: channel } = message;
  if (serverId === undefined) return visitInDm(bot, user, channel);
  const where = await bot.atlas.locate(serverId, channel);
  const member = await bot.membership.member(where.guild, user.id, message.member?.roles);
  // A cached member's nickname may be out of date.
  return (
    member && visitOfMember(bot, where, member, nameOf(user, message.member ? message.member.nick : member.nickname))
  );
}

function broughtBy(reader: Reader, { message, forward }: Mention, visit: Visit, text: string): Brought {
  const brought: Brought = { channel: message.channel_id, pointedAt: [], notices: [] };
  const own = toPost(reader, { ...message, content: "" });
  if (own.text || own.files.length > 0) brought.own = { ...own, isWithheld: undefined };
  if (forward) brought.pointedAt.push({ label: "forwarded", post: toPost(reader, forward) });

  const { message_reference: reference, referenced_message: repliedTo } = message;
  if (reference && reference.type !== MessageReferenceType.Forward && visit.seesHistory) {
    if (repliedTo) brought.pointedAt.push({ label: "replied-to", post: toPost(reader, repliedTo) });
    else brought.notices.push("I could not get the message that you replied to.");
  }
  if (!text && !brought.own && brought.pointedAt.length === 0) brought.isBare = true;
  return brought;
}

/** Where the settings say so, a question in a channel is answered in a thread that hangs from it. */
async function moveToThread(bot: Bot, server: Guild, message: APIMessage, visit: Visit, text: string): Promise<Visit> {
  const { conversation, application, atlas, api } = bot;
  const { place } = visit;
  const parent = server.channels.cache.get(place.channel);
  if (parent?.type !== ChannelType.GuildText && parent?.type !== ChannelType.GuildAnnouncement) return visit;

  const find = (): Promise<GuildBasedChannel> => atlas.locate(server.id, message.id);
  const open = async (): Promise<GuildBasedChannel | undefined> => {
    // An earlier process may have opened it, and then this question is known only there.
    if (message.thread) return throughOutage(bot, "Looking up a thread", find);
    const { opensThreads } = await conversation.services.settings.inForce(place);
    if (!opensThreads || !botMay(bot, place, TO_OPEN_THREADS) || (await conversation.wouldRefuse(visit))) return;
    // It may have been answered in the channel before the setting changed.
    if (await conversation.services.histories.hasRecorded(place.channel, message.id, timeOf(message.id))) return;
    const title = conversation.services.redact(text).replaceAll(/\s+/g, " ");
    const name = clip(title || `Question from ${visit.asker.name}`, MAX_THREAD_NAME);
    return throughOutage(bot, "Opening a thread", () =>
      api
        .run<GuildBasedChannel>(() => parent.threads.create({ name, startMessage: message.id }))
        .catch((error: unknown) => {
          if (!isRefused(error, Code.ThreadAlreadyCreatedForMessage)) throw error;
          return find();
        }),
    );
  };
  const thread = await open().catch((err: unknown) => bot.log.warn({ err }, "Could not open a thread."));
  if (!thread?.isThread() || thread.ownerId !== application.botId) return visit;
  atlas.notesOn(thread).openedFor = visit.asker.id;
  return { ...visit, place: placeOf(bot, thread) };
}

/** It is not awaited, so that the channel's next question need not wait for it. */
function announce(bot: Bot, message: APIMessage, visit: Visit, refusal: Refusal): void {
  const { place } = visit;
  const { gate } = bot.conversation.services;
  if (whyMute(bot, place)) {
    // Whoever the bot does not serve gets no DM from it.
    if (!gate.check(visit)) inBackground(bot, "Telling the asker", () => tellByDm(bot, visit, refusal, message.id));
  } else if (gate.shouldAnnounce(visit, refusal)) {
    const part = { content: withLift(refusal.message, refusal.liftsAt) };
    const replyTo = botMay(bot, place, Permission.ReadMessageHistory) ? message.id : undefined;
    const send = (): Promise<string> => post(bot, message.channel_id, part, nonceOf(message.id, "refusal"), replyTo);
    inBackground(bot, "Posting a refusal", () => send().catch(absentIfRefused));
  }
}
