import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { offload } from "../../src/tools/offload.ts";

const longPage = { bytes: Buffer.from("<p>Some <b>text</b></p>".repeat(400_000)), charset: undefined, maxChars: 10 };

it("runs a waiting job after the jobs ahead of it are stopped", async () => {
  const stop = new AbortController();
  const ahead = Promise.allSettled([offload("html", longPage, stop.signal), offload("html", longPage, stop.signal)]);
  const waiting = offload("numbers", { number: "7" });
  await sleep(400);
  stop.abort();
  await ahead;
  expect(await waiting).toBe("7");
});

it("ends a job while the process grows too fast", async () => {
  let rss = 0;
  const spy = vi.spyOn(process.memoryUsage, "rss").mockImplementation(() => (rss += 2 ** 30));
  onTestFinished(() => spy.mockRestore());
  await expect(offload("html", longPage)).rejects.toThrow("too much memory");
});

it("keeps the process alive for a job, and no longer", async () => {
  const script = `import("${new URL("../../src/tools/offload.ts", import.meta.url).href}")
    .then(({ offload }) => offload("numbers", { number: "7" }))
    .then((result) => setTimeout(() => console.log(result, process.getActiveResourcesInfo().includes("MessagePort")), 200))`;
  expect((await promisify(execFile)(process.execPath, ["-e", script])).stdout).toMatch(/^7 .*false/);
});
