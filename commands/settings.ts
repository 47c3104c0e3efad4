import {
  type APIApplicationCommandChannelOption,
  ApplicationIntegrationType,
  ChannelType,
  type ChatInputCommandInteraction,
  InteractionContextType,
  ApplicationCommandOptionType as Option,
  PermissionFlagsBits,
} from "discord.js";
import { MAX_INSTRUCTIONS_CHARS, type Settings, type SettingsScope } from "../src/conversation/channel-settings.ts";
import { Refusal } from "../src/conversation/gate.ts";
import type { Services } from "../src/conversation/services.ts";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { agentChoices, matching, unitsChosen, unitsOption } from "./shared/options.ts";
import { describeSettings, nameOf, SETTING_NAMES } from "./shared/settings-view.ts";
import { literal, say } from "./shared/text.ts";

const THREADS = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread] as const;

function channelOption(description: string): APIApplicationCommandChannelOption {
  // Discord's OpenAPI file lacks media channels, and one refused option would cost every command.
  const { GuildText, GuildAnnouncement, GuildForum, GuildVoice, GuildStageVoice } = ChannelType;
  const channels = [GuildText, GuildAnnouncement, GuildForum, GuildVoice, GuildStageVoice] as const;
  return { type: Option.Channel, name: "channel", description, channel_types: [...channels, ...THREADS] };
}

const where = channelOption("Only in this channel and its threads. The whole server if left out");

export default {
  data: {
    name: "settings",
    description: "How I behave in this server or a channel. Needs Manage Server",
    default_member_permissions: String(PermissionFlagsBits.ManageGuild),
    contexts: [InteractionContextType.Guild],
    integration_types: [ApplicationIntegrationType.GuildInstall],
    options: [
      {
        type: Option.Subcommand,
        name: "show",
        description: "The settings in force, and where each comes from",
        options: [channelOption("This channel if left out")],
      },
      {
        type: Option.Subcommand,
        name: "set",
        description: "Change settings for the server or a channel",
        options: [
          where,
          { type: Option.String, name: "agent", description: "Who answers", autocomplete: true },
          {
            type: Option.String,
            name: "instructions",
            description: "Added to the agent's own instructions",
            max_length: MAX_INSTRUCTIONS_CHARS,
          },
          { type: Option.String, name: "model", description: "One from the owner's list", autocomplete: true },
          unitsOption,
          { type: Option.Boolean, name: "opens_threads", description: "A mention opens a new thread" },
          {
            type: Option.Boolean,
            name: "follows_threads",
            description: "Answer without a mention in threads that I opened. Needs the Message Content intent",
          },
        ],
      },
      {
        type: Option.Subcommand,
        name: "clear",
        description: "Go back to the inherited or default value",
        options: [
          {
            type: Option.String,
            name: "setting",
            description: "Which to clear",
            required: true,
            choices: [...Object.values(SETTING_NAMES), "all"].map((value) => ({ name: value, value })),
          },
          where,
        ],
      },
    ],
  },
  isPrivate: true,
  autocomplete(invocation) {
    const { interaction, conversation, visit } = invocation;
    if (!visit.asker.manager) return [];
    if (interaction.options.getFocused(true).name === "agent") return agentChoices(invocation);
    return matching(
      invocation,
      conversation.services.policy.modelChoices.map((name) => ({ name })),
    );
  },
  async execute({ interaction, conversation: { services }, visit: { asker, place }, bot }) {
    const { server, channel, parent } = place;
    // A server's admins can open a command to anyone, whatever its default permissions.
    if (server === undefined || !asker.manager) throw new Refusal("access", "/settings needs Manage Server.");
    const action = interaction.options.getSubcommand();
    const scope = channelChosen(interaction, server) ?? (action === "show" ? { server, channel, parent } : { server });
    if (action !== "show")
      await services.settings.change(scope, action === "set" ? toSet(interaction, services) : toClear(interaction));
    await say(interaction, [
      `### ${action === "show" ? "Settings" : "Saved. Settings"} for ${nameOf(scope)}`,
      ...(await describeSettings(services, scope, bot.readsContent)),
    ]);
  },
} satisfies Command<Kit>;

function channelChosen({ options }: ChatInputCommandInteraction, server: string): SettingsScope | undefined {
  const channel = options.getChannel("channel");
  if (!channel) return undefined;
  const isThread = THREADS.some((type) => type === channel.type);
  const parent = "parentId" in channel ? channel.parentId : "parent_id" in channel ? channel.parent_id : undefined;
  return { server, channel: channel.id, parent: (isThread && parent) || undefined };
}

function toSet(interaction: ChatInputCommandInteraction, services: Services): Settings {
  const { options } = interaction;
  const given = Object.entries({
    agent: pick(
      "agent",
      options.getString("agent"),
      services.agents.map(({ name }) => name),
    ),
    instructions: instructionsIn(options.getString("instructions")),
    model: pick("model", options.getString("model"), services.policy.modelChoices),
    units: unitsChosen(interaction),
    opensThreads: options.getBoolean("opens_threads") ?? undefined,
    followsThreads: options.getBoolean("follows_threads") ?? undefined,
  } satisfies Settings).filter(([, value]) => value !== undefined);
  if (given.length === 0) throw new Refusal("invalid", "Give at least one setting to change.");
  return Object.fromEntries(given);
}

function toClear({ options }: ChatInputCommandInteraction): Settings {
  const chosen = options.getString("setting", true);
  const cleared = Object.entries(SETTING_NAMES).filter(([, name]) => chosen === "all" || chosen === name);
  return Object.fromEntries(cleared.map(([key]) => [key, undefined]));
}

/** Autocomplete only suggests: a member can send any text. */
function pick(kind: "agent" | "model", typed: string | null, names: readonly string[]): string | undefined {
  if (typed === null) return undefined;
  const found = names.find((name) => name.toLowerCase() === typed.trim().toLowerCase());
  if (found) return found;
  if (names.length === 0) throw new Refusal("invalid", "The bot's owner has listed no models to choose from.");
  throw new Refusal("invalid", `There is no such ${kind}. Choose from: ${literal(names.join(", "))}.`);
}

function instructionsIn(typed: string | null): string | undefined {
  const text = typed?.trim();
  // Discord counts an emoji as one character, and the store as two.
  if (text && text.length > MAX_INSTRUCTIONS_CHARS)
    throw new Refusal(
      "invalid",
      `Instructions can have at most ${MAX_INSTRUCTIONS_CHARS} characters. Most emoji count as two.`,
    );
  return text || undefined;
}
