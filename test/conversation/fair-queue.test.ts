import { expect, test } from "vitest";
import { FairQueue } from "../../src/conversation/fair-queue.ts";

const { signal } = new AbortController();

async function orderOf(members: string) {
  const queue = new FairQueue(1);
  const order: string[] = [];
  await Promise.all(
    members.split("").map(async (member, at) => {
      const release = await queue.acquire(member, signal);
      order.push(member + at);
      release();
    }),
  );
  return order.join(" ");
}

test("turns go in order of arrival", async () => {
  expect(await orderOf("abaacb")).toBe("a0 b1 a2 a3 c4 b5");
});

test("after three turns in a row a member yields", async () => {
  expect(await orderOf("aaaaaab")).toBe("a0 a1 a2 b6 a3 a4 a5");
});

test("one member holds at most a quarter of the slots", async () => {
  const queue = new FairQueue(8);
  let started = 0;
  for (let i = 0; i < 20; i++) void queue.acquire("flood", signal).then(() => started++);
  await queue.acquire("other", signal);
  expect(started).toBe(2);
});

test("an abort gives the place up", async () => {
  const queue = new FairQueue(1);
  const release = await queue.acquire("a", signal);
  const leaver = new AbortController();
  const left = queue.acquire("b", leaver.signal);
  leaver.abort(new Error("left"));
  await expect(left).rejects.toThrow("left");
  release();
  expect(queue.size).toBe(0);
});
