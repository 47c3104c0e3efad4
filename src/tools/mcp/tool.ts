import { hash } from "node:crypto";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { z } from "zod";
import { clip } from "../../agent/text.ts";
import { type Tool, TOOL_NAME, type ToolContext } from "../../agent/tool.ts";

export const CALL_MS = 60_000;
/** OpenAI's limit. */
const LONGEST_DESCRIPTION = 1024;
const LARGEST_PICTURE_BYTES = 8 * 2 ** 20;
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

const jsonObject = z.record(z.string(), z.unknown());

export const remoteToolSchema = z.object({
  name: z.string(),
  description: z.string().catch(""),
  inputSchema: jsonObject.catch({}),
  annotations: z.object({ readOnlyHint: z.boolean() }).catch({ readOnlyHint: false }),
});
export type RemoteTool = z.infer<typeof remoteToolSchema>;

type Call = (input: Record<string, unknown>, signal: AbortSignal) => Promise<CallToolResult>;

export function toTool(server: string, remote: RemoteTool, call: Call): Tool {
  const { $schema: _dialect, ...schema } = remote.inputSchema;
  return {
    name: toolName(server, remote.name),
    description: clip(remote.description.trim(), LONGEST_DESCRIPTION),
    parameters: { ...schema, type: "object", properties: jsonObject.catch({}).parse(schema.properties) },
    group: server,
    needsApproval: !remote.annotations.readOnlyHint,
    // The call's own limit comes first, since it can say what is known of the outcome.
    timeoutMs: CALL_MS + 5000,
    // The server checks the rest, and its complaint goes back to the model.
    parse(input) {
      const parsed = jsonObject.safeParse(input ?? {});
      if (!parsed.success) throw new Error("The arguments must be a JSON object.");
      return parsed.data;
    },
    execute: async (input, context) => present(await call(input as Record<string, unknown>, context.signal), context),
  };
}

/**
 * "server__tool", which no built-in name resembles. It depends on nothing else, so a grant or a waiting approval
 * never comes to mean another tool. Where that is illegal or ambiguous, a hash keeps the mended name unique.
 */
export function toolName(server: string, tool: string): string {
  const plain = `${server}__${tool}`;
  if (TOOL_NAME.test(plain) && plain.indexOf("__") === server.length) return plain;
  const mended = `${server.slice(0, 20)}__${tool}`.replace(/[^\w-]/g, "_").slice(0, 55);
  return `${mended}_${hash("sha256", JSON.stringify([server, tool])).slice(0, 8)}`;
}

function present({ content, structuredContent, isError }: CallToolResult, { attach }: ToolContext): string {
  const parts = content.map((block) => describe(block, attach));
  if (structuredContent !== undefined && !content.some(({ type }) => type === "text"))
    parts.push(JSON.stringify(structuredContent));
  const text = parts.join("\n");
  if (isError) throw new Error(text || "The tool failed.");
  return text || "Done.";
}

function describe(block: ContentBlock, attach: ToolContext["attach"]): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `${block.name}: ${block.uri}`;
  if (block.type !== "resource") return describeFile(block.mimeType, block.data, attach);
  const { resource } = block;
  return "text" in resource ? resource.text : describeFile(resource.mimeType ?? "binary", resource.blob, attach);
}

function describeFile(mediaType: string, base64: string, attach: ToolContext["attach"]): string {
  const ending = PICTURE.exec(mediaType)?.[1];
  if (!ending) return `[A file (${mediaType}) was left out.]`;
  if (Buffer.byteLength(base64, "base64") > LARGEST_PICTURE_BYTES) return "[A picture was too large to attach.]";
  attach({ name: `picture-${hash("sha256", base64).slice(0, 6)}.${ending}`, mediaType, base64 });
  return "[A picture is attached to your answer. You cannot see it.]";
}
