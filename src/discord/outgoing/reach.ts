import { RESTJSONErrorCodes as Code, PermissionFlagsBits as Permission } from "discord.js";
import type { Refusal } from "../../conversation/gate.ts";
import type { Place, Visit } from "../../conversation/visit.ts";
import { absentIfRefused, isRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { nonceOf } from "../ids.ts";
import { type Granted, namesOfMissing, permissionsIn, toSpeak } from "../servers/permissions.ts";
import { openDm, post } from "./parts.ts";

/** True where nothing is known against it: Discord then has the last word. */
export function botMay(bot: Bot, place: Place, wanted: bigint): boolean {
  const granted = grantedIn(bot, place);
  return granted === undefined || granted.has(wanted);
}

/** Why the bot can say nothing in a place, by its permissions or by the error that a send gave. */
export function whyMute(bot: Bot, place: Place, error?: unknown): string | undefined {
  const granted = grantedIn(bot, place);
  const missing = granted === undefined ? [] : namesOfMissing(granted, toSpeak(place.kind === "thread"));
  if (missing.length > 0) return `I lack the permission ${missing.join(" and ")} there`;
  const isLocked = bot.atlas.peekThread(place.server, place.channel)?.locked;
  if (isRefused(error, Code.ThreadLocked) || (isLocked && !botMay(bot, place, Permission.ManageThreads)))
    return "the thread is locked";
  return isRefused(error, Code.MissingAccess, Code.MissingPermissions) ? "I lack a permission there" : undefined;
}

export function muteNotice({ channel }: Place, why: string): string {
  return `I cannot answer in <#${channel}>: ${why}.`;
}

/** A short word by DM, for an asker whom the bot cannot reach where they asked. */
export async function tellByDm(bot: Bot, visit: Visit, refusal: Refusal, questionId: string): Promise<void> {
  if (visit.place.server === undefined || !bot.conversation.services.gate.shouldAnnounce(visit, refusal)) return;
  await openDm(bot, visit.asker.id)
    .then((dm) => post(bot, dm, { content: refusal.message }, nonceOf(questionId, "unreachable")))
    .catch(absentIfRefused);
}

function grantedIn({ atlas, application }: Bot, place: Place): Granted | undefined {
  const server = atlas.peek(place.server);
  const channel = server?.channels.cache.get(place.parent ?? place.channel);
  return channel && permissionsIn(channel, channel.guild.members.cache.get(application.botId)!);
}
