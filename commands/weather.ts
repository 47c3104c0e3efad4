import type { Command } from "../src/discord/command.ts";
import { currentReport } from "../src/tools/weather/index.ts";
import type { Kit } from "./kit.ts";
import { placeChoices, placeOption, unitsChosen, unitsOption } from "./shared/options.ts";
import { runShortcut } from "./shared/shortcut.ts";

export default {
  data: { name: "weather", description: "The weather now, and the next 24 hours", options: [placeOption, unitsOption] },
  autocomplete: (invocation) => placeChoices(invocation, "weather"),
  execute(invocation) {
    const { interaction, kit } = invocation;
    const question = { place: interaction.options.getString("place") ?? undefined, units: unitsChosen(interaction) };
    return runShortcut(invocation, "weather", (context) => currentReport(kit.weather, question, context));
  },
} satisfies Command<Kit>;
