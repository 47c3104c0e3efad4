import { symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { claimShards } from "../../src/store/index.ts";
import { inProcess, open, sqliteUrl, tempFolder } from "./helpers.ts";

async function claimElsewhere(...claim) {
  const other = inProcess(`
    await claimShards(...${JSON.stringify(claim)});
    setTimeout(() => (gc(), console.log("claimed")));
    setInterval(() => {}, 1000);`);
  await other.spoke;
  return other;
}

test("overlapping shards and other shard counts are refused; the rest share the file", async () => {
  const url = sqliteUrl();
  await claimElsewhere(url, [0, 1], 4);
  await expect(claimShards(url, [2, 1], 4)).rejects.toThrow(/Another Errand process .* for shard 1\. Stop it/);
  await expect(claimShards(url, [5], 8)).rejects.toThrow(/shard count of 4/);
  await expect(claimShards(url, "all", 4)).rejects.toThrow(/shard count of 4/);
  onTestFinished(await claimShards(url, [2, 3, 3], 4));
  await (await open(url)).check();
});

test("a claim on all shards holds under any name for the file, until kill -9", async () => {
  const url = sqliteUrl();
  const other = await claimElsewhere(url, "all");
  const link = `${tempFolder()}/link.sqlite`;
  symlinkSync(url.slice("sqlite:".length), link);
  await expect(claimShards(`sqlite://${link}`, "all")).rejects.toThrow(/for all shards/);
  await expect(claimShards(url, [0], 2)).rejects.toThrow(/for all shards/);
  other.child.kill("SIGKILL");
  await other.ended;
  onTestFinished(await claimShards(url, [0], 2));
});

test("a claim outlasts a refused one in its own process, and ends when released", async () => {
  const url = sqliteUrl();
  const tryElsewhere = async () => (await inProcess(`await claimShards("${url}", "all")`).ended).status;
  const release = await claimShards(url, "all");
  await expect(claimShards(url, "all")).rejects.toThrow(/Another Errand process/);
  expect(await tryElsewhere()).toBe(1);
  release();
  release();
  expect(await tryElsewhere()).toBe(0);
});

test.each(["sqlite::memory:", "redis://127.0.0.1:1", "postgres://127.0.0.1:1/errand"])(
  "%s needs no claim",
  async (url) => {
    await claimShards(url, "all");
    await expect(claimShards(url, "all")).resolves.toBeTypeOf("function");
  },
);
