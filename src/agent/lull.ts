/**
 * Resolves once a request that is made in this turn of the event loop is on its way, so that a write can use the wait for
 * its reply. That takes two turns, since undici checks an idle connection for one before it sends on it.
 */
export function lull(): Promise<void> {
  return new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
}
