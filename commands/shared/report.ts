import { type CommandInteraction, PermissionFlagsBits } from "discord.js";
import type { Report } from "../../src/agent/shortcut.ts";
import { clip } from "../../src/agent/text.ts";
import { creditLink, smallPrint } from "../../src/discord/outgoing/words.ts";
import { literal, say } from "./text.ts";

const BLUE = 0x3b82f6;
const TITLE_CHARS = 256;
/** A report with more fields than this is a list, which is easier to read down than across. */
const MOST_SIDE_BY_SIDE = 6;

/** Shows a report as well as the bot's permissions here allow. Gives the ids of the messages. */
export async function showReport(interaction: CommandInteraction, report: Report): Promise<string[]> {
  const text = literal(report.text);
  if (!report.title) return say(interaction, [text]);

  const mayAttach = interaction.appPermissions.has(PermissionFlagsBits.AttachFiles);
  const { chart } = report;
  const files =
    chart && mayAttach
      ? [{ name: chart.name, description: chart.description, attachment: Buffer.from(chart.base64, "base64") }]
      : [];
  const title = clip(literal(report.title), TITLE_CHARS);
  const fields = report.fields.map(({ name, value }) => ({ name: literal(name), value: literal(value) }));
  const footnotes = [
    ...report.credits.map((credit) => smallPrint(creditLink(credit))),
    ...(chart && !mayAttach ? [smallPrint("The chart needs the Attach Files permission, which I lack here.")] : []),
  ];
  if (!interaction.appPermissions.has(PermissionFlagsBits.EmbedLinks)) {
    const rows = fields.map(({ name, value }) => `**${name}:** ${value}`);
    return say(interaction, [`### ${title}`, text, ...rows, ...footnotes], files);
  }

  const embed = {
    title,
    color: BLUE,
    description: [text, ...footnotes].join("\n"),
    fields: fields.map((field) => ({ ...field, inline: fields.length <= MOST_SIDE_BY_SIDE })),
    image: files[0] && { url: `attachment://${files[0].name}` },
  };
  return [(await interaction.editReply({ embeds: [embed], files })).id];
}
