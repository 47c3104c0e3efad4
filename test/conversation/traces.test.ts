import { afterEach, expect, test, vi } from "vitest";
import { NO_USAGE } from "../../src/agent/usage.ts";
import { setUp } from "./support.ts";

afterEach(() => void vi.useRealTimers());

test("a list is in the order of the runs' starts, and reads no further back than it must", async () => {
  const { traces } = (await setUp()).services;
  const start = Date.now();
  vi.useFakeTimers({ toFake: ["Date"] });
  const runs = Array.from({ length: 3000 }, (_, n) => {
    const endedAt = start + 10 * n;
    return { id: `run${n}`, workflow: n % 400 ? "Common" : "Rare", endedAt, startedAt: endedAt - (n % 7) * 301 };
  });
  for (const run of runs) {
    vi.setSystemTime(run.endedAt);
    const rest = { groupId: "g", agent: "a", input: "", output: "", usage: NO_USAGE, spans: [] };
    await traces.save({ ...run, ...rest, status: "answered" });
  }
  const starts = runs.map(({ startedAt }) => startedAt).sort((a, b) => b - a);

  let read = 0;
  const first = await traces.list(50, Infinity, () => ++read > 0);
  expect(first.map(({ startedAt }) => startedAt)).toEqual(starts.slice(0, 50));
  expect(read).toBe(1024);
  const older = await traces.list(50, starts[1499]);
  expect(older.map(({ startedAt }) => startedAt)).toEqual(starts.slice(1500, 1550));
  expect(await traces.list(50, Infinity, ({ workflow }) => workflow === "Rare")).toHaveLength(8);
});
