import { ApplicationCommandOptionType as Option } from "discord.js";
import type { Command } from "../src/discord/command.ts";
import { forecastReport, MOST_FORECAST_DAYS } from "../src/tools/weather/index.ts";
import type { Kit } from "./kit.ts";
import { placeChoices, placeOption, unitsChosen, unitsOption } from "./shared/options.ts";
import { runShortcut } from "./shared/shortcut.ts";

export default {
  data: {
    name: "forecast",
    description: "The forecast, with a chart",
    options: [
      placeOption,
      {
        type: Option.Integer,
        name: "days",
        description: "How many days, from today. 7 if left out",
        min_value: 1,
        max_value: MOST_FORECAST_DAYS,
      },
      unitsOption,
    ],
  },
  autocomplete: (invocation) => placeChoices(invocation, "forecast"),
  execute(invocation) {
    const { interaction, kit } = invocation;
    const question = {
      place: interaction.options.getString("place") ?? undefined,
      days: interaction.options.getInteger("days") ?? undefined,
      units: unitsChosen(interaction),
    };
    return runShortcut(invocation, "forecast", (context) => forecastReport(kit.weather, question, context));
  },
} satisfies Command<Kit>;
