import type { Log } from "../agent/log.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { HOUR } from "../agent/durations.ts";
import type { Visit } from "../conversation/visit.ts";
import { type Api, persist } from "./api.ts";
import type { Application } from "./application.ts";
import type { Atlas } from "./servers/atlas.ts";
import type { Membership } from "./servers/membership.ts";
import type { Registry } from "./servers/registry.ts";

/** What every part of the Discord layer works with. */
export interface Bot {
  api: Api;
  application: Application;
  atlas: Atlas;
  membership: Membership;
  registry: Registry;
  conversation: Conversation;
  log: Log;
  /** By token: the deferrals that are on their way. They never reject. */
  deferrals: Map<string, Promise<void>>;
  /** Resolves once questions can be asked. Events that come earlier wait for it. */
  attached: Promise<void>;
  /** Aborts when the bot stops. */
  signal: AbortSignal;
}

/** Tries a step through an outage of Discord or the store, and logs the first failure. */
export function throughOutage<T>({ log, signal }: Bot, what: string, step: () => Promise<T>): Promise<T> {
  let failures = 0;
  const onFailure = (err: unknown): void => {
    if (failures++ === 0) log.warn({ err }, `${what} failed, and will be tried again.`);
  };
  return persist(step, { patienceMs: HOUR, signal, onFailure });
}

/** For work that nobody waits for. It begins once the bot is attached. */
export function inBackground(bot: Bot, what: string, step: () => Promise<unknown>): void {
  bot.attached.then(() => throughOutage(bot, what, step)).catch(logFailure(bot, what));
}

export function logFailure({ log, signal }: Bot, what: string): (error: unknown) => void {
  return (err) => {
    if (!signal.aborted) log.error({ err }, `${what} failed.`);
  };
}

/** Notes where the bot serves somebody, before it stores anything else about that place. */
export async function register(bot: Bot, visit: Visit): Promise<void> {
  if (bot.conversation.services.gate.check(visit)) return;
  // A store that is down is reported to the member by whatever comes next.
  await bot.registry.note(visit).catch(logFailure(bot, "Noting a channel"));
}
