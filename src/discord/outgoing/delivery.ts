import { type APIMessage, RESTJSONErrorCodes as Code, PermissionFlagsBits as Permission, Routes } from "discord.js";
import { clip, messageOf } from "../../agent/text.ts";
import { Refusal } from "../../conversation/gate.ts";
import type { Reply, Ticket } from "../../conversation/surface.ts";
import { isRefused } from "../api.ts";
import { type Bot, logFailure } from "../bot.ts";
import { isAfter, nonceOf } from "../ids.ts";
import { type Route, routeOf } from "../route.ts";
import { compose, type Layout } from "./compose.ts";
import { followUp, hasExpired, type Hook, removeResponse, setResponse } from "./hooks.ts";
import { bodyOf, openDm, type Part, post, remove, shows } from "./parts.ts";
import { progressAmong, sentInRound, typingIn } from "./progress.ts";
import { botMay, muteNotice, tellByDm, whyMute } from "./reach.ts";
import { literal, smallPrint } from "./words.ts";

const MAX_ECHO_CHARS = 200;
const NO_ATTACH_FILES = "I lack the permission Attach Files here";
/** The message is gone or closed to edits, and a new one can still be sent. */
const UNEDITABLE = [Code.UnknownMessage, Code.InvalidActionOnArchivedThread];
const NOBODY_THERE = [Code.UnknownChannel, Code.UnknownGuild, Code.CannotSendMessagesToThisUser, 50_278];

/**
 * One try at showing a reply exactly once. An edit can be repeated. A send has a nonce, and after a try that may have
 * worked it is first looked for, since Discord keeps a nonce for only a few minutes.
 */
export class Delivery {
  readonly #bot: Bot;
  readonly #ticket: Ticket;
  readonly #reply: Reply;
  #route: Route;
  #maybeSent: boolean;

  constructor(bot: Bot, ticket: Ticket, reply: Reply) {
    this.#bot = bot;
    this.#ticket = ticket;
    this.#reply = reply;
    this.#route = routeOf(ticket.question);
    this.#maybeSent = ticket.maybeSent;
  }

