import { ApplicationCommandOptionType as Option } from "discord.js";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { runShortcut } from "./shared/shortcut.ts";

export default {
  data: {
    name: "roll",
    description: "Roll dice",
    options: [
      { type: Option.String, name: "dice", description: "Such as d20, 2d6+3, 100 or 5-10. One d6 if left out" },
    ],
  },
  execute: (invocation) => runShortcut(invocation, "roll", invocation.interaction.options.getString("dice")),
} satisfies Command<Kit>;
