import { extname } from "node:path";
import type { Piscina } from "piscina";
import type * as jobs from "./offload-jobs.ts";

type Jobs = typeof jobs;

const TIME_LIMIT_MS = 15_000;
const IDLE_MS = 10_000;
const HEAP_MB = 256;
/** A thread's heap limit does not count buffers, which is where a PDF's streams are unpacked. */
const GROWTH_LIMIT_BYTES = 512 * 2 ** 20;
const TOO_BIG = "That takes too much memory to work through.";

let pool: Promise<Piscina> | undefined;

async function startPool(): Promise<Piscina> {
  const { Piscina } = await import("piscina");
  const started = new Piscina({
    // The extension is .ts in a checkout and .js once built.
    filename: new URL(`offload-jobs${extname(import.meta.url)}`, import.meta.url).href,
    minThreads: 0,
    maxThreads: 2,
    idleTimeout: IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    recordTiming: false,
    atomics: "disabled",
    env: {},
    execArgv: ["--no-warnings"],
  });
  // A thread that fails between jobs harms no job, and the next job starts a new one.
  started.on("error", () => {});
  return started;
}

/** Runs heavy work off the event loop. Threads start on first use, end when idle and never keep the process alive. */
export async function offload<Name extends keyof Jobs>(
  name: Name,
  input: Parameters<Jobs[Name]>[0],
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  const threads = await (pool ??= startPool());
  const limits = new AbortController();
  const stop = signal ? AbortSignal.any([signal, limits.signal]) : limits.signal;
  const mostMemory = process.memoryUsage.rss() + GROWTH_LIMIT_BYTES;
  const deadline = Date.now() + TIME_LIMIT_MS;
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() > mostMemory) limits.abort(new Error(TOO_BIG));
    if (Date.now() > deadline) limits.abort(new Error(`That was not done within ${TIME_LIMIT_MS / 1000} seconds.`));
  }, 50);
  try {
    return await threads.run(input, { name, signal: stop });
  } catch (error) {
    stop.throwIfAborted();
    throw (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY" ? new Error(TOO_BIG) : error;
  } finally {
    clearInterval(watch);
  }
}
