import { z } from "zod";
import type { RunContext } from "./context.ts";
import type { JsonSchema, ToolSpec } from "./model.ts";

/** A file that goes to the asker with the answer. The model does not see it. */
export const attachmentSchema = z.object({
  name: z.string(),
  mediaType: z.string(),
  base64: z.string(),
  /** Alt text. */
  description: z.string().optional(),
});
export type Attachment = z.infer<typeof attachmentSchema>;

/** A source that a licence asks to be named wherever its data is shown. */
export const creditSchema = z.object({ text: z.string(), url: z.string() });
export type Credit = z.infer<typeof creditSchema>;

/** A tool's second argument. */
export interface ToolContext {
  readonly context: RunContext;
  /** Aborts when the run is stopped or the tool's time is up. */
  readonly signal: AbortSignal;
  readonly attach: (file: Attachment) => void;
  readonly credit: (source: Credit) => void;
}

/** Something that a model can call: built in, an owner's own, from an MCP server, or another agent. */
export interface Tool extends ToolSpec {
  /** The run pauses until a person approves the call. */
  readonly needsApproval?: boolean;
  /** The call changes something, so it is never run again after a crash. `needsApproval` implies this. */
  readonly sideEffects?: boolean;
  /** 30 seconds unless given. */
  readonly timeoutMs?: number;
  /** The MCP server or other set that it came from. A set's tools are the owner's alone until roles are granted. */
  readonly group?: string;
  /** Checks the model's arguments, and throws an error that tells the model what to mend. */
  parse(input: unknown): unknown;
  /** Gets what `parse` gave. A string goes to the model as it is, anything else as JSON, and an error as its message. */
  execute(input: unknown, context: ToolContext): unknown;
}

export interface ToolOptions<Parameters extends z.ZodObject> extends Pick<
  Tool,
  "name" | "description" | "needsApproval" | "sideEffects" | "timeoutMs"
> {
  /** Leave it out for a tool with no arguments. */
  parameters?: Parameters;
  execute: (input: z.output<Parameters>, context: ToolContext) => unknown;
}

export const TOOL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;

/**
 * Defines a tool. The types of `execute`'s arguments follow from the schema.
 *
 * ```ts
 * const shout = tool({
 *   name: "shout",
 *   description: "Upper-case a text.",
 *   parameters: z.object({ text: z.string() }),
 *   execute: ({ text }) => text.toUpperCase(),
 * });
 * ```
 */
export function tool<Parameters extends z.ZodObject>(options: ToolOptions<Parameters>): Tool {
  if (!TOOL_NAME.test(options.name))
    throw new Error(`The tool name "${options.name}" must be 1 to 64 letters, digits, "_" or "-".`);
  const schema = options.parameters ?? z.object({});
  return {
    ...options,
    parameters: toJsonSchema(schema),
    parse: (input) => parseLeniently(schema, input),
    execute: (input, context) => options.execute(input as z.output<Parameters>, context),
  };
}

/** The schema that a model sees, without the parts that only cost tokens. */
export function toJsonSchema(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema, {
    io: "input",
    override: ({ jsonSchema }) => {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return json;
}

/** Small models quote their numbers and write null for "left out". Mending that here saves a model call. */
function parseLeniently(schema: z.ZodObject, input: unknown): unknown {
  const first = schema.safeParse(input);
  if (first.success) return first.data;

  const mended: Record<PropertyKey, unknown> = { ...(input as object) };
  for (const issue of first.error.issues) {
    const [key, ...deeper] = issue.path;
    if (key === undefined || deeper.length > 0) continue;
    const value = mended[key];
    if (value === null) delete mended[key];
    else if (typeof value === "string" && /^(-?(0|[1-9]\d*)(\.\d+)?|true|false)$/.test(value))
      mended[key] = JSON.parse(value);
  }
  const second = schema.safeParse(mended);
  if (second.success) return second.data;
  throw new Error(z.prettifyError(first.error));
}
