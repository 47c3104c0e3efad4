import { ButtonStyle, ComponentType, type InteractionEditReplyOptions } from "discord.js";
import { clip } from "../src/agent/text.ts";
import type { Fact } from "../src/conversation/facts.ts";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { button, row } from "./shared/components.ts";
import { count, literal, pages } from "./shared/text.ts";

/** Leaves room in a message for the lines above the list. */
const LIST_CHARS = 1800;
const LABEL_CHARS = 100;

export default {
  data: { name: "memory", description: "See and delete what I remember about you here" },
  isPrivate: true,
  async execute({ interaction, conversation, visit }) {
    await interaction.editReply(listing(await conversation.services.facts.list(await conversation.contextOf(visit))));
  },
  async press({ interaction, conversation, visit }, argument) {
    const { facts } = conversation.services;
    const scope = await conversation.contextOf(visit);
    if (!interaction.isStringSelectMenu() && argument !== "all") {
      await interaction.editReply(listing(await facts.list(scope), Number(argument)));
      return;
    }
    const removed = await facts.remove(
      scope,
      ({ id }) => !interaction.isStringSelectMenu() || interaction.values.includes(id),
    );
    await interaction.editReply(listing(await facts.list(scope), 0, `Forgot ${count(removed, "fact")}. `));
  },
} satisfies Command<Kit>;

function listing(facts: readonly Fact[], page = 0, lead = ""): InteractionEditReplyOptions {
  if (facts.length === 0) {
    const content = `${lead}I remember nothing about you here. Tell me, say, "Remember that I live in Leeds."`;
    return { content, components: [] };
  }
  const entries = facts.map((fact, index) => `${index + 1}. ${literal(inWords(fact))}`);
  const lists = pages(entries, LIST_CHARS);
  const shown = page < lists.length ? page : 0;
  const more = button(`memory:${shown + 1}`, `Next page (${shown + 1} of ${lists.length})`);
  return {
    content: `${lead}What I remember about you here:\n${lists[shown]}`,
    components: [
      row({
        type: ComponentType.StringSelect,
        custom_id: "memory:forget",
        placeholder: "Choose facts to forget",
        max_values: facts.length,
        options: facts.map((fact, index) => ({
          label: clip(`${index + 1}. ${inWords(fact)}`, LABEL_CHARS),
          value: fact.id,
        })),
      }),
      row(...(lists.length > 1 ? [more] : []), button("memory:all", "Forget all", ButtonStyle.Danger)),
    ],
  };
}

/** With the values that tools take from it, which its wording need not show. */
function inWords({ text, home, units, timeZone }: Fact): string {
  const unsaid = [home, units, timeZone].filter((value) => value && !text.includes(value));
  return (unsaid.length > 0 ? `${text} (${unsaid.join("; ")})` : text).replaceAll(/\s+/g, " ");
}
