import { EventEmitter, on } from "node:events";
import type { Agent } from "../agent/agent.ts";
import type { RunEvent } from "../agent/events.ts";
import type { Message } from "../agent/transcript.ts";
import type { PausedRun, RunResult } from "./results.ts";
import { run } from "./run.ts";
import type { PausableOptions, RunOptions } from "./runner.ts";

/** A run's events, to be read once. The loop throws if the run fails, and leaving it early stops the run. */
export interface RunStream<Result> extends AsyncIterable<RunEvent> {
  result: Promise<Result>;
}

/**
 * Like `run`, with the events to read as they happen.
 *
 * ```ts
 * const running = stream(agent, "Tell me a story.");
 * for await (const event of running) if (event.type === "text") process.stdout.write(event.delta);
 * const { usage } = await running.result;
 * ```
 */
export function stream<Output>(
  agent: Agent<Output>,
  input: string | readonly Message[],
  options?: RunOptions,
): RunStream<RunResult<Output>>;
export function stream<Output>(
  agent: Agent<Output>,
  input: string | readonly Message[],
  options: PausableOptions,
): RunStream<RunResult<Output> | PausedRun>;
export function stream<Output>(
  agent: Agent<Output>,
  input: string | readonly Message[],
  options: PausableOptions = {},
): RunStream<RunResult<Output> | PausedRun> {
  const emitter = new EventEmitter();
  const events = on(emitter, "event", { close: ["end"] }) as AsyncIterable<[RunEvent]>;
  const left = new AbortController();
  const result = run(agent, input, {
    ...options,
    signal: options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal,
    onEvent(event) {
      options.onEvent?.(event);
      emitter.emit("event", event);
    },
  });
  const end = (): boolean => emitter.emit("end");
  result.then(end, end);

  return {
    result,
    async *[Symbol.asyncIterator]() {
      try {
        for await (const [event] of events) yield event;
        await result;
      } finally {
        left.abort();
      }
    },
  };
}
