import { ApplicationCommandOptionType as Option } from "discord.js";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { runShortcut } from "./shared/shortcut.ts";

export default {
  data: {
    name: "calc",
    description: "Work out a sum exactly, or convert units",
    options: [
      {
        type: Option.String,
        name: "expression",
        description: "Such as 15% of 80, 2^100 or 5 mi to km",
        required: true,
      },
    ],
  },
  execute: (invocation) => runShortcut(invocation, "calc", invocation.interaction.options.getString("expression")),
} satisfies Command<Kit>;
