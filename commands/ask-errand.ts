import { ApplicationCommandType, type MessageContextMenuCommandInteraction } from "discord.js";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";

export default {
  data: { type: ApplicationCommandType.Message, name: "Ask Errand" },
  onlyAsks: true,
  execute: ({ interaction, visit, bot }) =>
    bot.ask(interaction, visit, { text: "Answer the quoted message, or explain it if it asks nothing." }),
} satisfies Command<Kit, MessageContextMenuCommandInteraction>;
