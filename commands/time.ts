import { ApplicationCommandOptionType as Option } from "discord.js";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { runShortcut } from "./shared/shortcut.ts";

export default {
  data: {
    name: "time",
    description: "The time in a place or a time zone",
    options: [
      {
        type: Option.String,
        name: "place",
        description: "A town, a zone or an offset. Left out, your own zone if I remember it, else UTC",
      },
    ],
  },
  execute: (invocation) => runShortcut(invocation, "time", invocation.interaction.options.getString("place")),
} satisfies Command<Kit>;
