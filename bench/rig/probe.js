// Loaded into each measured process with --import. It answers the benchmark over IPC, and does nothing until asked.
// It is plain JavaScript, since stripping types would cost the process memory and start time.

let pauses;
let writes;
let profiler;

const mainThreadMs = () => milliseconds(process.threadCpuUsage());
const milliseconds = ({ user, system }) => (user + system) / 1000;

/** A process that has more to offer adds it here. */
export const requests = {
  /** All threads count. */
  sample: () => ({ cpuMs: milliseconds(process.cpuUsage()), rssMb: process.memoryUsage.rss() / 1e6 }),

  watchPauses() {
    let [at, cpu] = [performance.now(), mainThreadMs()];
    const longest = { ms: 0, cpuMs: 0 };
    const tick = () => {
      const [now, used] = [performance.now(), mainThreadMs()];
      longest.ms = Math.max(longest.ms, now - at);
      longest.cpuMs = Math.max(longest.cpuMs, used - cpu);
      [at, cpu] = [now, used];
    };
    pauses = { longest, tick, timer: setInterval(tick, 1) };
  },
  longestPause() {
    clearInterval(pauses.timer);
    pauses.tick();
    return pauses.longest;
  },

  /** From now on, counts the SQL statements that write, and the bytes bound to them, by table. */
  watchWrites() {
    writes = {};
    const { prototype } = process.getBuiltinModule("node:sqlite").StatementSync;
    for (const method of ["all", "get", "run"]) {
      const original = prototype[method];
      prototype[method] = function (...values) {
        const table = /^\s*(?:insert|replace|update|delete)\b.*?errand_(\w+)/is.exec(this.sourceSQL)?.[1];
        if (table) {
          const tally = (writes[table] ??= { count: 0, bytes: 0 });
          tally.count++;
          for (const value of values) tally.bytes += value?.byteLength ?? Buffer.byteLength(String(value));
        }
        return original.apply(this, values);
      };
    }
  },
  writes: () => writes,

  async startProfile() {
    profiler = new (process.getBuiltinModule("node:inspector/promises").Session)();
    profiler.connect();
    await profiler.post("Profiler.enable");
    await profiler.post("Profiler.setSamplingInterval", { interval: 250 });
    await profiler.post("Profiler.start");
  },
  stopProfile: async () => (await profiler.post("Profiler.stop")).profile,
};

async function respond({ id, name, input }) {
  try {
    process.send({ id, output: await requests[name](input) });
  } catch (error) {
    process.send({ id, error: String(error.stack) });
  }
}

// Worker threads have no channel.
if (process.send) {
  process.on("message", (request) => void respond(request));
  process.on("disconnect", () => process.exit(1));
}
