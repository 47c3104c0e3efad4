import { hash } from "node:crypto";
import type { SeenRequest } from "./view.ts";

const BYTES_PER_TOKEN = 4;
const BLOCK_TOKENS = 32;

export function countTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** The prompt as a chat template would lay it out, so that both APIs count alike. */
export function promptText({ tools, instructions, messages }: SeenRequest): string {
  const specs = JSON.stringify(tools.map((tool) => [tool.name, tool.description, tool.parameters]));
  const turns = messages.map(
    ({ role, text, calls, pictures }) =>
      `<|${role}|>${text}${calls.map((call) => call.name + call.arguments).join("")}${"<|image|>".repeat(pictures.length)}<|end|>`,
  );
  return `${specs}<|system|>${instructions}<|end|>${turns.join("")}`;
}

/** An exact-prefix cache in whole blocks. The function stores a prompt, and says how many tokens were there before. */
export function prefixCache(): (model: string, prompt: string) => number {
  const known = new Set<string>();
  const size = BLOCK_TOKENS * BYTES_PER_TOKEN;
  return (model, prompt) => {
    const bytes = Buffer.from(prompt);
    let cached = 0;
    for (let at = 0, prefix = model; at + size <= bytes.length; at += size) {
      prefix = hash("sha1", prefix + bytes.toString("latin1", at, at + size), "base64");
      if (known.has(prefix)) cached += BLOCK_TOKENS;
      else known.add(prefix);
    }
    return cached;
  };
}
