import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";

export default {
  data: { name: "reset", description: "Make me forget this channel's conversation" },
  async execute({ interaction, conversation, visit }) {
    await conversation.reset(visit);
    await interaction.editReply("I have cleared this conversation's history. The next question starts afresh.");
  },
} satisfies Command<Kit>;
