import type { Courier, Note } from "../../conversation/schedules/courier.ts";
import type { Place } from "../../conversation/visit.ts";
import { isRefused } from "../api.ts";
import type { Bot } from "../bot.ts";
import { CLOCK_SKEW_MS, idBefore, nonceOf } from "../ids.ts";
import { type Route, SURFACE } from "../route.ts";
import { visitNow } from "../servers/visits.ts";
import { splitMessage } from "../text/split.ts";
import { sendMissing } from "./delivery.ts";
import { openDm, post, sentSince } from "./parts.ts";
import { whyMute } from "./reach.ts";
import { creditLink, smallPrint } from "./words.ts";

export function createCourier(bot: Bot): Courier {
  return {
    visitOf: (memberId, place) => visitNow(bot, memberId, place),
    post: (note) => postNote(bot, note),
    question: ({ id, visit, text, agent, lead }) => ({
      id,
      askedAt: Date.now(),
      visit,
      text,
      agent,
      surface: SURFACE,
      workflow: "Scheduled prompt",
      route: { channel: channelOf(visit.place), lead, isUnattended: true } satisfies Route,
    }),
  };
}

/** Throws when a later try may work. */
export async function tellOwner(bot: Bot, content: string): Promise<void> {
  try {
    const nonce = nonceOf(new Date().toDateString(), content.split(":")[0]!);
    await post(bot, await openDm(bot, bot.application.owners[0]), { content }, nonce);
  } catch (err) {
    if (!isRefused(err)) throw err;
    bot.log.warn({ err }, `The owner takes no DMs from the bot. It would have said: ${content}`);
  }
}

/** A note that its channel will not take goes to its owner's DM, since they asked to be told. */
async function postNote(bot: Bot, note: Note): Promise<void> {
  const { id, place, ping, credits = [] } = note;
  const small = credits.length > 0 ? `\n${smallPrint(credits.map(creditLink).join(" · "))}` : "";
  const parts = splitMessage(`<@${ping}> ${note.text}${small}`).map((content, index) => ({
    content,
    ping: index === 0 ? ping : undefined,
  }));
  const postIn = async (channel: string): Promise<void> => {
    const sent = note.maybeSent ? await sentSince(bot, channel, idBefore(note.since - CLOCK_SKEW_MS)) : [];
    await sendMissing(parts, sent, (part, index) => post(bot, channel, part, nonceOf(id, channel, index)));
  };
  try {
    await postIn(channelOf(place) ?? (await openDm(bot, ping))).catch(async (error: unknown) => {
      if (!isRefused(error) || !whyMute(bot, place, error)) throw error;
      await postIn(await openDm(bot, ping));
    });
  } catch (err) {
    if (!isRefused(err)) throw err;
    bot.log.warn({ err, channel: place.channel }, "A scheduled message could not be shown.");
  }
}

/** The bot cannot post where it came only through a member's own install. */
function channelOf({ kind, channel }: Place): string | undefined {
  return kind === "personal" ? undefined : channel;
}
