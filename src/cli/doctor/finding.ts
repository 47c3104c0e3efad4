import type { Redact } from "../../agent/secrets.ts";
import { type Level, say } from "../screen.ts";

export interface Finding {
  /** Only `error` fails the check-up. `info` is a choice that the owner may not know they have. */
  level: Level;
  text: string;
  mend?: string;
}

export const passed = (text: string): Finding => ({ level: "success", text });
export const failed = (text: string, mend: string): Finding => ({ level: "error", text, mend });

/** The words say what the symbols do, for output that is pasted without its colours. */
const WORDS = { success: "ok", info: "note", warn: "warn", error: "FAIL" };

export function report(subject: string, { level, text, mend }: Finding, redact: Redact): void {
  const label = WORDS[level].padEnd(6) + subject.padEnd(10);
  say(level, redact(mend ? `${text}\n→ ${mend}` : text), { label, spacing: 0 });
}
