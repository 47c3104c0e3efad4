import { z } from "zod";
import type { Agent } from "./agent.ts";
import type { Frame } from "./state.ts";
import { lastTurn } from "./transcript.ts";

/** The model did not give a value of the agent's `outputType`. */
export class OutputError extends Error {
  override readonly name = "OutputError";
}

/** The text that would end the run now: a reply without calls, or the result of a tool to stop at. */
export function candidateAnswer(agent: Agent<unknown>, { messages }: Frame): string | undefined {
  const last = messages.at(-1);
  if (last?.role === "assistant") return last.text;

  const behavior = agent.options.toolUseBehavior ?? "run_llm_again";
  if (behavior === "run_llm_again") return undefined;
  // A failed call goes back to the model, which may be able to mend it.
  return lastTurn(messages).results.find(
    ({ name, failed }) => !failed && (behavior === "stop_on_first_tool" || behavior.includes(name)),
  )?.text;
}

/** Validates an answer. The first invalid one gives `undefined`, and leaves a request to mend it in the frame. */
export function parseOutput(type: z.ZodType, text: string, frame: Frame): { text: string; value: unknown } | undefined {
  if (frame.finish === "refusal") throw new OutputError(`The model declined: ${text}`);
  const json = text.trim().replace(/^```\w*\s([^]*)```$/, "$1");
  let problem: string;
  try {
    return { text: json.trim(), value: type.parse(JSON.parse(json)) };
  } catch (error) {
    problem = error instanceof z.ZodError ? z.prettifyError(error) : "It is not valid JSON.";
  }
  if (frame.mendedAt !== undefined)
    throw new OutputError(`The model's answer does not have the required form. ${problem}`);
  frame.mendedAt = frame.messages.length;
  frame.messages.push({ role: "user", text: `That does not fit the schema. ${problem}\nReply with the JSON alone.` });
  return undefined;
}
