import { type CommandInteraction, MessageFlags } from "discord.js";
import { clip } from "../../src/agent/text.ts";

export const MESSAGE_CHARS = 2000;

/** Makes a text show as it was typed: no formatting, mention or link. */
export function literal(text: string): string {
  return text.replaceAll(/[\\*_~`|<>[\]#@]|:(?=\/\/)|(?<=^ *)-|(?<=^ *\d{1,9})\.(?= )/gm, "\\$&");
}

/** Such as "1,200 tokens" or "1 question". */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Packs lines into pages. Only a line that is longer than a page is broken. */
export function pages(lines: readonly string[], limit = MESSAGE_CHARS): string[] {
  const packed: string[] = [];
  for (const line of lines.flatMap((line) => pieces(line, limit))) {
    const last = packed.at(-1);
    if (last !== undefined && last.length + line.length < limit) packed[packed.length - 1] += `\n${line}`;
    else packed.push(line);
  }
  return packed.filter((page) => page.trim());
}

function pieces(line: string, limit: number): string[] {
  if (line.length <= limit) return [line];
  // An escape stays with its character.
  const head = clip(line, limit, "").replace(/(?<!\\)((?:\\\\)*)\\$/, "$1");
  return [head, ...pieces(line.slice(head.length), limit)];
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
