import type { Client, Interaction } from "discord.js";
import { type APIInteraction, ApplicationCommandType, ComponentType, InteractionType } from "discord-api-types/v10";
import type { DiscordSettings } from "../settings.ts";

type Library = typeof import("discord.js");

/**
 * Makes the discord.js objects that commands work with. Mentions need none of them, so the rest of the library loads at
 * the first command. Its client never logs in and caches nothing: `interaction.guild` and `.channel` are null.
 */
export class Structures {
  readonly #settings: DiscordSettings;
  #loading: Promise<{ library: Library; client: Client }> | undefined;

  constructor(settings: DiscordSettings) {
    this.#settings = settings;
  }

  async build<T extends Interaction>(data: APIInteraction): Promise<T> {
    const { library, client } = await (this.#loading ??= this.#load());
    return Reflect.construct(classOf(library, data), [client, { ...data, entitlements: [] }]) as T;
  }

  async #load(): Promise<{ library: Library; client: Client }> {
    const library = await import("discord.js");
    const { apiUrl, token } = this.#settings;
    const client = new library.Client({
      intents: [],
      // Given, or the library would read SHARD_COUNT from the environment.
      shards: [0],
      allowedMentions: { parse: [] },
      makeCache: library.Options.cacheWithLimits({ UserManager: 0, MessageManager: 0 }),
      rest: { api: apiUrl, globalRequestsPerSecond: Infinity, handlerSweepInterval: 30_000 },
    });
    client.rest.setToken(token);
    return { library, client };
  }
}

function classOf(library: Library, { type, data }: APIInteraction): Function {
  if (type === InteractionType.ApplicationCommandAutocomplete) return library.AutocompleteInteraction;
  if (type === InteractionType.ApplicationCommand)
    return data.type === ApplicationCommandType.Message
      ? library.MessageContextMenuCommandInteraction
      : library.ChatInputCommandInteraction;
  const byType: Partial<Record<ComponentType, Function>> = {
    [ComponentType.Button]: library.ButtonInteraction,
    [ComponentType.StringSelect]: library.StringSelectMenuInteraction,
    [ComponentType.ChannelSelect]: library.ChannelSelectMenuInteraction,
    [ComponentType.RoleSelect]: library.RoleSelectMenuInteraction,
    [ComponentType.UserSelect]: library.UserSelectMenuInteraction,
  };
  const known = type === InteractionType.MessageComponent ? byType[data.component_type] : undefined;
  return known ?? library.MentionableSelectMenuInteraction;
}
