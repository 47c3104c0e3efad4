import type { ModelReply, ModelRequest } from "../agent/model.ts";
import { estimateRequest } from "../agent/usage.ts";

const SMALLEST_WINDOW = 2048;
/** More than tokenizers get out of ordinary text, so the count below errs low. */
const CHARACTERS_PER_TOKEN = 5;

/**
 * Ollama drops the oldest messages of a prompt that is too long, and says nothing. The sign is a reported count
 * that fits a window (they are powers of two) which the prompt that was sent cannot fit.
 */
export function truncationIn(request: ModelRequest, { usage, model }: ModelReply): string | undefined {
  const window = Math.max(SMALLEST_WINDOW, 2 ** Math.ceil(Math.log2(usage.input)));
  // The usual estimate is higher, and mostly known already.
  if (estimateRequest(request) <= window) return undefined;
  let characters = request.instructions.length;
  for (const message of request.messages) characters += message.text.length;
  const tools = estimateRequest({ ...request, instructions: "", messages: [] });
  const atLeast = Math.floor(characters / CHARACTERS_PER_TOKEN + tools / 2);
  if (atLeast <= window) return undefined;
  return (
    `${model} read ${usage.input} tokens of a prompt of about ${atLeast} or more, so its server seems to drop older ` +
    "messages. Raise its context window (on Ollama, OLLAMA_CONTEXT_LENGTH), or lower CONTEXT_TOKENS."
  );
}
