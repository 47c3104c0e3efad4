import { setTimeout as sleep } from "node:timers/promises";
import { type APIMessage, PermissionFlagsBits as Permission, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import type { RunEvent } from "../../agent/events.ts";
import { clip } from "../../agent/text.ts";
import type { Question, Ticket, Watcher } from "../../conversation/surface.ts";
import { isRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { CLOCK_SKEW_MS, idBefore, nonceOf } from "../ids.ts";
import { type Route, routeOf } from "../route.ts";
import { buttonRows, firstButtonOf, parseButton } from "./buttons.ts";
import { setResponse } from "./hooks.ts";
import { bodyOf, type Part, post, sentSince } from "./parts.ts";
import { botMay } from "./reach.ts";
import { literal, smallPrint } from "./words.ts";

/** An answer that comes sooner costs Discord one call. */
const FIRST_TICK_MS = 250;
const TICK_MS = 1000;
const PROGRESS_AFTER_MS = 5000;
const BETWEEN_EDITS_MS = 3000;
/** Discord shows it for ten seconds. */
const TYPING_MS = 8000;
const TYPING_PATIENCE_MS = 1500;

/** The channels that show the bot as typing. Its next message there ends that. */
export const typingIn = new LRUCache<string, true>({ max: 10_000, ttl: TYPING_MS });

/** What the bot has sent in a question's channel since its present round began. */
export function sentInRound(bot: Bot, channel: string, question: Question, route: Route): Promise<APIMessage[]> {
  const began = route.resumed?.at ?? question.askedAt;
  // A schedule's time is from this machine's clock, and the others from Discord's.
  const after = idBefore(route.isUnattended ? began - CLOCK_SKEW_MS : began);
  return sentSince(bot, channel, route.slot ? String(BigInt(route.slot) - 1n) : after);
}

/** Finds a progress message whose id was never saved. */
export function progressAmong(sent: readonly APIMessage[], questionId: string): string | undefined {
  return sent.find((message) => {
    const button = parseButton(firstButtonOf(message) ?? "");
    return button?.action === "Stop" && button.questionId === questionId;
  })?.id;
}

/** Shows that a question is being worked on: by typing, and after five seconds by a message with a Stop button. */
export class Progress implements Watcher {
  readonly #bot: Bot;
  readonly #ticket: Ticket;
  readonly #tools = new Map<string, string>();
  #timer: NodeJS.Timeout | undefined;
  #typing: { call: Promise<unknown>; abort: AbortController } | undefined;
  #showing: Promise<void> | undefined;
  #shown: string | undefined;
  /** Never, until the question's turn comes. */
  #dueAt = Infinity;
  #hasBegun = false;

  constructor(bot: Bot, ticket: Ticket) {
    this.#bot = bot;
    this.#ticket = ticket;
    this.#timer = setTimeout(() => this.#tick(), FIRST_TICK_MS).unref();
  }

  event(event: RunEvent): void {
    if (!this.#hasBegun) this.#dueAt = Math.min(this.#dueAt, Date.now() + PROGRESS_AFTER_MS);
    this.#hasBegun = true;
    if (event.type === "tool_started") this.#tools.set(event.call.id, event.call.name);
    else if (event.type === "tool_finished") this.#tools.delete(event.result.callId);
  }

  /** Waits for calls in flight, which would otherwise land on top of the answer. */
  async end(): Promise<void> {
    clearTimeout(this.#timer);
    const typing = this.#typing;
    if (typing) {
      await Promise.race([typing.call, sleep(TYPING_PATIENCE_MS, undefined, { ref: false })]);
      typing.abort.abort();
    }
    await this.#showing;
  }

  #tick(): void {
    this.#timer = setTimeout(() => this.#tick(), TICK_MS).unref();
    const route = routeOf(this.#ticket.question);
    const { channel, hook, slot, resumed } = route;
    if (channel === undefined || route.isUnattended || this.#showing || this.#typing) return;
    if (!hook && this.#bot.api.isBusy) return;
    // The buttons of the message that was pressed must go at once.
    const isDue = Date.now() >= this.#dueAt || (resumed && slot && this.#shown === undefined);
    if (isDue) this.#showing = this.#show(route, channel).finally(() => (this.#showing = undefined));
    // An edit does not end typing, so there is none once the answer is to replace a message.
    else if (!hook && !slot && !typingIn.has(channel)) this.#type(channel);
  }

  #type(channel: string): void {
    typingIn.set(channel, true);
    const abort = new AbortController();
    const call = this.#bot.api
      .call("POST", Routes.channelTyping(channel), { signal: abort.signal })
      .catch((err: unknown) => this.#bot.log.debug({ err }, "Could not show typing."))
      .finally(() => (this.#typing = undefined));
    this.#typing = { call, abort };
  }

  async #show(route: Route, channel: string): Promise<void> {
    const tools = [...new Set(this.#tools.values())].join(", ");
    const content = smallPrint(tools ? `Using ${literal(clip(tools, 200))}…` : "Thinking…");
    if (content === this.#shown) return;
    this.#shown = content;
    const components = buttonRows(["Stop"], this.#ticket.question.id, route.resumed?.round ?? 0);
    try {
      const slot = await this.#send(route, channel, { content, components });
      if (slot !== route.slot) await this.#ticket.reroute({ ...route, slot });
      this.#dueAt = Date.now() + BETWEEN_EDITS_MS;
    } catch (err) {
      this.#bot.log.debug({ err }, "Could not show progress.");
      this.#dueAt = isRefused(err) ? Infinity : Date.now() + BETWEEN_EDITS_MS;
      if (isRefused(err)) return;
      this.#shown = undefined;
      if (!route.slot && !route.hook)
        await this.#ticket.reroute({ ...routeOf(this.#ticket.question), hasStrayProgress: true }).catch(() => {});
    }
  }

  async #send(route: Route, channel: string, part: Part): Promise<string> {
    const [bot, { question, maybeSent }] = [this.#bot, this.#ticket];
    if (route.hook) return setResponse(bot, route.hook, part);
    const isInDoubt = !route.slot && (maybeSent || route.hasStrayProgress);
    const slot = isInDoubt ? progressAmong(await sentInRound(bot, channel, question, route), question.id) : route.slot;
    if (slot) return (await bot.api.call<APIMessage>("PATCH", Routes.channelMessage(channel, slot), bodyOf(part))).id;

    typingIn.delete(channel);
    const replyTo = botMay(bot, question.visit.place, Permission.ReadMessageHistory) ? route.replyTo : undefined;
    return post(bot, channel, part, nonceOf(question.id, route.resumed?.round ?? 0, "progress"), replyTo);
  }
}
