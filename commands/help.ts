import {
  type APIApplicationCommandOption,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
} from "discord.js";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { literal, say } from "./shared/text.ts";

export default {
  data: { name: "help", description: "What I can do" },
  isPrivate: true,
  async execute({ interaction, conversation }): Promise<void> {
    // The list has this command in it, so it cannot be imported while this file loads.
    const { commands } = await import("./index.ts");
    await say(interaction, [
      "Mention me, send me a DM or use `/ask`. I remember each channel's conversation, so you can follow up.",
      "### Commands",
      ...commands.map(({ data }) => entry(data)),
      "### Agents",
      ...conversation.services.agents.map(
        ({ name, description }) => `**${literal(name)}**${description && `: ${literal(description)}`}`,
      ),
    ]);
  },
} satisfies Command<Kit>;

function entry(data: Command<Kit>["data"]): string {
  if (!isSlash(data)) return `**${data.name}**, under Apps in any message's menu`;
  return `\`/${[data.name, ...usageOf(data.options)].join(" ")}\` ${data.description}`;
}

function isSlash(data: Command<Kit>["data"]): data is RESTPostAPIChatInputApplicationCommandsJSONBody {
  return (data.type ?? ApplicationCommandType.ChatInput) === ApplicationCommandType.ChatInput;
}

function usageOf(options: readonly APIApplicationCommandOption[] = []): string[] {
  if (options[0]?.type === ApplicationCommandOptionType.Subcommand)
    return [options.map(({ name }) => name).join(" | ")];
  return options.map(({ name, required }) => (required ? name : `[${name}]`));
}
