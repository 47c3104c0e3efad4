import { z } from "zod";
import { messagePayload } from "../payloads.ts";
import { invalidForm, refusal } from "../refusal.ts";
import { type Channel, ChannelType } from "../world/channel.ts";
import { Message } from "../world/message.ts";
import { now } from "../world/snowflake.ts";
import { id, optional, parseForm, text } from "./form.ts";
import { readMessage } from "./message-rules.ts";
import { type Call, channelOf, need, needUnlocked, type Routes } from "./route.ts";

const sendForm = z.object({
  nonce: optional(z.union([z.int(), text(0, 25)])),
  enforce_nonce: optional(z.boolean()),
  message_reference: optional(
    z.object({ message_id: id, channel_id: optional(id), fail_if_not_exists: optional(z.boolean()) }),
  ),
});

const historyQuery = z
  .object({
    limit: z.coerce.number().int().min(1).max(100).default(50),
    before: id.optional(),
    after: id.optional(),
    around: id.optional(),
  })
  .refine(({ before, after, around }) => [before, after, around].filter(Boolean).length <= 1, {
    error: "Only one of before, after and around may be given.",
  });

export const messageRoutes: Routes = {
  "POST /channels/:channel/messages": send,

  "POST /channels/:channel/typing": (call) => {
    writable(call).typing.push(now());
  },

  "GET /channels/:channel/messages": (call) => {
    const channel = channelOf(call);
    const { limit, before, after, around } = parseForm(historyQuery, call.query);
    if (!channel.can(call.world.bot, "ReadMessageHistory")) return [];
    let start = (before ? channel.position(before) : channel.messages.length) - limit;
    if (after) start = channel.position(String(BigInt(after) + 1n));
    if (around) start = channel.position(around) - Math.floor(limit / 2);
    const page = channel.messages.slice(Math.max(0, start), start + limit);
    return page.reverse().map((message) => show(call, message));
  },

  "GET /channels/:channel/messages/:message": (call) => {
    if (!channelOf(call).can(call.world.bot, "ReadMessageHistory")) throw refusal(50001, "ReadMessageHistory");
    return show(call, messageOf(call));
  },

  "PATCH /channels/:channel/messages/:message": (call) => {
    const message = messageOf(call);
    if (message.author !== call.world.bot) throw refusal(50005);
    if (message.isSystem) throw refusal(50021);
    if (message.channel.archived) throw refusal(50083);
    needUnlocked(call, message.channel);
    const { contents, allowedMentions } = readSendable(call, message.channel, call.body, message);
    return show(call, message.edit(contents, allowedMentions));
  },

  "DELETE /channels/:channel/messages/:message": (call) => {
    const message = messageOf(call);
    if (message.author !== call.world.bot) need(call, message.channel, "ManageMessages");
    if (message.channel.archived) needUnlocked(call, message.channel);
    message.delete();
  },
};

export function messageOf(call: Call): Message {
  const message = channelOf(call).message(call.params.message!);
  if (!message) throw refusal(10008);
  return message;
}

/** REST follows the portal's content setting, whatever the gateway session asked for. */
export function show({ world }: Call, message: Message) {
  return messagePayload(world, message, world.contentEnabled);
}

export function readSendable(call: Call, channel: Channel, body: unknown, before?: Message) {
  const read = readMessage(call.world, body, call.files, before);
  if (call.files.length > 0) need(call, channel, "AttachFiles");
  if (read.contents.embeds.length > 0 && read.contents.embeds !== before?.embeds) need(call, channel, "EmbedLinks");
  return read;
}

function writable(call: Call): Channel {
  const channel = channelOf(call);
  if (channel.type === ChannelType.forum) throw refusal(40058);
  if (channel.type === ChannelType.category) throw refusal(50024);
  need(call, channel, channel.isThread ? "SendMessagesInThreads" : "SendMessages");
  needUnlocked(call, channel);
  return channel;
}

function send(call: Call): object {
  const { world } = call;
  const channel = writable(call);
  const { contents, allowedMentions } = readSendable(call, channel, call.body);
  const { nonce, enforce_nonce, message_reference: reference } = parseForm(sendForm, call.body ?? {});

  // A nonce belongs to the author, not the channel: reusing one elsewhere returns the first message too.
  const earlier = enforce_nonce && nonce !== undefined ? world.nonces.get(String(nonce)) : undefined;
  if (earlier && now() - earlier.at < world.settings.nonceWindowMs) return { ...show(call, earlier), nonce };

  if (!channel.server) {
    const user = channel.owner!;
    if (!user.acceptsDms || user.bot) throw refusal(50007);
    const isShared = world.servers.values().some((server) => server.hasBot && server.members.has(user));
    if (!isShared && !user.installedApp) throw refusal(50278);
  }

  const here = (reference?.channel_id ?? channel.id) === channel.id;
  const replyTo = reference && here ? channel.message(reference.message_id) : undefined;
  if (reference) {
    if (!channel.can(world.bot, "ReadMessageHistory")) throw refusal(160002);
    if (!here) throw invalidForm(["message_reference"], "Cannot reply to a message in a different channel");
    if (replyTo?.isSystem) throw invalidForm(["message_reference"], "Cannot reply to a system message");
    if (!replyTo && reference.fail_if_not_exists !== false) throw invalidForm(["message_reference"], "Unknown message");
  }

  const message = new Message(world, channel, world.bot, { ...contents, allowedMentions, replyTo, nonce });
  if (nonce !== undefined) world.nonces.set(String(nonce), message);
  const starter = channel.isThread && channel.owner === world.bot ? channel.parent!.message(channel.id) : undefined;
  const aimedAt = reference ? (replyTo ?? channel.removed.get(reference.message_id)) : starter;
  return { ...show(call, message.publish(aimedAt)), nonce };
}
