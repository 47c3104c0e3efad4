import {
  type APIInteractionResponse,
  RESTJSONErrorCodes as Code,
  InteractionResponseType,
  MessageFlags,
  Routes,
} from "discord.js";
import { Refusal } from "../../conversation/gate.ts";
import { STORE_FAILED } from "../../conversation/questions/replies.ts";
import { StoreError } from "../../store/table.ts";
import { DiscordError, isRefused, persist } from "../api.ts";
import type { Bot } from "../bot.ts";
import { followUp, type Hook, removeResponse, setResponse } from "../outgoing/hooks.ts";
import { withLift } from "../outgoing/words.ts";

/** Discord waits three seconds for the first response. */
const FIRST_RESPONSE = { patienceMs: 2500 };
export const BRIEFLY = { patienceMs: 10_000 };

/** What the member sees after the first response: a loading message, or nothing new. */
export type Waiting = "public" | "private" | "nothing";

export async function respond({ api }: Bot, { id, token }: Hook, body: APIInteractionResponse): Promise<void> {
  try {
    await persist(() => api.hook("POST", Routes.interactionCallback(id, token), { body }), FIRST_RESPONSE);
  } catch (error) {
    // A try whose reply was lost did work.
    if (!isRefused(error, Code.InteractionHasAlreadyBeenAcknowledged)) throw error;
  }
}

export function defer(bot: Bot, hook: Hook, waiting: Waiting): Promise<void> {
  if (waiting === "nothing") return respond(bot, hook, { type: InteractionResponseType.DeferredMessageUpdate });
  const data = waiting === "private" ? { flags: MessageFlags.Ephemeral } : undefined;
  return respond(bot, hook, { type: InteractionResponseType.DeferredChannelMessageWithSource, data });
}

/** Tells the member, and nobody else, why their command or press came to nothing. */
export async function tellFailure(bot: Bot, hook: Hook, waiting: Waiting, error: unknown): Promise<void> {
  const part = { content: explain(bot, error) };
  // While a public loading message stands, a follow-up would take its place and be public too.
  if (waiting === "public") await persist(() => removeResponse(bot, hook), BRIEFLY);
  if (waiting === "private") await persist(() => setResponse(bot, hook, part), BRIEFLY);
  else await followUp(bot, hook, part, true);
}

/** An error of discord.js holds the interaction's token, and what was sent. */
export function loggable(error: unknown): unknown {
  return error instanceof Error && "requestBody" in error ? new DiscordError(error) : error;
}

function explain({ log }: Bot, error: unknown): string {
  if (error instanceof Refusal) return withLift(error.message, error.liftsAt);
  log.error({ err: loggable(error) }, "A command failed.");
  if (error instanceof StoreError) return STORE_FAILED;
  return "Something went wrong on my side. The bot's log says what.";
}
