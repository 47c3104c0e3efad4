import type { APIEmbed } from "discord.js";
import type { FileInput } from "./cdn.ts";
import { Channel, ChannelType } from "./channel.ts";
import type { Interaction } from "./interaction.ts";
import {
  type CommandOptions,
  invokeCommand,
  invokeComponent,
  invokeMenu,
  type Override,
  submitModal,
} from "./invoke.ts";
import { Flag, Message } from "./message.ts";
import { snowflake } from "./snowflake.ts";
import type { World } from "./world.ts";

export interface SayOptions {
  replyTo?: Message;
  /** Whether the reply pings its target; on by default, as in Discord's client. */
  ping?: boolean;
  forward?: Message;
  embeds?: APIEmbed[];
  files?: FileInput[];
  /** Marks it as a voice message; give the audio in `files`. */
  voice?: boolean;
  /** A system message's type, such as 7 (join) or 18 (thread created). */
  type?: number;
  /** Back-dates the message and its id. */
  at?: Date | number;
}

/** A person, a bot or a webhook. Each method does what they could do in Discord, and throws if they could not. */
export class User {
  readonly id = snowflake();
  /** The display name. The username is this in lower case, with `_` for spaces. */
  readonly name: string;
  readonly bot: boolean;
  readonly webhook: boolean;
  locale = "en-US";
  acceptsDms = true;
  /** Whether they installed the application to their own account. */
  installedApp = false;
  readonly #world: World;
  #dm: Channel | undefined;

  constructor(world: World, name: string, { bot = false, webhook = false } = {}) {
    this.#world = world;
    this.name = name;
    this.bot = bot || webhook;
    this.webhook = webhook;
    if (!webhook) world.users.set(this.id, this);
  }

  /** Their DM channel with the bot. */
  get dm(): Channel {
    return (this.#dm ??= new Channel(this.#world, { type: ChannelType.dm, name: this.name, owner: this }));
  }

  /** A group DM that the bot is not in, where only a user install reaches it. */
  openGroupDm(): Channel {
    return new Channel(this.#world, { type: ChannelType.groupDm, name: "Group", owner: this });
  }

  installApp(): this {
    this.installedApp = true;
    return this;
  }

  say(channel: Channel, content: string, options: SayOptions = {}): Message {
    return this.#send(channel, content, options, snowflake(options.at));
  }

  /** Opens a forum post and returns its first message, whose `channel` is the post. */
  post(forum: Channel, title: string, content: string, options: SayOptions = {}): Message {
    const post = forum.addThread(title, { by: this });
    return this.#send(post, content, options, post.id);
  }

  /** Runs a slash command: `command(channel, "ask", { prompt: "Hi" })`, `command(channel, "privacy export")`. */
  command(channel: Channel, name: string, options: CommandOptions = {}, override: Override = {}): Interaction {
    return invokeCommand(this.#world, this, channel, name, options, override);
  }

  /** Types into the last of `options`. Read the suggestions with `choices()`. */
  autocomplete(channel: Channel, name: string, options: CommandOptions): Interaction {
    return invokeCommand(this.#world, this, channel, name, options, { focused: Object.keys(options).at(-1) });
  }

  /** Picks an entry of a message's Apps menu. */
  menu(message: Message, name: string): Interaction {
    return invokeMenu(this.#world, this, message, name);
  }

  /** Clicks a button, by label or custom id. */
  click(message: Message, button: string | RegExp, override: Override = {}): Interaction {
    return invokeComponent(this.#world, this, message, { name: button, ...override });
  }

  /** Picks options, by label or value, in the message's first select menu or the one with this custom id. */
  select(message: Message, values: string[], menu?: string | RegExp): Interaction {
    return invokeComponent(this.#world, this, message, { name: menu, values });
  }

  /** Submits the modal that `opener` was answered with. Fields go by custom id or label. */
  submit(opener: Interaction, fields: Record<string, string | string[]>): Interaction {
    return submitModal(this.#world, this, opener, fields);
  }

  #send(channel: Channel, content: string, options: SayOptions, id: string): Message {
    const needed = channel.isThread ? "SendMessagesInThreads" : "SendMessages";
    if (channel.deleted || channel.type === ChannelType.forum || channel.type === ChannelType.category) {
      throw new Error(`#${channel.name} takes no messages`);
    }
    if (!this.webhook && (!channel.can(this, needed) || (channel.locked && !channel.can(this, "ManageThreads")))) {
      throw new Error(`${this.name} may not write in #${channel.name}: check membership, overwrites and the lock`);
    }
    return new Message(this.#world, channel, this, {
      ...options,
      id,
      content,
      files: options.files?.map((file) => this.#world.cdn.store(file)),
      flags: (options.voice ? Flag.voice : 0) | (options.forward ? Flag.snapshot : 0),
      webhookId: this.webhook ? this.id : undefined,
    }).publish();
  }

  toString(): string {
    return `<@${this.id}>`;
  }

  toJSON(): object {
    return { id: this.id, name: this.name };
  }
}
