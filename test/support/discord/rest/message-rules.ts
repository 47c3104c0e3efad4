import type { APIEmbed } from "discord.js";
import { z } from "zod";
import { MAX_FILE_BYTES } from "../payloads.ts";
import { invalidForm, refusal } from "../refusal.ts";
import { type Component, type Contents, Flag, flatten, type Message } from "../world/message.ts";
import type { RecordedRequest, World } from "../world/world.ts";
import { distinct, id, length, optional, parseForm, text } from "./form.ts";

const trimmed = (min: number, max: number) => z.string().trim().pipe(text(min, max));
const link = (max: number) => text(1, max).regex(/^(https?|attachment|discord):\/\/\S+$/, "Not a well formed URL.");
const picture = optional(z.object({ url: link(2048) }));

const embed = z.object({
  title: optional(trimmed(0, 256)),
  description: optional(trimmed(0, 4096)),
  url: optional(link(2048)),
  color: optional(z.int().min(0).max(0xffffff)),
  timestamp: optional(z.iso.datetime({ offset: true })),
  fields: optional(
    z.array(z.object({ name: trimmed(0, 256), value: trimmed(0, 1024), inline: z.boolean().default(false) })).max(25),
  ),
  footer: optional(z.object({ text: trimmed(0, 2048), icon_url: optional(link(2048)) })),
  author: optional(z.object({ name: trimmed(0, 256), url: optional(link(2048)), icon_url: optional(link(2048)) })),
  image: picture,
  thumbnail: picture,
});

const customId = text(1, 100);
const button = z
  .looseObject({
    type: z.literal(2),
    style: z.int().min(1).max(5),
    label: optional(text(0, 80)),
    custom_id: optional(customId),
    url: optional(link(512)),
  })
  .refine(({ label, emoji }) => label || emoji, "A button needs a label or an emoji.")
  .refine(
    ({ style, url, custom_id }) => (style === 5 ? url && !custom_id : custom_id && !url),
    "A link button needs a url, and any other a custom id.",
  );
const menu = {
  custom_id: customId,
  placeholder: optional(text(0, 150)),
  min_values: z.int().min(0).max(25).default(1),
  max_values: z.int().min(1).max(25).default(1),
};
const menuOption = z.looseObject({ label: text(1, 100), value: text(1, 100), description: optional(text(0, 100)) });
const stringMenu = z
  .looseObject({ type: z.literal(3), ...menu, options: z.array(menuOption).min(1).max(25) })
  .refine(({ options }) => distinct(options.map(({ value }) => value)), "Option values must be unique.")
  .refine(({ options, max_values }) => max_values <= options.length, "max_values exceeds the number of options.");
const entityMenu = z.looseObject({ type: z.literal([5, 6, 7, 8]), ...menu });
const row = z.looseObject({
  type: z.literal(1),
  components: z
    .array(z.discriminatedUnion("type", [button, stringMenu, entityMenu]))
    .min(1)
    .max(5)
    .refine((list) => list.length === 1 || list.every(({ type }) => type === 2), "A select menu fills its row."),
});
const display = z.looseObject({ type: z.literal(10), content: text(1, 4000) });
const section = z.looseObject({
  type: z.literal(9),
  components: z.array(display).min(1).max(3),
  accessory: z.discriminatedUnion("type", [button, z.looseObject({ type: z.literal(11) })]),
});
const blocks = [row, display, section, z.looseObject({ type: z.literal([12, 13, 14]) })] as const;
const container = z.looseObject({
  type: z.literal(17),
  components: z.array(z.discriminatedUnion("type", blocks)).min(1),
});

const textInput = z.looseObject({
  type: z.literal(4),
  custom_id: customId,
  style: z.literal([1, 2]),
  label: optional(text(1, 45)),
  value: optional(text(0, 4000)),
  placeholder: optional(text(0, 100)),
  max_length: optional(z.int().min(1).max(4000)),
});
const modalPart = z.discriminatedUnion("type", [
  z.looseObject({ type: z.literal(1), components: z.array(textInput).length(1) }),
  z.looseObject({
    type: z.literal(18),
    label: text(1, 45),
    component: z.discriminatedUnion("type", [textInput, stringMenu, entityMenu]),
  }),
  display,
]);
export const modal = z.object({
  custom_id: customId,
  title: text(1, 45),
  components: z.array(modalPart).min(1).max(5),
});

