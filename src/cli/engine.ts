import { flushCompileCache } from "node:module";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Room for the garbage of several answers. Left alone, V8 takes up to 128 MB for this on a large machine. */
const YOUNG_SPACE_BYTES = 8 * 2 ** 20;
const CHECK_MS = 1000;

const FLAGS = [
  // By default the heap may grow to four times what is alive.
  "--heap-growing-percent=50",
  // Waking other threads costs more than they save on so small a space.
  "--no-parallel-scavenge",
  // Most of a bot's code runs once an answer, and by default would be optimised only after thousands of them.
  "--invocation-count-for-maglev=50",
  "--minimum-invocations-after-ic-update=30",
  "--invocation-count-for-turbofan=150",
  // The HTTP parser is WebAssembly. Optimising it takes some 30 MB, which the process then keeps.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

/**
 * Fits V8 to a long-lived bot, with the flags that it still heeds once it is running. Call it when the code is loaded:
 * V8 takes cached code, Node's own too, only under the flags that it was made with.
 */
export function tuneEngine(): void {
  flushCompileCache();
  for (const flag of FLAGS) setFlagsFromString(flag);
  shrinkHeap();
  boundYoungSpace();
}

/** Loading has grown the young space to its largest, and a busy bot would never be given a chance to return it. */
function shrinkHeap(): void {
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as NodeJS.GCFunction)({ type: "major", execution: "sync", flavor: "last-resort" });
  setFlagsFromString("--no-expose-gc");
}

/** Its size cannot be set any more, so its growth is turned off while it is large enough, and on again after V8 has shrunk it. */
function boundYoungSpace(): void {
  let growth = 2;
  const review = (): void => {
    const size = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space")?.space_size ?? 0;
    const wanted = size >= YOUNG_SPACE_BYTES ? 1 : 2;
    if (wanted !== growth) setFlagsFromString(`--semi-space-growth-factor=${(growth = wanted)}`);
  };
  review();
  setInterval(review, CHECK_MS).unref();
}
