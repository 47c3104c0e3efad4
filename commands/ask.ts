import { ApplicationCommandOptionType as Option } from "discord.js";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { agentChoices } from "./shared/options.ts";

export default {
  data: {
    name: "ask",
    description: "Ask a question, or give me a job",
    options: [
      { type: Option.String, name: "prompt", description: "What you want to know or have done", required: true },
      { type: Option.Boolean, name: "private", description: "Only you see it, and the channel's history does not" },
      { type: Option.String, name: "agent", description: "Who answers", autocomplete: true },
      { type: Option.Attachment, name: "file", description: "A picture, a PDF, or a text or code file" },
    ],
  },
  isPrivate: ({ options }) => options.getBoolean("private") ?? false,
  onlyAsks: true,
  autocomplete: agentChoices,
  execute: ({ interaction, visit, bot }) =>
    bot.ask(interaction, visit, {
      text: interaction.options.getString("prompt", true),
      agent: interaction.options.getString("agent") ?? undefined,
      file: interaction.options.getAttachment("file") ?? undefined,
    }),
} satisfies Command<Kit>;
