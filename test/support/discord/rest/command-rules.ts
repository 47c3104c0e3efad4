import { z } from "zod";
import { distinct, length, optional, text } from "./form.ts";

export const OptionType = {
  group: 2,
  string: 3,
  integer: 4,
  boolean: 5,
  user: 6,
  channel: 7,
  role: 8,
  number: 10,
  attachment: 11,
} as const;

export interface CommandOption {
  type: number;
  name: string;
  description: string;
  required?: boolean;
  autocomplete?: boolean;
  choices?: { name: string; value: string | number }[];
  options?: CommandOption[];
  channel_types?: number[];
  min_value?: number;
  max_value?: number;
  min_length?: number;
  max_length?: number;
}

export interface Command extends z.infer<typeof command> {
  id: string;
  application_id: string;
  version: string;
  guild_id?: string;
}

const isSlashName = (name: string) =>
  /^[-_'\p{L}\p{N}\p{sc=Deva}\p{sc=Thai}]{1,32}$/u.test(name) && name === name.toLowerCase();
/** Discord gives back neither `false` nor empty lists, which trips a naive "did my commands change?". */
const flag = optional(z.boolean().transform((value) => value || undefined));
const noneIfEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

export const choices = z.array(z.object({ name: text(1, 100), value: z.union([text(0, 100), z.number()]) })).max(25);

const options: z.ZodType<CommandOption[] | undefined> = z.lazy(() =>
  z
    .array(option)
    .max(25)
    .refine((list) => distinct(list.map(({ name }) => name)), "Option names must be unique.")
    .refine(
      (list) => list.every(({ required }, index) => !required || index === 0 || list[index - 1]!.required),
      "Required options must be placed before non-required options.",
    )
    .refine(
      (list) => new Set(list.map(({ type }) => type <= OptionType.group)).size <= 1,
      "Subcommands cannot be mixed with other options.",
    )
    .transform(noneIfEmpty),
);

const option = z
  .object({
    type: z.int().min(1).max(11),
    name: z.string().refine(isSlashName, "Option name is invalid."),
    description: text(1, 100),
    required: flag,
    autocomplete: flag,
    choices: optional(choices.transform(noneIfEmpty)),
    options: optional(options),
    channel_types: optional(z.array(z.int())),
    min_value: optional(z.number()),
    max_value: optional(z.number()),
    min_length: optional(z.int().min(0).max(6000)),
    max_length: optional(z.int().min(1).max(6000)),
  })
  .refine(({ autocomplete, choices }) => !(autocomplete && choices), "Autocomplete cannot be combined with choices.");

const command = z
  .object({
    type: z.int().min(1).max(4).default(1),
    name: text(1, 32),
    description: text(0, 100).default(""),
    options: optional(options),
    default_member_permissions: z
      .union([z.string().regex(/^\d+$/), z.int().transform(String)])
      .nullable()
      .default(null),
    contexts: z
      .array(z.literal([0, 1, 2]))
      .min(1)
      .nullable()
      .default(null) as z.ZodType<number[] | null>,
    // A new application has user installs on.
    integration_types: optional(z.array(z.literal([0, 1])).min(1)).transform((types): number[] => types ?? [0, 1]),
    dm_permission: optional(z.boolean()).transform((allowed) => allowed ?? true),
    nsfw: optional(z.boolean()).transform((nsfw) => nsfw ?? false),
    handler: optional(z.literal([1, 2])),
  })
  .refine(({ type, name }) => type !== 1 || isSlashName(name), "Command name is invalid.")
  .refine(({ type, description }) => type !== 1 || description !== "", "A slash command needs a description.")
  .refine(
    ({ type, description, options }) => (type !== 2 && type !== 3) || (description === "" && !options),
    "Context menu commands cannot have a description or options.",
  )
  .refine((parsed) => size(parsed) <= 8000, "Command exceeds maximum size (8000).");

export const commandList = z
  .array(command)
  .refine((list) => distinct(list.map(({ type, name }) => `${type} ${name}`)), "Command names must be unique.")
  .refine(
    (list) => [100, 15, 15, 1].every((most, index) => list.filter(({ type }) => type === index + 1).length <= most),
    "Too many commands of one type.",
  );

function size(part: Pick<CommandOption, "name" | "description" | "choices" | "options">): number {
  const inChoices = (part.choices ?? []).map(({ name, value }) => length(name) + length(String(value)));
  return [...inChoices, ...(part.options ?? []).map(size)].reduce(
    (sum, count) => sum + count,
    length(part.name) + length(part.description),
  );
}
