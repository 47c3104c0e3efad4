import { destination, pino } from "pino";
import { z } from "zod";
import type { Log } from "../agent/log.ts";
import type { Redact } from "../agent/secrets.ts";
import { messageOf } from "../agent/text.ts";

const LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

/** The messages that have a `url` field already hold the address. */
const READABLE = { sync: true, singleLine: true, ignore: "url", translateTime: "SYS:HH:MM:ss" };

export const logEnvSchema = z.object({
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(LEVELS, { error: `must be one of ${LEVELS.join(", ")}` }))
    .optional()
    .describe("debug, info, warn, error or silent. Default: info."),
});

/** Readable lines in a terminal, and JSON elsewhere. Each line is redacted last of all, whatever put a secret in it. */
export async function createLog(
  level: string,
  redact: Redact,
  to: typeof process.stdout | typeof process.stderr,
): Promise<Log> {
  const stream = to.isTTY
    ? (await import("pino-pretty")).build({ ...READABLE, destination: to.fd, colorize: to.hasColors() })
    : destination({ fd: to.fd, sync: true });
  const formatters = { level: (label: string) => ({ level: label }) };
  const log: Log = pino(
    { level, base: null, formatters, serializers: { err: describe }, hooks: { streamWrite: redact } },
    stream,
  );
  return log;
}

/** Names the fields to keep, since libraries hang whole requests on their errors, tokens and message text included. */
function describe(error: unknown): object {
  if (!(error instanceof Error)) return { message: messageOf(error) };
  const { name, message, stack, cause, code, status, detail } = error as Error & Record<string, unknown>;
  return { name, message, code, status, detail, cause: cause === undefined ? undefined : messageOf(cause), stack };
}
