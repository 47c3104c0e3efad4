import type { Attachment, Tool } from "../../src/agent/tool.ts";

/** Calls a tool as the loop does. */
export async function call(
  tool: Tool,
  input,
  { context = {}, signal = new AbortController().signal, files = [] as Attachment[] } = {},
) {
  return await tool.execute(tool.parse(input), { context, signal, attach: (file) => files.push(file), credit() {} });
}