  async run(): Promise<string[]> {
    const reply = this.#reply;
    if (this.#route.shownRound === reply.round) return [this.#route.slot!];
    const ids = await this.#send(reply)
      .catch((error: unknown) => {
        if (!this.#isAboutContent(error) || !this.#compose(reply).at(-1)?.files?.length) throw error;
        return this.#send(reply, isRefused(error, Code.MissingPermissions) ? NO_ATTACH_FILES : "Discord refused it");
      })
      .catch((error: unknown) => {
        if (!this.#isAboutContent(error) || isRefused(error, Code.MissingPermissions)) throw error;
        this.#bot.log.warn({ err: error, question: this.#ticket.question.id }, "Discord refused a reply.");
        const text = `Discord would not show my reply. ${literal(clip(messageOf(error), 200))}`;
        return this.#send({ ...reply, kind: "failure", text, notices: [], attachments: [], openUntil: undefined });
      })
      .catch((error: unknown) => this.#giveUp(error));
    // So that the request can be closed or taken down later.
    if (reply.openUntil !== undefined && ids.length > 0)
      await this.#reroute({ slot: ids.at(-1), shownRound: reply.round });
    return ids;
  }

  async #send(reply: Reply, noFiles?: string): Promise<string[]> {
    const { hook, isHookLost, lead } = this.#route;
    const { private: isPrivate, visit, text } = this.#ticket.question;
    try {
      return await (hook && !isHookLost ? this.#toHook(hook, reply, noFiles) : this.#toChannel(reply, noFiles));
    } catch (error) {
      const isLostNow = hook && !isHookLost && (hasExpired(error) || isRefused(error, ...UNEDITABLE));
      const mayBeShown = this.#maybeSent;
      this.#maybeSent = true;
      if (!isLostNow || isPrivate || visit.place.kind === "personal") throw error;
      // With a new first line, a response that is there already would not be recognised.
      const asked = smallPrint(`<@${visit.asker.id}> asked: ${literal(clip(text, MAX_ECHO_CHARS))}`);
      await this.#reroute({
        isHookLost: true,
        lead: mayBeShown ? lead : this.#bot.conversation.services.redact(asked),
      });
      return this.#toChannel(reply, noFiles);
    }
  }

  async #toChannel(reply: Reply, noFiles?: string): Promise<string[]> {
    const [bot, { question }] = [this.#bot, this.#ticket];
    const parts = this.#compose(reply, { noFiles: this.#may(Permission.AttachFiles) ? noFiles : NO_ATTACH_FILES });
    const channel = this.#route.channel ?? (await openDm(bot, question.visit.asker.id));
    const sent = this.#maybeSent || this.#route.hasStrayProgress ? await this.#look(channel) : [];
    const slot = this.#route.slot ?? progressAmong(sent, question.id);
    const replyTo = this.#may(Permission.ReadMessageHistory) ? this.#route.replyTo : undefined;

    const ids = await sendMissing(parts, sent, async (part, index) => {
      if (index === 0 && slot && !this.#route.hook) {
        try {
          return (await bot.api.call<APIMessage>("PATCH", Routes.channelMessage(channel, slot), bodyOf(part))).id;
        } catch (error) {
          if (!isRefused(error, ...UNEDITABLE)) throw error;
        }
      }
      typingIn.delete(channel);
      const nonce = nonceOf(question.id, reply.round, reply === this.#reply ? index : "refused");
      return post(bot, channel, part, nonce, index === 0 ? replyTo : undefined);
    });
    if (slot && !ids.includes(slot) && (!this.#maybeSent || sent.some(({ id }) => id === slot)))
      await remove(bot, channel, slot);
    return ids;
  }

  async #toHook(hook: Hook, reply: Reply, noFiles?: string): Promise<string[]> {
    const [bot, { question }, { channel }] = [this.#bot, this.#ticket, this.#route];
    const isPrivate = question.private === true;
    const parts = this.#compose(reply, { noFiles });
    const canLook = !isPrivate && question.visit.place.kind !== "personal" && this.#may(Permission.ReadMessageHistory);
    if (canLook || parts.length === 1) {
      const sent = this.#maybeSent && parts.length > 1 ? await this.#look(channel!) : [];
      return sendMissing(parts, sent, async (part, index) => {
        const id = await (index === 0 ? setResponse(bot, hook, part) : followUp(bot, hook, part, isPrivate));
        this.#maybeSent = true;
        return id;
      });
    }

    // These follow-ups cannot be looked for. After one that may have failed, the response gets the whole as a file.
    const { followUps } = this.#route;
    const first = followUps === "begun" ? this.#compose(reply, { inOneMessage: true })[0]! : parts[0]!;
    const ids = [await setResponse(bot, hook, first)];
    if (followUps) return ids;
    await this.#reroute({ followUps: "begun" });
    for (const part of parts.slice(1)) ids.push(await followUp(bot, hook, part, isPrivate));
    await this.#reroute({ followUps: "sent" });
    return ids;
  }

  /** What the bot has sent in this round, less what plainly belongs to another question. */
  async #look(channel: string): Promise<APIMessage[]> {
    const { question } = this.#ticket;
    const { hook, replyTo, slot } = this.#route;
    const sent = await sentInRound(this.#bot, channel, question, this.#route);
    return sent.filter(({ id, interaction_metadata: interaction, message_reference: reference }) => {
      if (id === slot) return true;
      if (interaction) return interaction.id === hook?.id;
      return !reference?.message_id || reference.message_id === replyTo;
    });
  }

  /** No later try can work. Anything but a refusal is thrown on. */
  async #giveUp(error: unknown): Promise<string[]> {
    if (!isRefused(error)) throw error;
    const [bot, { id, visit }] = [this.#bot, this.#ticket.question];
    const why = whyMute(bot, visit.place, error);
    bot.log.warn({ err: error, question: id, channel: visit.place.channel, why }, "A reply could not be shown.");
    if (why && !this.#ticket.question.private)
      await tellByDm(bot, visit, new Refusal("access", muteNotice(visit.place, why)), id).catch(
        logFailure(bot, "Telling the asker"),
      );
    return [];
  }

  /** Whether another message might be taken where this one was refused. */
  #isAboutContent(error: unknown): boolean {
    if (!isRefused(error) || hasExpired(error) || isRefused(error, ...UNEDITABLE, ...NOBODY_THERE)) return false;
    const { place } = this.#ticket.question.visit;
    return whyMute(this.#bot, place, isRefused(error, Code.MissingPermissions) ? undefined : error) === undefined;
  }

  #compose(reply: Reply, layout: Partial<Layout> = {}): Part[] {
    return compose(reply, { questionId: this.#ticket.question.id, lead: this.#route.lead, ...layout });
  }

  #may(permission: bigint): boolean {
    return botMay(this.#bot, this.#ticket.question.visit.place, permission);
  }

  /** The route changes in memory even if the store fails, and a reply in hand is still worth delivering. */
  async #reroute(changes: Partial<Route>): Promise<void> {
    this.#route = { ...this.#route, ...changes };
    await this.#ticket.reroute(this.#route).catch(logFailure(this.#bot, "Saving a reply's progress"));
  }
}

/** Takes down the progress message or the open request of a question that was deleted. */
export async function retract(bot: Bot, { question }: Ticket): Promise<void> {
  const { hook, channel, slot } = routeOf(question);
  if (hook) await removeResponse(bot, hook);
  else if (channel && slot) await remove(bot, channel, slot);
}

/** Sends, in order, the parts that are not among the messages sent already. Gives every part's id. */
export async function sendMissing(
  parts: readonly Part[],
  sent: readonly APIMessage[],
  send: (part: Part, index: number) => Promise<string>,
): Promise<string[]> {
  const ids: string[] = [];
  for (const [index, part] of parts.entries()) {
    const found = sent.find((message) => isAfter(message.id, ids.at(-1) ?? "") && shows(message, part));
    ids.push(found?.id ?? (await send(part, index)));
  }
  return ids;
}
