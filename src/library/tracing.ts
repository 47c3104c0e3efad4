import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { lazy } from "../agent/lazy.ts";
import { messageOf } from "../agent/text.ts";
import type { Trace } from "../agent/trace.ts";
import { createTelemetry, type Workflow } from "../telemetry/index.ts";
import { environment, log } from "./environment.ts";

interface Group extends Pick<Trace, "workflow" | "groupId"> {
  exported?: Workflow;
}

/** How long an error waits for its spans, so that a dead collector cannot hold it back for long. */
const LAST_WORDS_MS = 1000;

const groups = new AsyncLocalStorage<Group>();
const telemetry = lazy(() => {
  const { raw } = environment();
  try {
    return createTelemetry(raw, log);
  } catch (error) {
    // The variables may be meant for the program's own exporter, which may speak gRPC.
    log.warn({}, `No spans are sent: ${messageOf(error)}`);
    return undefined;
  }
});

/**
 * Groups the runs that `work` starts under one workflow name and one OpenTelemetry trace, and gives what `work` gives.
 * Inside another `trace`, it changes the name and stays in the same trace.
 *
 * ```ts
 * await trace("Joke", async () => {
 *   const joke = await run(comedian, "Tell me a joke.");
 *   await run(critic, joke.finalOutput);
 * });
 * ```
 */
export async function trace<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result> {
  const outer = groups.getStore();
  if (outer) return groups.run({ ...outer, workflow: name }, work);

  const exported = telemetry()?.workflow(name);
  let failed = true;
  try {
    const result = await groups.run({ workflow: name, groupId: randomUUID(), exported }, work);
    failed = false;
    return result;
  } finally {
    exported?.end(failed);
    await deliver(failed);
  }
}

/** Sends the spans that still wait. A program that ends by itself does this unasked: call it before `process.exit()`. */
export async function flushTraces(): Promise<void> {
  await telemetry()?.flush();
}

/** The group of a run that starts now. It also has the exporter load while the run lasts. */
export function groupFor(agent: string): Pick<Trace, "workflow" | "groupId"> {
  telemetry();
  const { workflow = agent, groupId = randomUUID() } = groups.getStore() ?? {};
  return { workflow, groupId };
}

export async function exportRun(run: Trace): Promise<void> {
  const workflow = groups.getStore()?.exported;
  (workflow ?? telemetry())?.export(run);
  await deliver(!workflow && run.status === "failed");
}

/** Spans go in batches. An error that nobody catches ends the process with no `beforeExit`, so its spans go now. */
async function deliver(isUrgent: boolean): Promise<void> {
  if (!telemetry()) return;
  process.off("beforeExit", flushAtExit).once("beforeExit", flushAtExit);
  if (isUrgent) await Promise.race([flushTraces(), sleep(LAST_WORDS_MS, undefined, { ref: false })]);
}

function flushAtExit(): void {
  void flushTraces();
}
