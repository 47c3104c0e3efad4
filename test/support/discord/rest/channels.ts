import { z } from "zod";
import { channelPayload, memberPayload, threadMemberPayload } from "../payloads.ts";
import { refusal } from "../refusal.ts";
import { type Channel, ChannelType } from "../world/channel.ts";
import { Message } from "../world/message.ts";
import { optional, parseForm, text } from "./form.ts";
import { messageOf, readSendable, show } from "./messages.ts";
import { type Call, channelOf, Created, need, needUnlocked, type Routes } from "./route.ts";

const name = z.string().trim().pipe(text(1, 100));
const threadForm = z.object({
  name,
  type: optional(z.literal([10, 11, 12])),
  auto_archive_duration: optional(z.literal([60, 1440, 4320, 10080])),
});
const editForm = z.object({ name: optional(name), archived: optional(z.boolean()), locked: optional(z.boolean()) });

/** Channels, threads and their members. */
export const channelRoutes: Routes = {
  "GET /channels/:channel": (call) => channelPayload(call.world, channelOf(call)),

  "PATCH /channels/:channel": (call) => {
    const channel = channelOf(call);
    const changes = parseForm(editForm, call.body);
    if (channel.archived && changes.archived !== false) throw refusal(50083);
    needUnlocked(call, channel);
    const isOwn = channel.owner === call.world.bot;
    if (!channel.isThread) need(call, channel, "ManageChannels");
    else if (changes.locked || (!isOwn && (changes.name || changes.archived))) need(call, channel, "ManageThreads");
    channel.update(changes);
    return channelPayload(call.world, channel);
  },

  "DELETE /channels/:channel": (call) => {
    const channel = channelOf(call);
    need(call, channel, channel.isThread ? "ManageThreads" : "ManageChannels");
    channel.delete();
    return channelPayload(call.world, channel);
  },

  "POST /channels/:channel/messages/:message/threads": (call) => {
    const [channel, from] = [threadable(call), messageOf(call)];
    const form = parseForm(threadForm, call.body);
    need(call, channel, "CreatePublicThreads");
    if (from.thread && !from.thread.deleted) throw refusal(160004);
    return new Created(channelPayload(call.world, channel.addThread(form.name, { from, by: call.world.bot })));
  },

  "POST /channels/:channel/threads": (call) => {
    const { world } = call;
    const channel = channelOf(call);
    const form = parseForm(threadForm, call.body);
    if (channel.type === ChannelType.forum) {
      need(call, channel, "SendMessages");
      const { contents, allowedMentions } = readSendable(call, channel, call.body.message);
      const post = channel.addThread(form.name, { by: world.bot });
      const first = new Message(world, post, world.bot, { ...contents, allowedMentions, id: post.id }).publish();
      return new Created({ ...channelPayload(world, post), message: show(call, first) });
    }
    const isPrivate = (form.type ?? ChannelType.privateThread) === ChannelType.privateThread;
    need(call, threadable(call), isPrivate ? "CreatePrivateThreads" : "CreatePublicThreads");
    return new Created(channelPayload(world, channel.addThread(form.name, { by: world.bot, private: isPrivate })));
  },

  "GET /channels/:channel/thread-members": (call) => {
    const thread = threadOf(call);
    if (!call.world.membersEnabled) throw refusal(50001, "listing members needs the privileged members intent");
    return Array.from(thread.threadMembers, (user) => threadMemberPayload(thread, user));
  },

  "GET /channels/:channel/thread-members/:user": (call) => {
    const [thread, user] = [threadOf(call), memberOf(call)];
    if (!thread.threadMembers.has(user)) throw refusal(10007);
    const member = call.query.with_member === "true" ? memberPayload(thread.server!, user) : undefined;
    return { ...threadMemberPayload(thread, user), member };
  },

  "PUT /channels/:channel/thread-members/:user": (call) => {
    const thread = threadOf(call);
    if (thread.archived) throw refusal(50083);
    need(call, thread, "SendMessagesInThreads");
    thread.addThreadMember(memberOf(call));
  },

  "DELETE /channels/:channel/thread-members/:user": (call) => {
    const [thread, user] = [threadOf(call), memberOf(call)];
    if (thread.archived) throw refusal(50083);
    if (user !== call.world.bot) need(call, thread, "ManageThreads");
    thread.threadMembers.delete(user);
  },
};

function threadable(call: Call): Channel {
  const channel = channelOf(call);
  if (channel.type !== ChannelType.text && channel.type !== ChannelType.announcement) throw refusal(50024);
  return channel;
}

function threadOf(call: Call): Channel {
  const channel = channelOf(call);
  if (!channel.isThread) throw refusal(50024);
  return channel;
}

function memberOf(call: Call) {
  const { world, params } = call;
  const user = params.user === "@me" ? world.bot : world.users.get(params.user!);
  if (!user || !channelOf(call).server?.members.has(user)) throw refusal(10007);
  return user;
}
