import type { ChatInputCommandInteraction } from "discord.js";
import type { RunContext } from "../../src/agent/context.ts";
import type { Report } from "../../src/agent/shortcut.ts";
import { clip } from "../../src/agent/text.ts";
import { mayUse } from "../../src/conversation/access.ts";
import { Refusal } from "../../src/conversation/gate.ts";
import type { Invocation } from "../../src/discord/command.ts";
import type { Shortcuts } from "../../src/tools/shortcuts.ts";
import { WeatherError } from "../../src/tools/weather/index.ts";
import type { Kit } from "../kit.ts";
import { showReport } from "./report.ts";
import { literal } from "./text.ts";

/** Every later question in the channel pays for a note in tokens. */
const NOTE_CHARS = 3000;

/** A command is closed to those who may not use the tool behind it. */
export function mayRun({ conversation, visit, kit }: Invocation<Kit, unknown>, name: keyof Shortcuts): boolean {
  return mayUse(conversation.services.policy, visit.asker, { name: kit.shortcuts[name].tool });
}

/** Runs a command that needs no model, shows its report and tells the channel's history. */
export async function runShortcut(
  invocation: Invocation<Kit, ChatInputCommandInteraction>,
  name: keyof Shortcuts,
  input: string | null | ((context: RunContext) => Promise<Report>),
): Promise<void> {
  const { interaction, conversation, visit, kit } = invocation;
  if (!mayRun(invocation, name)) {
    const refusal = new Refusal("access", `The bot's owner has limited /${name} to roles that you do not have.`);
    throw conversation.services.gate.turnAway(visit, refusal);
  }

  const context = await conversation.contextOf(visit);
  const work = typeof input === "function" ? input(context) : kit.shortcuts[name].run(input ?? "", context);
  const report = await work.catch((error: unknown) => {
    throw isForPeople(error) ? new Refusal("invalid", literal(error.message)) : error;
  });
  const messageIds = await showReport(interaction, report);

  const result = clip(report.summary, NOTE_CHARS, "… (cut short)");
  // The member has their result, which an error must not replace.
  await conversation
    .note(visit, { id: interaction.id, command: interaction.toString(), result, messageIds })
    .catch((err: unknown) => conversation.services.log.warn({ err }, "A command's result was not saved."));
}

/** Tools explain bad input with a plain `Error`. Any other kind is a fault, whose text belongs in the log. */
function isForPeople(error: unknown): error is Error {
  return error instanceof WeatherError || (error instanceof Error && error.name === "Error" && !("code" in error));
}
