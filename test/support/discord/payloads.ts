/** The world as Discord's JSON, for both REST and the gateway. */
import type { StoredFile } from "./world/cdn.ts";
import type { Channel } from "./world/channel.ts";
import type { Interaction } from "./world/interaction.ts";
import type { Contents, Message } from "./world/message.ts";
import { channelPermissions } from "./world/permissions.ts";
import type { Role, Server } from "./world/server.ts";
import { createdAt } from "./world/snowflake.ts";
import type { User } from "./world/user.ts";
import type { World } from "./world/world.ts";

export const MAX_FILE_BYTES = 10 * 2 ** 20;

export function userPayload({ id, name, bot }: User) {
  const names = bot
    ? { username: name, global_name: null, bot }
    : { username: name.toLowerCase().replaceAll(" ", "_"), global_name: name };
  return { id, ...names, discriminator: "0", avatar: null, public_flags: 0, flags: 0, primary_guild: null };
}

export function memberPayload(server: Server, user: User) {
  const { roles = [], nick = null } = server.members.get(user) ?? {};
  return {
    user: userPayload(user),
    nick,
    roles: roles.map(({ id }) => id),
    joined_at: createdAt(server.id),
    avatar: null,
    banner: null,
    communication_disabled_until: null,
    premium_since: null,
    flags: 0,
    pending: false,
    mute: false,
    deaf: false,
  };
}

export function rolePayload(world: World, server: Server, role: Role) {
  const managed = role === server.botRole;
  return {
    id: role.id,
    name: role.name,
    permissions: String(role.permissions),
    position: server.roles.indexOf(role),
    mentionable: role.mentionable,
    managed,
    tags: managed ? { bot_id: world.bot.id } : undefined,
    color: 0,
    colors: { primary_color: 0, secondary_color: null, tertiary_color: null },
    hoist: false,
    icon: null,
    unicode_emoji: null,
    flags: 0,
  };
}

export function threadMemberPayload(thread: Channel, user: User) {
  return { id: thread.id, user_id: user.id, join_timestamp: createdAt(thread.id), flags: 0 };
}

export function channelPayload(world: World, channel: Channel): object {
  const { id, type, name, server, owner, archived, locked } = channel;
  const common = { id, type, flags: 0, last_message_id: channel.lastMessageId };
  if (!server) return { ...common, recipients: [userPayload(owner!)] };
  const inServer = { ...common, name, guild_id: server.id, parent_id: channel.parent?.id ?? null };
  if (!channel.isThread) {
    const permission_overwrites = Array.from(channel.overwrites, ([id, { type, allow, deny }]) => {
      return { id, type, allow: String(allow), deny: String(deny) };
    });
    return { ...inServer, position: 0, nsfw: false, permission_overwrites };
  }
  return {
    ...inServer,
    owner_id: owner!.id,
    thread_metadata: { archived, locked, archive_timestamp: createdAt(id), auto_archive_duration: 1440 },
    message_count: channel.messages.length,
    total_message_sent: channel.messages.length,
    member_count: channel.threadMembers.size,
    member: channel.threadMembers.has(world.bot) ? threadMemberPayload(channel, world.bot) : undefined,
  };
}

export function activeThreads(world: World, server: Server): Channel[] {
  return [...server.channels].filter((c) => c.isThread && !c.archived && c.can(world.bot, "ViewChannel"));
}

/** What `GET /guilds/:id` and GUILD_CREATE have in common. */
export function serverDetails(world: World, server: Server) {
  const all = (value: unknown, keys: string) => Object.fromEntries(keys.split(" ").map((key) => [key, value]));
  return {
    id: server.id,
    name: server.name,
    owner_id: server.owner.id,
    roles: server.roles.map((role) => rolePayload(world, server, role)),
    preferred_locale: "en-US",
    region: "deprecated",
    afk_timeout: 300,
    ...all(null, "icon description home_header splash discovery_splash banner application_id vanity_url_code"),
    ...all(null, "afk_channel_id system_channel_id widget_channel_id rules_channel_id safety_alerts_channel_id"),
    ...all(null, "public_updates_channel_id max_presences incidents_data"),
    ...all(0, "system_channel_flags verification_level default_message_notifications mfa_level nsfw_level"),
    ...all(0, "explicit_content_filter premium_tier premium_subscription_count"),
    ...all(25, "max_stage_video_channel_users max_video_channel_users"),
    ...all(false, "widget_enabled premium_progress_bar_enabled nsfw"),
    ...all([], "features emojis stickers"),
    max_members: 25_000_000,
  };
}

/** GUILD_CREATE. Without the presence intent, the only member listed is the bot. */
export function serverPayload(world: World, server: Server): object {
  return {
    ...serverDetails(world, server),
    unavailable: false,
    joined_at: createdAt(server.id),
    member_count: server.members.size,
    members: [memberPayload(server, world.bot)],
    channels: [...server.channels].filter((c) => !c.isThread).map((channel) => channelPayload(world, channel)),
    threads: activeThreads(world, server).map((thread) => channelPayload(world, thread)),
  };
}

