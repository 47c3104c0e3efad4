import { setTimeout as sleep } from "node:timers/promises";
import { type APIMessageComponentInteraction, MessageFlags, Routes } from "discord.js";
import { Refusal } from "../../conversation/gate.ts";
import type { Press } from "../../conversation/questions/controls.ts";
import type { Visit } from "../../conversation/visit.ts";
import { persist } from "../api.ts";
import { type Bot, logFailure } from "../bot.ts";
import { timeOf } from "../ids.ts";
import type { Button } from "../outgoing/buttons.ts";
import { setResponse } from "../outgoing/hooks.ts";
import { literal, smallPrint } from "../outgoing/words.ts";
import { type Route, routeOf } from "../route.ts";
import { describeTrace } from "./details.ts";
import { BRIEFLY } from "./respond.ts";

const TRACE_TRIES = 5;
const TRACE_PAUSE_MS = 100;

/** Carries out a press of one of a question's buttons, or throws a `Refusal`. */
export async function press(
  bot: Bot,
  data: APIMessageComponentInteraction,
  visit: Visit,
  { action, questionId, round }: Button,
): Promise<void> {
  const { controls } = bot.conversation;
  if (action === "Details") return showDetails(bot, data, visit, questionId);
  if (action === "Stop") return controls.stop(visit, questionId);

  const verdict = smallPrint(`${action === "Approve" ? "Approved" : "Denied"} by ${literal(visit.asker.name)}.`);
  // A decided request stays as a record, except as an interaction's response, which only an edit can safely follow.
  let isKept = false;
  const reroute = (saved: unknown): Route => {
    const { hook, lead, channel, replyTo, isUnattended, brought } = routeOf({ route: saved });
    const kept = { lead, channel, replyTo, isUnattended, brought, resumed: { round: round + 1, at: timeOf(data.id) } };
    isKept = action !== "Retry" && !hook;
    if (isKept) return kept;
    const fresh = hook && { id: data.id, token: data.token };
    return { ...kept, hook: fresh, slot: data.message.id, lead: action === "Retry" ? lead : verdict };
  };
  const pressed: Press = { visit, questionId, round, reroute };
  await (action === "Retry" ? controls.retry(pressed) : controls.decide(pressed, action === "Approve"));
  if (isKept) await closeRequest(bot, data, verdict).catch(logFailure(bot, "Closing an approval request"));
}

/** It names no attachments, so the request keeps its file. */
async function closeRequest(bot: Bot, { token, message }: APIMessageComponentInteraction, line: string): Promise<void> {
  const body = {
    content: `${message.content.replace(/\n?-# .*$/, "")}\n${line}`,
    components: [],
    allowed_mentions: { parse: [] },
    flags: MessageFlags.SuppressEmbeds,
  };
  await persist(() => bot.api.hook("PATCH", Routes.webhookMessage(bot.application.id, token), { body }), BRIEFLY);
}

async function showDetails(bot: Bot, data: APIMessageComponentInteraction, visit: Visit, id: string): Promise<void> {
  const { traces } = bot.conversation.services;
  let trace = await traces.get(id);
  // A trace is saved just after its reply is shown.
  for (let tries = 1; !trace && tries < TRACE_TRIES; tries++)
    trace = await sleep(TRACE_PAUSE_MS).then(() => traces.get(id));
  if (!trace) throw new Refusal("invalid", "The details of this run have expired or were deleted.");
  if (trace.asker?.id !== visit.asker.id) throw new Refusal("access", "Only the asker can see the details.");
  const part = { content: describeTrace(trace) };
  await persist(() => setResponse(bot, data, part), BRIEFLY);
}
