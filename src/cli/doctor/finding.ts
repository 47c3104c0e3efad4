import { log } from "@clack/prompts";
import type { Redact } from "../../agent/secrets.ts";
import { printable } from "../terminal.ts";

export interface Finding {
  /** Only `error` fails the check-up. `info` is a choice that the owner may not know they have. */
  level: "success" | "info" | "warn" | "error";
  text: string;
  mend?: string;
}

export const passed = (text: string): Finding => ({ level: "success", text });
export const failed = (text: string, mend: string): Finding => ({ level: "error", text, mend });

/** The words say what the symbols do, for output that is pasted without its colours. */
const WORDS = { success: "ok", info: "note", warn: "warn", error: "FAIL" };

export function report(subject: string, { level, text, mend }: Finding, redact: Redact): void {
  const lines = [text, ...(mend ? [`→ ${mend}`] : [])].join("\n").replaceAll("\n", `\n${" ".repeat(6)}`);
  log[level](printable(redact(`${WORDS[level].padEnd(6)}${subject}: ${lines}`)), { spacing: 0 });
}
