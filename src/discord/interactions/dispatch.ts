import { setTimeout as sleep } from "node:timers/promises";
import type {
  ApplicationCommandOptionChoiceData,
  AutocompleteInteraction,
  ButtonInteraction,
  ChatInputCommandInteraction,
} from "discord.js";
import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIApplicationCommandInteraction,
  type APIInteraction,
  type APIMessageComponentInteraction,
  InteractionResponseType,
  InteractionType,
} from "discord-api-types/v10";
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
import type { DiscordSettings } from "../settings.ts";
import { handleFor } from "./handle.ts";
import { press } from "./presses.ts";
import { BRIEFLY, defer, loggable, respond, tellFailure, type Waiting } from "./respond.ts";
import { Structures } from "./structures.ts";

const AUTOCOMPLETE_MS = 2000;
const MAX_CHOICES = 25;
const MAX_CHOICE_CHARS = 100;
const GONE = "That command no longer exists. Reload Discord to see the present ones.";

/** Takes each interaction along one path: acknowledge, pass the gate, run its handler, and report what failed. */
export class Dispatcher<Kit> {
  readonly #bot: Bot;
  readonly #commands: ReadonlyMap<string, Command<Kit>>;
  readonly #lanes: Lanes;
  readonly #kit: Kit;
  readonly #structures: Structures;
  readonly #seen = new LRUCache<string, true>({ max: 5000 });

  constructor(
    bot: Bot,
    lanes: Lanes,
    options: { settings: DiscordSettings; commands: readonly AnyCommand<Kit>[]; kit: Kit },
  ) {
    this.#bot = bot;
    this.#lanes = lanes;
    // Discord sends a command only the kind of interaction that its definition asks for.
    this.#commands = new Map(options.commands.map((command) => [command.data.name, command as Command<Kit>]));
    this.#kit = options.kit;
    this.#structures = new Structures(options.settings);
  }

  dispatch(data: APIInteraction): void {
    if (this.#seen.has(data.id)) return;
    this.#seen.set(data.id, true);
    this.#handle(data).catch((error: unknown) => logFailure(this.#bot, "An interaction")(loggable(error)));
  }

  async #handle(data: APIInteraction): Promise<void> {
    if (data.type === InteractionType.ApplicationCommand) await this.#execute(data);
    else if (data.type === InteractionType.MessageComponent) await this.#press(data);
    else if (data.type === InteractionType.ApplicationCommandAutocomplete) await this.#complete(data);
  }

  /** Acknowledges at once, and begins in its turn among the channel's other events. */
  async #execute(data: APIApplicationCommandInteraction): Promise<void> {
    const command = this.#commands.get(data.data.name);
    const acknowledged = this.#acknowledge(data, command);
    const [turn, passed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const hold = (): Promise<void> => {
      turn.resolve();
      return passed.promise;
    };
    void this.#lanes.add(data.channel.id, Date.now(), hold).then(turn.resolve);

    const { interaction, waiting } = await acknowledged.catch((error: unknown) => {
      passed.resolve();
      throw error;
    });
    try {
      if (!command) throw new Refusal("invalid", GONE);
      await turn.promise;
      const visit = await this.#admit(data, command.openToAll);
      // A question has its place by then, and a slow command holds nothing up.
      setImmediate(passed.resolve);
      await command.execute(this.#invocation(data, interaction, visit));
    } catch (error) {
      passed.resolve();
      await tellFailure(this.#bot, data, interaction.replied ? "nothing" : waiting, error);
    }
  }

  async #acknowledge(
    data: APIApplicationCommandInteraction,
    command: Command<Kit> | undefined,
  ): Promise<{ interaction: ChatInputCommandInteraction; waiting: Waiting }> {
    const interaction = await this.#structures.build<ChatInputCommandInteraction>(data);
    const { isPrivate = !command } = command ?? {};
    const ephemeral = typeof isPrivate === "function" ? isPrivate(interaction) : isPrivate;
    const waiting = ephemeral ? "private" : "public";
    await defer(this.#bot, data, waiting);
    return { interaction: Object.assign(interaction, { deferred: true, ephemeral }), waiting };
  }

  async #press(data: APIMessageComponentInteraction): Promise<void> {
    const customId = data.data.custom_id;
    const button = parseButton(customId);
    const waiting: Waiting = button?.action === "Details" ? "private" : "nothing";
    await defer(this.#bot, data, waiting);
    try {
      if (button) return await press(this.#bot, data, await this.#admit(data), button);
      const [name = ""] = customId.split(":");
      const command = this.#commands.get(name);
      if (!command?.press) throw new Refusal("invalid", GONE);
      const interaction = Object.assign(await this.#structures.build<ButtonInteraction>(data), { deferred: true });
      const visit = await this.#admit(data, command.openToAll);
      await command.press(this.#invocation(data, interaction, visit), customId.slice(name.length + 1));
    } catch (error) {
      await tellFailure(this.#bot, data, waiting, error);
    }
  }

  /** It comes at each keystroke, so it needs access but does not count toward the limit on commands. */
  async #complete(data: APIApplicationCommandAutocompleteInteraction): Promise<void> {
    const bot = this.#bot;
    const suggest = async (): Promise<ApplicationCommandOptionChoiceData[]> => {
      const command = this.#commands.get(data.data.name);
      const visit = await visitOfInteraction(bot, data);
      if (!command?.autocomplete || (!command.openToAll && bot.conversation.services.gate.check(visit))) return [];
      const interaction = await this.#structures.build<AutocompleteInteraction>(data);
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
