import { extname } from "node:path";
import type PQueue from "p-queue";
import type { Piscina } from "piscina";
import type * as jobs from "./offload-jobs.ts";

type Jobs = typeof jobs;

const THREADS = 2;
const TIME_LIMIT_MS = 15_000;
const IDLE_MS = 10_000;
const HEAP_MB = 256;
/** A thread's heap limit does not count buffers, which is where a PDF's streams are unpacked. */
const GROWTH_LIMIT_BYTES = 512 * 2 ** 20;
const TOO_BIG = "That takes too much memory to work through.";

interface Pool {
  threads: Piscina;
  /** Jobs wait here and not in piscina's own queue, which stands still once an abort has ended its last thread. */
  queue: PQueue;
}

let pool: Promise<Pool> | undefined;

async function startPool(): Promise<Pool> {
  const [{ Piscina }, { default: Queue }] = await Promise.all([import("piscina"), import("p-queue")]);
  const threads = new Piscina({
    // The extension is .ts in a checkout and .js once built.
    filename: new URL(`../tools/offload-jobs${extname(import.meta.url)}`, import.meta.url).href,
    minThreads: 0,
    maxThreads: THREADS,
    idleTimeout: IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    recordTiming: false,
    atomics: "disabled",
    env: {},
    execArgv: ["--no-warnings"],
  });
  // A thread that fails between jobs harms no job, and the next job starts a new one.
  threads.on("error", () => {});
  return { threads, queue: new Queue({ concurrency: THREADS }) };
}

/** Runs heavy work off the event loop. Threads start on first use, end when idle and never keep the process alive. */
export async function offload<Name extends keyof Jobs>(
  name: Name,
  input: Parameters<Jobs[Name]>[0],
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  const { threads, queue } = await (pool ??= startPool());
  return queue.add(() => withinLimits((stop) => threads.run(input, { name, signal: stop }), signal), { signal });
}

async function withinLimits<Result>(
  job: (stop: AbortSignal) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const limits = new AbortController();
  const stop = signal ? AbortSignal.any([signal, limits.signal]) : limits.signal;
  const mostMemory = process.memoryUsage.rss() + GROWTH_LIMIT_BYTES;
  const deadline = Date.now() + TIME_LIMIT_MS;
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() > mostMemory) limits.abort(new Error(TOO_BIG));
    if (Date.now() > deadline) limits.abort(new Error(`That was not done within ${TIME_LIMIT_MS / 1000} seconds.`));
  }, 50);
  try {
    return await job(stop);
  } catch (error) {
    stop.throwIfAborted();
    throw (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY" ? new Error(TOO_BIG) : error;
  } finally {
    clearInterval(watch);
  }
}
