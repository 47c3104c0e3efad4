import { type APIMessage, MessageFlags, RESTJSONErrorCodes as Code, Routes } from "discord-api-types/v10";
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
export async function setResponse({ api, application }: Bot, { token }: Hook, part: Part): Promise<string> {
  return (await api.hook<APIMessage>("PATCH", Routes.webhookMessage(application.id, token), bodyOf(part))).id;
}

export async function removeResponse({ api, application }: Bot, { token }: Hook): Promise<void> {
  await api.hook("DELETE", Routes.webhookMessage(application.id, token)).catch(absentIfRefused);
}

/** It has no nonce, so doing it twice shows it twice. */
export async function followUp(bot: Bot, { token }: Hook, part: Part, isPrivate: boolean): Promise<string> {
  const flags = MessageFlags.SuppressEmbeds | (isPrivate ? MessageFlags.Ephemeral : 0);
  const route = Routes.webhook(bot.application.id, token);
  return (await bot.api.hook<APIMessage>("POST", route, bodyOf(part, { flags }))).id;
}
