import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type CommandInteraction, MessageFlags, RESTJSONErrorCodes } from "discord.js";
import { Refusal } from "../../src/conversation/gate.ts";

/** A boosted server takes larger files, but a whole request may not pass 25 MiB. */
const REQUEST_BYTES = 24 * 2 ** 20;

/** Responds privately with a JSON file: compressed if it is over Discord's size, and in parts if it still is. */
export async function sendJson(
  interaction: CommandInteraction,
  lead: string,
  name: string,
  json: string,
): Promise<void> {
  const [first, ...rest] = await filesOf(
    name,
    Buffer.from(json),
    Math.min(interaction.attachmentSizeLimit, REQUEST_BYTES),
  );
  const content = rest.length > 0 ? `${lead} Join the ${rest.length + 1} parts in order, then unzip them.` : lead;
  try {
    await interaction.editReply({ content, files: first && [first] });
    for (const part of rest) await interaction.followUp({ files: [part], flags: MessageFlags.Ephemeral });
  } catch (error) {
    if ((error as { code?: unknown }).code !== RESTJSONErrorCodes.MissingPermissions) throw error;
    throw new Refusal("invalid", "I lack Attach Files here. Use this command in a DM with me.");
  }
}

export async function filesOf(
  name: string,
  data: Buffer,
  limit: number,
): Promise<{ name: string; attachment: Buffer }[]> {
  if (data.length <= limit) return [{ name, attachment: data }];
  const zipped = await promisify(gzip)(data);
  const length = Math.ceil(zipped.length / limit);
  return Array.from({ length }, (_, index) => ({
    name: length === 1 ? `${name}.gz` : `${name}.gz.${String(index + 1).padStart(3, "0")}`,
    attachment: zipped.subarray(index * limit, (index + 1) * limit),
  }));
}
