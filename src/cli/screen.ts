import { log, spinner } from "@clack/prompts";
import { INTERRUPTED, printable } from "./terminal.ts";

export type Level = "success" | "info" | "warn" | "error";

/** What the prompts library draws to the left of a line. */
const GUTTER = 4;

/** Wraps `text` in a column beside `label`. A link is never broken, so that a terminal can still open it. */
export function say(level: Level, text: string, { label = "", spacing = 1 } = {}): void {
  const width = Math.max((process.stdout.columns || 120) - GUTTER - label.length, 20);
  const lines = printable(text).match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  log[level](label + lines.join(`\n${" ".repeat(label.length)}`), { spacing });
}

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
