import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplicationCommandInteraction,
  type APIInteraction,
  type APIMessageComponentInteraction,
  type ApplicationCommandOptionChoiceData,
  type AutocompleteInteraction,
  type ChatInputCommandInteraction,
  type Interaction,
  InteractionResponseType,
  InteractionType,
  type MessageComponentInteraction,
} from "discord.js";
import { LRUCache } from "lru-cache";
import { clip } from "../../agent/text.ts";
import { Refusal } from "../../conversation/gate.ts";
import type { Visit } from "../../conversation/visit.ts";
import { persist } from "../api.ts";
import { type Bot, logFailure, register } from "../bot.ts";
import type { AnyCommand, Command, Invocation } from "../command.ts";
import type { Lanes } from "../incoming/lanes.ts";
import { parseButton } from "../outgoing/buttons.ts";
import { visitOfInteraction } from "../servers/visits.ts";
import { handleFor } from "./handle.ts";
import { press } from "./presses.ts";
import { BRIEFLY, defer, loggable, respond, tellFailure, type Waiting } from "./respond.ts";

const AUTOCOMPLETE_MS = 2000;
const UNSAVED_MS = 100;
const MAX_CHOICES = 25;
const MAX_CHOICE_CHARS = 100;
const GONE = "That command no longer exists. Reload Discord to see the present ones.";

/** Takes each interaction along one path: acknowledge, pass the gate, run its handler, and report what failed. */
export class Dispatcher<Kit> {
  readonly #bot: Bot;
  readonly #commands: ReadonlyMap<string, Command<Kit>>;
  readonly #lanes: Lanes;
  readonly #kit: Kit;
  readonly #seen = new LRUCache<string, true>({ max: 5000 });

  constructor(bot: Bot, lanes: Lanes, options: { commands: readonly AnyCommand<Kit>[]; kit: Kit }) {
    this.#bot = bot;
    this.#lanes = lanes;
    // Discord sends a command only the kind of interaction that its definition asks for.
    this.#commands = new Map(options.commands.map((command) => [command.data.name, command as Command<Kit>]));
    this.#kit = options.kit;
  }

  /** `data` is what the library made the interaction from. */
  dispatch(interaction: Interaction, data: APIInteraction): void {
    if (this.#seen.has(data.id)) return;
    this.#seen.set(data.id, true);
    this.#handle(interaction, data).catch((error: unknown) => logFailure(this.#bot, "An interaction")(loggable(error)));
  }

  async #handle(interaction: Interaction, data: APIInteraction): Promise<void> {
    if (data.type === InteractionType.ApplicationCommand)
      await this.#execute(interaction as ChatInputCommandInteraction, data);
    else if (data.type === InteractionType.MessageComponent)
      await this.#press(interaction as MessageComponentInteraction, data);
    else if (interaction.isAutocomplete()) await this.#complete(interaction, data);
  }

  /** Acknowledges at once, and begins in its turn among the channel's other events. */
  async #execute(interaction: ChatInputCommandInteraction, data: APIApplicationCommandInteraction): Promise<void> {
    const command = this.#commands.get(interaction.commandName);
    const { isPrivate = !command } = command ?? {};
    const ephemeral = typeof isPrivate === "function" ? isPrivate(interaction) : isPrivate;
    const waiting = ephemeral ? "private" : "public";
    const deferral = this.#defer(data, waiting);
    Object.assign(interaction, { deferred: true, ephemeral });

    const [turn, passed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const hold = (): Promise<void> => {
      turn.resolve();
      return passed.promise;
    };
    void this.#lanes.add(data.channel.id, Date.now(), hold).then(turn.resolve);

    try {
      if (!command?.onlyAsks && !(await deferral)) return passed.resolve();
      if (!command) throw new Refusal("invalid", GONE);
      // Discord never sends a command again, so a question must not stay unsaved behind a long catch-up.
      await (command.onlyAsks ? Promise.race([turn.promise, sleep(UNSAVED_MS)]) : turn.promise);
      const visit = await this.#admit(data, command.openToAll);
      // A question has its place by then, and a slow command holds nothing up.
      setImmediate(passed.resolve);
      await command.execute(this.#invocation(data, interaction, visit));
    } catch (error) {
      passed.resolve();
      if (await deferral) await tellFailure(this.#bot, data, interaction.replied ? "nothing" : waiting, error);
    }
  }

  /** Tells whether it worked. Whatever is sent through the interaction's token meanwhile waits for it. */
  async #defer(data: APIInteraction, waiting: Waiting): Promise<boolean> {
    const { deferrals } = this.#bot;
    let hasWorked = false;
    const deferral = defer(this.#bot, data, waiting).then(
      () => void (hasWorked = true),
      logFailure(this.#bot, "Acknowledging a command"),
    );
    deferrals.set(data.token, deferral);
    await deferral;
    deferrals.delete(data.token);
    return hasWorked;
  }

  async #press(interaction: MessageComponentInteraction, data: APIMessageComponentInteraction): Promise<void> {
    const customId = data.data.custom_id;
    const button = parseButton(customId);
    const waiting: Waiting = button?.action === "Details" ? "private" : "nothing";
    await defer(this.#bot, data, waiting);
    try {
      if (button) return await press(this.#bot, data, await this.#admit(data), button);
      const [name = ""] = customId.split(":");
      const command = this.#commands.get(name);
      if (!command?.press) throw new Refusal("invalid", GONE);
      interaction.deferred = true;
      const visit = await this.#admit(data, command.openToAll);
      await command.press(this.#invocation(data, interaction, visit), customId.slice(name.length + 1));
    } catch (error) {
      await tellFailure(this.#bot, data, waiting, error);
    }
  }

  /** It comes at each keystroke, so it needs access but does not count toward the limit on commands. */
  async #complete(interaction: AutocompleteInteraction, data: APIInteraction): Promise<void> {
    const bot = this.#bot;
    const suggest = async (): Promise<ApplicationCommandOptionChoiceData[]> => {
      const command = this.#commands.get(interaction.commandName);
      const visit = await visitOfInteraction(bot, data);
      if (!command?.autocomplete || (!command.openToAll && bot.conversation.services.gate.check(visit))) return [];
      return command.autocomplete(this.#invocation(data, interaction, visit));
    };
    const suggested = suggest().catch((error: unknown) => bot.log.debug({ err: loggable(error) }, "No suggestions."));
    const found = (await Promise.race([suggested, sleep(AUTOCOMPLETE_MS, undefined, { ref: false })])) ?? [];
    const choices = found.slice(0, MAX_CHOICES).map(({ name, value }) => ({
      name: clip(name, MAX_CHOICE_CHARS),
      value: typeof value === "string" ? clip(value, MAX_CHOICE_CHARS, "") : value,
    }));
    await respond(bot, data, { type: InteractionResponseType.ApplicationCommandAutocompleteResult, data: { choices } });
  }

  async #admit(data: APIInteraction, openToAll = false): Promise<Visit> {
    const bot = this.#bot;
    const { gate } = bot.conversation.services;
    await bot.attached;
    const visit = await persist(() => visitOfInteraction(bot, data), BRIEFLY);
    const refusal = openToAll ? gate.pace(visit) : gate.enter(visit);
    if (refusal) throw refusal;
    await register(bot, visit);
    return visit;
  }

  #invocation<I>(data: APIInteraction, interaction: I, visit: Visit): Invocation<Kit, I> {
    const { conversation } = this.#bot;
    return { interaction, visit, conversation, bot: handleFor(this.#bot, data), kit: this.#kit };
  }
}
