import { randomBytes } from "node:crypto";
import { interactionPayload } from "../payloads.ts";
import type { WaitOptions } from "../waiting.ts";
import { type Channel, ChannelType } from "./channel.ts";
import type { Component, Message } from "./message.ts";
import { now, snowflake } from "./snowflake.ts";
import type { User } from "./user.ts";
import type { Json, World } from "./world.ts";

export const InteractionType = { command: 2, component: 3, autocomplete: 4, modal: 5 } as const;
export const Callback = { message: 4, defer: 5, deferUpdate: 6, update: 7, choices: 8, modal: 9 } as const;
const TOKEN_LIFE_MS = 15 * 60_000;

export interface AnswerOptions extends WaitOptions {
  /** Waits for a message that passes this test, as sent or after an edit: the answer rather than the progress. */
  where?: RegExp | ((message: Message) => unknown);
}

export function findAnswer(messages: Message[], { where }: AnswerOptions): Message | undefined {
  const passes = where instanceof RegExp ? (message: Message) => message.text.search(where) >= 0 : where;
  return messages.find((message) => !message.deleted && !message.loading && (!passes || passes(message)));
}

interface InteractionFields {
  type: number;
  user: User;
  channel: Channel;
  data: Json;
  /** The message whose component was used. */
  source?: Message;
  /** The interaction that opened this modal. */
  opener?: Interaction;
  /** Which installs of the application it may come through: 0 a server's, 1 a user's. */
  installs?: number[];
}

export class Interaction {
  readonly id = snowflake();
  readonly token = `interaction-${randomBytes(24).toString("base64url")}`;
  readonly at = now();
  readonly type: number;
  readonly user: User;
  readonly channel: Channel;
  readonly data: Json;
  readonly source: Message | undefined;
  readonly opener: Interaction | undefined;
  /** Discord's `authorizing_integration_owners`. */
  readonly owners: { 0?: string; 1?: string } = {};
  /** The first response, with the milliseconds that it took. */
  callback: { type: number; data: Json; afterMs: number } | undefined;
  /** What `@original` names: the response, or `source` after an update. */
  original: Message | undefined;
  /** The messages that it created: the response, then follow-ups. Deleted ones stay. */
  readonly messages: Message[] = [];
  followUps = 0;
  /** Whether the bot changed `source` through this interaction. */
  updatedSource = false;
  #expired = false;
  readonly #world: World;

  constructor(world: World, { type, user, channel, data, source, opener, installs = [0, 1] }: InteractionFields) {
    this.#world = world;
    this.type = type;
    this.user = user;
    this.channel = channel;
    this.data = data;
    this.source = source;
    this.opener = opener;
    const botIsThere = channel.server?.hasBot ?? channel.type === ChannelType.dm;
    if (botIsThere && installs.includes(0)) this.owners[0] = channel.server?.id ?? "0";
    if (user.installedApp && installs.includes(1)) this.owners[1] = user.id;
    if (Object.keys(this.owners).length === 0) {
      throw new Error(`The bot is not in #${channel.name}: this needs user.installApp() and integration type 1`);
    }
    world.interactions.set(this.token, this);
    this.deliverAgain();
  }

  get expired(): boolean {
    return this.#expired || now() - this.at > TOKEN_LIFE_MS;
  }

  get userInstallOnly(): boolean {
    return this.owners[0] === undefined;
  }

  /** Ends the token's 15 minutes now. */
  expire(): void {
    this.#expired = true;
  }

  deliverAgain(): void {
    if (this.#world.settings.interactionsEndpointUrl) return;
    const payload = () => interactionPayload(this.#world, this);
    this.#world.gateway.dispatch("INTERACTION_CREATE", this.channel.server?.id, 0, payload);
  }

  acknowledged(options?: WaitOptions): Promise<NonNullable<Interaction["callback"]>> {
    return this.#until("an acknowledgement of", () => this.callback, options);
  }

  /** The first message past "thinking" that it created or updated. */
  answer(options: AnswerOptions = {}): Promise<Message> {
    const candidates = () => (this.updatedSource ? [this.source!, ...this.messages] : this.messages);
    return this.#until("an answer to", () => findAnswer(candidates(), options), options);
  }

  choices(options?: WaitOptions): Promise<{ name: string; value: string | number }[]> {
    return this.#until("choices for", () => this.callback?.data?.choices, options);
  }

  modal(options?: WaitOptions): Promise<{ custom_id: string; title: string; components: Component[] }> {
    return this.#until("a modal for", () => this.callback?.type === Callback.modal && this.callback.data, options);
  }

  #until<T>(what: string, find: () => T, options?: WaitOptions) {
    const name = this.data.name ?? this.data.custom_id;
    return this.#world.waiting.until(`${what} "${name}"`, find, { ...options, subject: this });
  }

  toJSON(): object {
    return { id: this.id, data: this.data, callback: this.callback, messages: this.messages };
  }
}
