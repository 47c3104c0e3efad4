import {
  type APIApplicationCommandStringOption,
  type ApplicationCommandOptionChoiceData,
  ApplicationCommandOptionType,
  type AutocompleteInteraction,
  type ChatInputCommandInteraction,
} from "discord.js";
import type { RunContext } from "../../src/agent/context.ts";
import type { Invocation } from "../../src/discord/command.ts";
import type { Kit } from "../kit.ts";
import { mayRun } from "./shortcut.ts";

type Typing = Invocation<Kit, AutocompleteInteraction>;

const CHOICE_CHARS = 100;
const UNITS = ["metric", "imperial"] as const;

export const placeOption: APIApplicationCommandStringOption = {
  type: ApplicationCommandOptionType.String,
  name: "place",
  description: "A town, or latitude and longitude. Left out, it shows the home town that I remember for you",
  autocomplete: true,
};

export const unitsOption: APIApplicationCommandStringOption = {
  type: ApplicationCommandOptionType.String,
  name: "units",
  description: "Metric or imperial",
  choices: UNITS.map((value) => ({ name: value, value })),
};

export function unitsChosen({ options }: ChatInputCommandInteraction): RunContext["units"] {
  return UNITS.find((units) => units === options.getString("units"));
}

export async function placeChoices(
  invocation: Typing,
  command: "weather" | "forecast",
): Promise<ApplicationCommandOptionChoiceData[]> {
  const { interaction, conversation, visit, kit } = invocation;
  if (!mayRun(invocation, command)) return [];
  const typed = interaction.options.getFocused().trim();
  if (!typed) {
    const { home } = await conversation.contextOf(visit);
    return home ? [{ name: home, value: home }] : [];
  }
  return (await kit.weather.searchPlaces(typed)).map(({ label, latitude, longitude }) => ({
    name: label,
    // A name that was cut to fit would not be found again.
    value: label.length <= CHOICE_CHARS ? label : `${latitude}, ${longitude}`,
  }));
}

export function agentChoices(invocation: Typing): ApplicationCommandOptionChoiceData[] {
  return matching(invocation, invocation.conversation.services.agents);
}

/** Choices for those whose name holds what has been typed. */
export function matching(
  { interaction }: Typing,
  candidates: readonly { name: string; description?: string }[],
): ApplicationCommandOptionChoiceData[] {
  const typed = interaction.options.getFocused().trim().toLowerCase();
  return candidates
    .filter(({ name }) => name.toLowerCase().includes(typed))
    .map(({ name, description }) => ({ name: description ? `${name}: ${description}` : name, value: name }));
}
