import { z } from "zod";
import { lazy } from "../agent/lazy.ts";
import { type Log, SILENT } from "../agent/log.ts";
import { type Redact, redactor } from "../agent/secrets.ts";
import { readEnv } from "../env.ts";

/** A library has no log of its own. What a programmer should know becomes a process warning, which can be silenced. */
export const log: Log = { ...SILENT, warn, error: warn };

function warn(_fields: unknown, message: string): void {
  process.emitWarning(message, "ErrandWarning");
}

/** Settings are read on first use, so that an import never fails, and a program can set variables first. */
export const environment = lazy(() => readEnv(z.object({})));

const secretsInCode = new Set<string | undefined>();
let known: Redact | undefined;

export function keepSecret(secret: string | undefined): void {
  secretsInCode.add(secret);
  known = undefined;
}

export const redact: Redact = (text) => (known ??= redactor([...environment().secrets, ...secretsInCode]))(text);
