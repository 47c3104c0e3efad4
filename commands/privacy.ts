import { ButtonStyle, ApplicationCommandOptionType as Option } from "discord.js";
import { LRUCache } from "lru-cache";
import { Refusal } from "../src/conversation/gate.ts";
import { MINUTE } from "../src/agent/durations.ts";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { button, row } from "./shared/components.ts";
import { sendJson } from "./shared/json-file.ts";

const MOST_SCANS = 5;
const SCAN_MINUTES = 10;

const WARNING =
  "This erases what I store about you in every server and DM: your questions and my answers, summaries and traces " +
  "that draw on them, remembered facts and reminders. It cannot be undone.\n" +
  "Your usage counts stay for up to a week, so your budget is not refilled. Messages in Discord itself stay too.";

const scans = new LRUCache<string, number>({ max: 10_000, ttl: SCAN_MINUTES * MINUTE, noUpdateTTL: true });

export default {
  data: {
    name: "privacy",
    description: "Get or erase what I store about you",
    options: [
      { type: Option.Subcommand, name: "export", description: "Get what I store about you, as a file" },
      { type: Option.Subcommand, name: "delete", description: "Erase what I store about you, everywhere" },
    ],
  },
  isPrivate: true,
  openToAll: true,
  async execute({ interaction, conversation, visit }) {
    if (interaction.options.getSubcommand() === "delete") {
      const confirm = button("privacy:delete", "Delete my data", ButtonStyle.Danger);
      await interaction.editReply({ content: WARNING, components: [row(confirm, button("privacy:keep", "Cancel"))] });
      return;
    }
    pace("export", visit.asker.id);
    const { privacy, usage, redact } = conversation.services;
    const { days, runsLastHour } = await usage.ofMember(visit);
    const data = { ...(await privacy.export(visit.asker.id)), usage: { days, runsLastHour } };
    await sendJson(
      interaction,
      "This is what I store about you.",
      "errand-export.json",
      redact(JSON.stringify(data, null, 2)),
    );
  },
  async press({ interaction, conversation, visit }, choice) {
    if (choice === "delete") {
      pace("delete", visit.asker.id);
      await conversation.services.privacy.eraseMember(visit.asker.id);
    }
    const content = choice === "delete" ? "Your data is erased." : "Cancelled. Your data is as it was.";
    await interaction.editReply({ content, components: [] });
  },
} satisfies Command<Kit>;

/** Both go through the whole store, and anyone may ask for them. */
function pace(action: "export" | "delete", member: string): void {
  const key = `${action} ${member}`;
  const made = scans.get(key) ?? 0;
  if (made >= MOST_SCANS) {
    const message = `You can ${action} your data ${MOST_SCANS} times in ${SCAN_MINUTES} minutes.`;
    throw new Refusal("busy", message, Date.now() + scans.getRemainingTTL(key));
  }
  scans.set(key, made + 1);
}
