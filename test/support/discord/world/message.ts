import type { APIEmbed } from "discord.js";
import { Intent } from "../gateway.ts";
import { messageEventPayload } from "../payloads.ts";
import type { StoredFile } from "./cdn.ts";
import type { Channel } from "./channel.ts";
import type { Interaction } from "./interaction.ts";
import { type AllowedMentions, findMentions, type Mentions } from "./mentions.ts";
import { isBefore, now, snowflake } from "./snowflake.ts";
import type { User } from "./user.ts";
import type { World } from "./world.ts";

export const MessageType = { plain: 0, reply: 19, command: 20, threadStarter: 21, menuCommand: 23 } as const;
export const Flag = {
  hasThread: 1 << 5,
  ephemeral: 1 << 6,
  loading: 1 << 7,
  voice: 1 << 13,
  snapshot: 1 << 14,
  componentsV2: 1 << 15,
} as const;

export interface Component {
  type: number;
  id?: number;
  custom_id?: string;
  label?: string;
  style?: number;
  url?: string;
  content?: string;
  disabled?: boolean;
  options?: { label: string; value: string; description?: string }[];
  min_values?: number;
  max_values?: number;
  components?: Component[];
  component?: Component;
  accessory?: Component;
}

export interface Contents {
  content: string;
  embeds: APIEmbed[];
  components: Component[];
  files: StoredFile[];
  flags: number;
}

export interface MessageFields extends Partial<Contents> {
  id?: string;
  type?: number;
  replyTo?: Message;
  /** Whether a reply pings its target when there is no `allowedMentions`. */
  ping?: boolean;
  forward?: Message;
  webhookId?: string;
  interaction?: Interaction;
  nonce?: string | number;
  allowedMentions?: AllowedMentions;
}

export function flatten(components: Component[]): Component[] {
  return components.flatMap((outer) => {
    const inner = [outer.components, outer.component, outer.accessory].flatMap((child) => child ?? []);
    return [outer, ...flatten(inner)];
  });
}

export class Message implements Contents {
  readonly id: string;
  readonly type: number;
  readonly channel: Channel;
  readonly author: User;
  content = "";
  embeds: APIEmbed[] = [];
  components: Component[] = [];
  files: StoredFile[] = [];
  flags = 0;
  readonly replyTo: Message | undefined;
  readonly forward: { of: Message; snapshot: Contents } | undefined;
  readonly webhookId: string | undefined;
  readonly interaction: Interaction | undefined;
  readonly nonce: string | number | undefined;
  mentions!: Mentions;
  /** Whom the send or any edit pinged: ids of users and roles, and "everyone". */
  readonly pinged: string[] = [];
  /** The contents that each edit replaced, oldest first. */
  readonly earlier: Contents[] = [];
  /** The bot's messages that reply to this one, or are in a thread that it opened on it. Deleted ones stay. */
  readonly replies: Message[] = [];
  /** The message whose `replies` hold this one. */
  answers: Message | undefined;
  thread: Channel | undefined;
  /** When Discord took it, in epoch milliseconds with a fraction. */
  readonly at = now();
  editedAt: number | undefined;
  deleted = false;
  readonly #world: World;
  readonly #ping: boolean;

  constructor(world: World, channel: Channel, author: User, fields: MessageFields) {
    this.#world = world;
    this.#ping = fields.ping ?? true;
    this.id = fields.id ?? snowflake();
    this.type = fields.type ?? (fields.replyTo ? MessageType.reply : MessageType.plain);
    this.channel = channel;
    this.author = author;
    this.replyTo = fields.replyTo;
    this.forward = fields.forward && { of: fields.forward, snapshot: fields.forward.contents };
    this.webhookId = fields.webhookId;
    this.interaction = fields.interaction;
    this.nonce = fields.nonce;
    this.#fill(fields, fields.allowedMentions);
  }

  get contents(): Contents {
    const { content, embeds, components, files, flags } = this;
    return { content, embeds, components, files, flags };
  }

  get ephemeral(): boolean {
    return (this.flags & Flag.ephemeral) !== 0;
  }

  /** The only member who sees it, if it is ephemeral. */
  get visibleTo(): User | undefined {
    return this.ephemeral ? this.interaction?.user : undefined;
  }

  /** A deferred response that still shows "thinking". */
  get loading(): boolean {
    return (this.flags & Flag.loading) !== 0;
  }