const allowedMentions = z
  .object({
    parse: optional(z.array(z.enum(["users", "roles", "everyone"]))),
    users: optional(z.array(id).max(100)),
    roles: optional(z.array(id).max(100)),
    replied_user: optional(z.boolean()),
  })
  .refine(
    (allowed) =>
      (["users", "roles"] as const).every((kind) => !(allowed.parse?.includes(kind) && allowed[kind]?.length)),
    "parse and a list of ids of the same kind are mutually exclusive.",
  );

const attachment = z.object({
  id: z.coerce.string(),
  filename: optional(text(1, 1024)),
  description: optional(text(0, 1024)),
});

const messageForm = z.object({
  content: text(0, 2000).nullish(),
  embeds: z.array(embed).max(10).nullish(),
  components: z.array(z.discriminatedUnion("type", [...blocks, container])).nullish(),
  attachments: optional(z.array(attachment)),
  flags: optional(z.int()),
  allowed_mentions: optional(allowedMentions),
});

/** The flags that a sender chooses: no previews, no notification, Components V2. */
const CHOSEN_FLAGS = (1 << 2) | (1 << 12) | Flag.componentsV2;

/** Checks a send, or an edit of `before`, against Discord's limits, and gives the contents that result. */
export function readMessage(world: World, body: unknown, uploads: RecordedRequest["files"], before?: Message) {
  const form = parseForm(messageForm, body ?? {});
  const kept = (before?.files ?? []).filter((file) => form.attachments?.some(({ id }) => id === file.id) ?? true);
  if (kept.length + uploads.length > 10) throw refusal(30015);
  if (uploads.some(({ data }) => data.length > MAX_FILE_BYTES)) throw refusal(40005, "a file is over 10 MiB");
  const added = uploads.map(({ field, name, data }) => {
    const { filename = name, description } = form.attachments?.find(({ id }) => field === `files[${id}]`) ?? {};
    return world.cdn.store({ name: filename, data, description });
  });
  const earlierFlags = before?.flags ?? 0;
  const fixedFlags = earlierFlags & (Flag.ephemeral | Flag.hasThread | Flag.componentsV2);
  const contents: Contents = {
    content: (form.content === undefined ? before?.content : form.content)?.trim() ?? "",
    embeds: (form.embeds === undefined ? before?.embeds : (form.embeds as APIEmbed[] | null)) ?? [],
    components: (form.components === undefined ? before?.components : (form.components as Component[] | null)) ?? [],
    files: [...kept, ...added],
    flags: fixedFlags | ((form.flags ?? earlierFlags) & CHOSEN_FLAGS),
  };
  checkWhole(contents);
  numberComponents(contents.components);
  return { contents, allowedMentions: form.allowed_mentions, ephemeral: ((form.flags ?? 0) & Flag.ephemeral) !== 0 };
}

export function numberComponents(components: Component[]): void {
  flatten(components).forEach((component, index) => (component.id ??= index + 1));
}

function checkWhole({ content, embeds, components, files, flags }: Contents): void {
  if (!content && embeds.length + components.length + files.length === 0) throw refusal(50006);
  const total = (texts: (string | undefined)[]) => texts.reduce((sum, part) => sum + length(part), 0);
  const sizes = embeds.map(({ title, description, footer, author, fields = [] }) =>
    total([title, description, footer?.text, author?.name, ...fields.flatMap(({ name, value }) => [name, value])]),
  );
  if (sizes.reduce((sum, size) => sum + size, 0) > 6000) throw invalidForm(["embeds"], "Embed size exceeds 6000.");
  const blank = embeds.findIndex(({ image, thumbnail }, index) => sizes[index] === 0 && !image && !thumbnail);
  if (blank >= 0) throw invalidForm(["embeds", blank, "description"], "This field is required");

  const all = flatten(components);
  const refuse = (message: string) => invalidForm(["components"], message);
  if (!distinct(all.flatMap(({ custom_id }) => custom_id ?? []))) throw refuse("Custom ids cannot be duplicated.");
  if (flags & Flag.componentsV2) {
    if (content || embeds.length > 0) throw refuse("Components V2 cannot be used with content or embeds.");
    if (all.length > 40) throw refuse("A message holds at most 40 components.");
    if (total(all.map((component) => component.content)) > 4000) throw refuse("Displayable text exceeds 4000.");
  } else if (components.length > 5 || components.some(({ type }) => type !== 1)) {
    throw refuse("Must be 5 or fewer action rows.");
  }
}
