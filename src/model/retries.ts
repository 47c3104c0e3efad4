import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../agent/log.ts";
import { Failure, isTransient } from "./failure.ts";

const RETRIES = 3;
const FIRST_BACK_OFF_MS = 500;
/** A server that asks for a longer wait is as good as down. */
const LONGEST_BACK_OFF_MS = 60_000;
/** No retry starts later than this, so that stalls do not keep a member from the fallback for long. */
const PATIENCE_MS = 180_000;

/** Runs `attempt` until it works, with a growing wait after each failure that time may mend. */
export async function withRetries<T>(attempt: () => Promise<T>, signal: AbortSignal, log: Log): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let retry = 0; ; retry++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Failure) || !isTransient(error) || retry === RETRIES) throw error;
      // The jitter keeps the runs that failed together from returning together.
      const backOff = FIRST_BACK_OFF_MS * 2 ** retry * (1 - Math.random() / 2);
      const waitMs = Math.ceil(
        error.retryAfterMs === undefined ? backOff : error.retryAfterMs * (1 + Math.random() / 5),
      );
      if ((error.retryAfterMs ?? 0) > LONGEST_BACK_OFF_MS || Date.now() + waitMs > deadline) throw error;
      log.warn({ kind: error.kind, detail: error.detail, waitMs }, "The model server failed; trying again");
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}
