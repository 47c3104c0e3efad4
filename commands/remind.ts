import { ApplicationCommandOptionType as Option } from "discord.js";
import { mayUse } from "../src/conversation/access.ts";
import { Refusal } from "../src/conversation/gate.ts";
import { MAX_TEXT_CHARS, MAX_WHEN_CHARS } from "../src/conversation/schedules/index.ts";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { literal } from "./shared/text.ts";

export default {
  data: {
    name: "remind",
    description: "Set a reminder in this channel, or a prompt to run later",
    options: [
      {
        type: Option.String,
        name: "when",
        description: 'Such as "in 20 minutes", "Friday 6pm" or "every weekday at 8"',
        required: true,
        max_length: MAX_WHEN_CHARS,
      },
      {
        type: Option.String,
        name: "what",
        description: "What to remind you of",
        required: true,
        max_length: MAX_TEXT_CHARS,
      },
      {
        type: Option.String,
        name: "timezone",
        description: "A town, a zone or an offset. Left out, your own zone if I remember it",
        max_length: 100,
      },
      { type: Option.Boolean, name: "run", description: "Run it as a prompt at that time, and post the answer" },
    ],
  },
  // Public, since the reminder will be.
  async execute({ interaction, conversation, visit, kit }) {
    if (!mayUse(conversation.services.policy, visit.asker, { name: "set_reminder" }))
      throw new Refusal("access", "The bot's owner has limited /remind to roles that you do not have.");

    const { options } = interaction;
    const request = {
      when: options.getString("when", true),
      text: options.getString("what", true),
      zone: options.getString("timezone") ?? undefined,
      isPrompt: options.getBoolean("run") ?? false,
    };
    const confirmation = await kit.schedules
      .set(await conversation.contextOf(visit), request)
      .catch((error: unknown) => {
        throw error instanceof Refusal ? new Refusal(error.reason, literal(error.message)) : error;
      });
    await interaction.editReply({ content: confirmation });
  },
} satisfies Command<Kit>;
