import { setTimeout as sleep } from "node:timers/promises";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 15_000;

export interface Patience {
  patienceMs: number;
  signal?: AbortSignal;
  /** Told of each failure that is followed by another try. */
  onFailure?: (error: unknown) => void;
}

/** Tries a step until it works or fails for good, with growing pauses. */
export async function keepTrying<T>(
  step: () => Promise<T>,
  { patienceMs, signal, onFailure }: Patience,
  isHopeless?: (error: unknown) => boolean,
): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await step();
    } catch (error) {
      if (isHopeless?.(error) || Date.now() + pauseMs > deadline) throw error;
      onFailure?.(error);
      await sleep(pauseMs, undefined, { signal });
    }
  }
}
