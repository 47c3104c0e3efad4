import type { RunContext } from "./context.ts";

/** Returns nothing to let a text pass, or a reason, which the asker reads, to end the run. */
export type Guardrail = (text: string, context: RunContext) => string | undefined | Promise<string | undefined>;

export class GuardrailError extends Error {
  override readonly name = "GuardrailError";
}

export async function enforce(
  guardrails: readonly Guardrail[] | undefined,
  text: string,
  context: RunContext,
): Promise<void> {
  for (const guardrail of guardrails ?? []) {
    const reason = await guardrail(text, context);
    if (reason) throw new GuardrailError(reason);
  }
}