export function filePayload(world: World, file: StoredFile, channel: Channel): object {
  const { id, name, data, contentType, description } = file;
  const url = world.cdn.link(file, channel.id);
  return { id, filename: name, size: data.length, url, proxy_url: url, content_type: contentType, description };
}

/** Whether a bot without the Message Content intent may read this message. */
function isExempt({ bot }: World, message: Message): boolean {
  if (message.author === bot || !message.channel.server) return true;
  if (!message.mentions.users.includes(bot)) return false;
  return !message.replyTo?.interaction || new RegExp(`<@!?${bot.id}>`).test(message.content);
}

function contentsPayload(world: World, message: Message, contents: Contents, readable: boolean) {
  return {
    type: message.type,
    content: readable ? contents.content : "",
    embeds: readable ? contents.embeds.map((embed) => ({ type: "rich", ...embed })) : [],
    attachments: readable ? contents.files.map((file) => filePayload(world, file, message.channel)) : [],
    components: readable ? contents.components : [],
    flags: contents.flags,
    mentions: message.mentions.users.map(userPayload),
    mention_roles: message.mentions.roles.map(({ id }) => id),
    timestamp: createdAt(message.id),
    edited_timestamp: message.editedAt ? new Date(message.editedAt).toISOString() : null,
  };
}

export function messagePayload(world: World, message: Message, intent: boolean, menuTarget = false, nested = false) {
  const { replyTo, forward, interaction, thread } = message;
  const mayRead = (inner: Message) => intent || isExempt(world, inner);
  const target = forward?.of ?? replyTo;
  const referenced = (inner: Message): object | null =>
    inner.deleted ? null : messagePayload(world, inner, intent, false, true);
  const snapshot =
    forward &&
    contentsPayload(world, forward.of, forward.snapshot, menuTarget || mayRead(forward.of) || isInDm(message));
  return {
    id: message.id,
    channel_id: message.channel.id,
    author: userPayload(message.author),
    ...contentsPayload(world, message, message, menuTarget || mayRead(message)),
    mention_everyone: message.mentions.everyone,
    pinned: false,
    tts: false,
    nonce: undefined as Message["nonce"],
    webhook_id: message.webhookId,
    application_id: interaction && world.bot.id,
    interaction_metadata: interaction && interactionMetadata(interaction),
    message_reference: target && { type: forward ? 1 : 0, message_id: target.id, ...target.channel.address },
    referenced_message: replyTo && !nested ? referenced(replyTo) : undefined,
    message_snapshots: snapshot && [{ message: snapshot }],
    thread: thread && !thread.deleted ? channelPayload(world, thread) : undefined,
  };
}

function isInDm(message: Message): boolean {
  return message.channel.server === undefined;
}

/** Events add the server, memberships and the nonce, none of which a later fetch gives back. */
export function messageEventPayload(world: World, message: Message, intent: boolean): object {
  const { server, type } = message.channel;
  const member = (user: User) =>
    server?.members.has(user) ? { ...memberPayload(server, user), user: undefined } : undefined;
  return Object.assign(messagePayload(world, message, intent), {
    guild_id: server?.id,
    channel_type: type,
    nonce: message.nonce,
    member: message.webhookId ? undefined : member(message.author),
    mentions: message.mentions.users.map((user) => ({ ...userPayload(user), member: member(user) })),
  });
}

function interactionMetadata({ id, type, user, owners, source, opener }: Interaction): object {
  return {
    id,
    type,
    user: userPayload(user),
    authorizing_integration_owners: owners,
    interacted_message_id: opener ? undefined : source?.id,
    triggering_interaction_metadata: opener && interactionMetadata(opener),
  };
}

export function interactionPayload(world: World, interaction: Interaction): object {
  const { id, type, token, data, user, channel, source } = interaction;
  const { server } = channel;
  const permissions = String(channelPermissions(channel, user));
  return {
    id,
    type,
    token,
    data,
    version: 1,
    application_id: world.bot.id,
    ...channel.address,
    channel: { ...channelPayload(world, channel), permissions },
    ...(server ? { member: { ...memberPayload(server, user), permissions } } : { user: userPayload(user) }),
    guild: server && { id: server.id, locale: "en-US", features: [] },
    guild_locale: server && "en-US",
    locale: user.locale,
    message: source && messagePayload(world, source, world.contentEnabled),
    app_permissions: String(channelPermissions(channel, server?.hasBot ? world.bot : user)),
    attachment_size_limit: MAX_FILE_BYTES,
    authorizing_integration_owners: interaction.owners,
    context: server ? 0 : channel.type === 1 ? 1 : 2,
    entitlements: [],
  };
}