  get isSystem(): boolean {
    const { plain, reply, command, menuCommand } = MessageType;
    return !([plain, reply, command, menuCommand] as number[]).includes(this.type);
  }

  get buttons(): Component[] {
    return flatten(this.components).filter(({ type }) => type === 2);
  }

  /** Every word that a reader sees: the content, text displays and embeds. */
  get text(): string {
    const embeds = this.embeds.flatMap(({ author, title, description, fields = [], footer }) => [
      author?.name,
      title,
      description,
      ...fields.flatMap(({ name, value }) => [name, value]),
      footer?.text,
    ]);
    const displays = flatten(this.components).map(({ content }) => content);
    return [this.content, ...displays, ...embeds].filter(Boolean).join("\n");
  }

  edit(changes: string | Partial<Contents>, allowedMentions?: AllowedMentions): this {
    this.earlier.push(this.contents);
    this.editedAt = now();
    this.#fill(typeof changes === "string" ? { content: changes } : changes, allowedMentions);
    this.#announce("MESSAGE_UPDATE");
    this.#changed("edit");
    return this;
  }

  /** Adds a link preview, which fires MESSAGE_UPDATE although nobody edited. */
  unfurl(embed: APIEmbed): void {
    this.embeds = [...this.embeds, embed];
    this.#announce("MESSAGE_UPDATE");
  }

  delete(): void {
    this.remove();
    if (!this.ephemeral) this.channel.dispatch("MESSAGE_DELETE", () => ({ id: this.id, ...this.channel.address }));
  }

  /** Sends the bot this message's MESSAGE_CREATE once more. */
  deliverAgain(): void {
    this.#announce("MESSAGE_CREATE");
  }

  publish(answers?: Message): this {
    const { channel } = this;
    if (this.ephemeral) channel.ephemeral.push(this);
    else {
      if (channel.archived) channel.update({ archived: false });
      if (channel.isThread) for (const user of [this.author, ...this.mentions.users]) channel.addThreadMember(user);
      channel.messages.splice(channel.position(this.id), 0, this);
      if (isBefore(channel.lastMessageId ?? "", this.id)) channel.lastMessageId = this.id;
    }
    this.answers = answers;
    answers?.replies.push(this);
    this.interaction?.messages.push(this);
    this.#announce("MESSAGE_CREATE");
    this.#changed("create");
    return this;
  }

  attachThread(thread: Channel): void {
    this.thread = thread;
    this.flags |= Flag.hasThread;
    this.#announce("MESSAGE_UPDATE");
  }

  remove(): void {
    if (this.deleted) throw new Error(`Message ${this.id} is deleted already`);
    const list = this.ephemeral ? this.channel.ephemeral : this.channel.messages;
    list.splice(this.ephemeral ? list.indexOf(this) : this.channel.position(this.id), 1);
    this.deleted = true;
    this.channel.removed.set(this.id, this);
    this.#world.cdn.remove(this.files);
    this.#changed("delete");
  }

  #fill(changes: Partial<Contents>, allowedMentions: AllowedMentions | undefined): void {
    this.content = changes.content?.trim() ?? this.content;
    this.embeds = changes.embeds ?? this.embeds;
    this.components = changes.components ?? this.components;
    this.files = changes.files ?? this.files;
    this.flags = changes.flags ?? this.flags;
    const parse = this.webhookId ? ["users"] : ["users", "roles", "everyone"];
    this.mentions = findMentions(this.#world, this, allowedMentions ?? { parse, replied_user: this.#ping });
    const { users, roles, everyone } = this.mentions;
    const pinged = [...[...users, ...roles].map(({ id }) => id), ...(everyone ? ["everyone"] : [])];
    this.pinged.push(...pinged.filter((id) => !this.pinged.includes(id)));
  }

  #announce(event: string): void {
    if (this.ephemeral) return;
    this.channel.dispatch(event, (intents) => messageEventPayload(this.#world, this, (intents & Intent.content) !== 0));
  }

  #changed(change: "create" | "edit" | "delete"): void {
    for (const listener of this.#world.messageListeners) listener(this, change);
    this.#world.waiting.changed(this.answers ?? this.interaction);
  }

  toJSON(): object {
    const files = this.files.map(({ name }) => name);
    return { id: this.id, author: this.author.name, ...this.contents, files };
  }
}
