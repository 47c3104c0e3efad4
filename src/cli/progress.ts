import { spinner } from "@clack/prompts";
import { INTERRUPTED } from "./terminal.ts";

/** Shows a spinner in a terminal while `work` lasts, and leaves no line behind. */
export async function whileShowing<T>(message: string, work: Promise<T>): Promise<T> {
  if (!process.stdout.isTTY) return work;
  const shown = spinner({ withGuide: false });
  // On Ctrl-C the spinner ends the process, with the status of a success.
  const markInterrupted = (): void => void (process.exitCode = INTERRUPTED);
  process.once("exit", markInterrupted);
  // It also swallows a signal from elsewhere.
  const leave = (): never => process.exit();
  process.once("SIGINT", leave).once("SIGTERM", leave);
  shown.start(message);
  try {
    return await work;
  } finally {
    shown.clear();
    process.off("exit", markInterrupted).off("SIGINT", leave).off("SIGTERM", leave);
  }
}
