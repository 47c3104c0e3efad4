import { z } from "zod";
import { tool } from "../../agent/tool.ts";
import { offload } from "../offload.ts";
import { parse } from "./parse.ts";

/** Everyday sums take microseconds. One that outlasts this starts again in a worker thread. */
const MAIN_THREAD_MS = 5;

let evaluator: typeof import("./evaluate.ts") | undefined;

/** Works out a sum. The result is exact ("90", "5 km") unless it begins with "≈ ". Errors are fit to show a person. */
export async function calculate(expression: string, signal?: AbortSignal): Promise<string> {
  const tree = parse(expression);
  const { hasUnits, workOut, OutOfTime } = (evaluator ??= await import("./evaluate.ts"));
  if (hasUnits(tree)) return offload("units", tree, signal);
  try {
    return workOut(tree, performance.now() + MAIN_THREAD_MS);
  } catch (error) {
    if (error instanceof OutOfTime) return offload("numbers", tree, signal);
    throw error;
  }
}

export const calculator = tool({
  name: "calculator",
  description: "Exact maths and units, e.g. 15% of 2^70, sqrt(2), 5 mi to km.",
  parameters: z.object({ expression: z.string() }),
  execute: ({ expression }, { signal }) => calculate(expression, signal),
});
