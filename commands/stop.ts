import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";

export default {
  data: { name: "stop", description: "Stop your questions in this channel. A moderator can stop anyone's" },
  isPrivate: true,
  async execute({ interaction, conversation, visit }) {
    conversation.controls.stop(visit);
    await interaction.editReply("Stopped.");
  },
} satisfies Command<Kit>;
