import { type APIMessage, RESTJSONErrorCodes as Code, MessageFlags, type RequestData, Routes } from "discord.js";
import { absentIfRefused, isRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { bodyOf, type Part } from "./parts.ts";

/** An interaction, which can be answered through its token for 15 minutes. */
export interface Hook {
  id: string;
  token: string;
}

export function hasExpired(error: unknown): boolean {
  return isRefused(error, Code.InvalidWebhookToken, Code.UnknownWebhook);
}

/** Doing it twice changes nothing. After a press of a button, the response is the message that the button is on. */
export async function setResponse(bot: Bot, { token }: Hook, part: Part): Promise<string> {
  return (await call(bot, token, "PATCH", bodyOf(part))).id;
}

export async function removeResponse(bot: Bot, { token }: Hook): Promise<void> {
  await call(bot, token, "DELETE").catch(absentIfRefused);
}

/** It has no nonce, so doing it twice shows it twice. */
export async function followUp(bot: Bot, { token }: Hook, part: Part, isPrivate: boolean): Promise<string> {
  const flags = MessageFlags.SuppressEmbeds | (isPrivate ? MessageFlags.Ephemeral : 0);
  return (await call(bot, token, "POST", bodyOf(part, { flags }))).id;
}

/** The webhook exists only once the interaction is deferred. If that never worked, it fails as an expired one does. */
async function call(
  bot: Bot,
  token: string,
  method: "POST" | "PATCH" | "DELETE",
  data?: RequestData,
): Promise<APIMessage> {
  const { id } = bot.application;
  await bot.deferrals.get(token);
  return bot.api.hook(method, method === "POST" ? Routes.webhook(id, token) : Routes.webhookMessage(id, token), data);
}
