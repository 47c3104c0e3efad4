import { ComponentType, type InteractionEditReplyOptions } from "discord.js";
import { MOST, type Schedule, subjectOf, timestamp } from "../src/conversation/schedules/index.ts";
import type { Command } from "../src/discord/command.ts";
import type { Kit } from "./kit.ts";
import { button, row } from "./shared/components.ts";
import { count, literal, pages } from "./shared/text.ts";

/** Leaves room in a message for the line above the list. */
const LIST_CHARS = 1800;
const KINDS = { reminder: "Reminder", prompt: "Prompt", watch: "Watch" };
const LIMITS = `${MOST.reminder} reminders, ${MOST.prompt} prompts and ${MOST.watch} weather watches`;

export default {
  data: { name: "reminders", description: "See and cancel your reminders, scheduled prompts and weather watches" },
  isPrivate: true,
  // Someone who is shut out can still see why their schedules are silent, and remove them.
  openToAll: true,
  async execute({ interaction, visit: { asker, place }, kit }) {
    await interaction.editReply(listing(await kit.schedules.list({ member: asker.id, place })));
  },
  async press({ interaction, visit: { asker, place }, kit: { schedules } }, page) {
    const scope = { member: asker.id, place };
    if (!interaction.isStringSelectMenu()) {
      await interaction.editReply(listing(await schedules.list(scope), Number(page)));
      return;
    }
    const cancelled = await schedules.cancel(scope, interaction.values);
    await interaction.editReply(listing(await schedules.list(scope), 0, `Cancelled ${count(cancelled, "schedule")}. `));
  },
} satisfies Command<Kit>;

function listing(schedules: readonly Schedule[], page = 0, lead = ""): InteractionEditReplyOptions {
  if (schedules.length === 0)
    return { content: `${lead}You have nothing scheduled here. Use /remind, or just ask me.`, components: [] };

  const lists = pages(schedules.map(line), LIST_CHARS);
  const shown = page < lists.length ? page : 0;
  const menu = row({
    type: ComponentType.StringSelect,
    custom_id: "reminders:cancel",
    placeholder: "Choose what to cancel",
    max_values: schedules.length,
    options: schedules.map((schedule, index) => ({
      label: `${index + 1}. ${subjectOf(schedule, 90)}`,
      description: KINDS[schedule.kind],
      value: schedule.id,
    })),
  });
  const more = row(button(`reminders:${shown + 1}`, `Next page (${shown + 1} of ${lists.length})`));
  return {
    content: `${lead}Your schedules here (at most ${LIMITS}):\n${lists[shown]}`,
    components: lists.length > 1 ? [menu, more] : [menu],
  };
}

function line(schedule: Schedule, index: number): string {
  const { kind, place, dueAt, trouble } = schedule;
  const repeat = schedule.kind === "watch" ? undefined : schedule.repeat;
  const parts = [
    `${index + 1}. **${KINDS[kind]}:** ${literal(subjectOf(schedule))}`,
    repeat && literal(repeat.words),
    kind === "watch" ? `next check ${timestamp(dueAt, "R")}` : `${repeat ? "next " : ""}${timestamp(dueAt, "f")}`,
    place.server && `<#${place.channel}>`,
    trouble && `skipped last time: ${trouble.message}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
