import { type CommandInteraction, MessageFlags } from "discord.js";
import { literal as literalInLine } from "../../src/discord/outgoing/words.ts";
import { splitMessage } from "../../src/discord/text/split.ts";

/** Makes a text show as it was typed. Unlike a name within a line, it may start lines, where more counts as markup. */
export function literal(text: string): string {
  const lines = text.split("\n").map((line) => literalInLine(line).trim());
  return lines.join("\n").replaceAll(/^[#>-]|(?<=^\d{1,9})\.(?= )|@(?=everyone|here)/gm, "\\$&");
}

/** Such as "1,200 tokens" or "1 question". */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The lines as messages of at most `limit` characters, or Discord's own limit. */
export function pages(lines: readonly string[], limit?: number): string[] {
  return splitMessage(lines.join("\n"), limit);
}

/** Responds with as many messages as the lines need, all as private as the first. Gives the messages' ids. */
export async function say(
  interaction: CommandInteraction,
  lines: readonly string[],
  files: { name: string; attachment: Buffer; description?: string }[] = [],
): Promise<string[]> {
  const [first, ...rest] = pages(lines);
  const flags = interaction.ephemeral ? MessageFlags.Ephemeral : undefined;
  const sent = [await interaction.editReply({ content: first, files })];
  for (const content of rest) sent.push(await interaction.followUp({ content, flags }));
  return sent.map(({ id }) => id);
}
