import { expect, test } from "vitest";
import { shown, useBot } from "./support.ts";

const { discord, run, ask, remember, newChannel, newMember } = await useBot();
const { channel } = discord;

test("lists a member's own facts, privately, and only where they were told", async () => {
  const member = newMember();
  await remember(member, newChannel(), { fact: "Lives up north", home: "Leeds" }, { fact: "Likes **tea**" });
  const list = await run(member, channel, "memory");
  expect(list.content).toContain("1. Lives up north (Leeds)\n2. Likes \\*\\*tea\\*\\*");
  expect(list.visibleTo).toBe(member);
  expect((await run(member, member.dm, "memory")).text).toContain("I remember nothing");
  expect((await run(newMember(), channel, "memory")).text).toContain("I remember nothing");
});

test("forgets the chosen facts, then all", async () => {
  const member = newMember();
  await remember(member, newChannel(), { fact: "Has a cat" }, { fact: "Has a dog" }, { fact: "Has a newt" });
  const [list, stale] = [await run(member, channel, "memory"), await run(member, channel, "memory")];
  await member.select(list, ["1. Has a cat", "3. Has a newt"]).answer();
  expect(list.content).toMatch(/^Forgot 2 facts\..*\n1\. Has a dog$/);
  expect((await ask(member, newChannel())).messages.at(-1)?.text).toMatch(/user: Has a dog\]/);

  await member.select(stale, ["1. Has a cat"]).answer();
  expect(stale.content).toMatch(/^Forgot 0 facts\..*\n1\. Has a dog$/);

  await member.click(list, "Forget all").answer();
  expect([list.content, list.components]).toEqual([expect.stringContaining("I remember nothing"), []]);
});

test("shows a full sheet of long facts whole, in pages", async () => {
  const member = newMember();
  const facts = Array.from({ length: 20 }, (_, index) => ({ fact: `Fact ${index} `.padEnd(200, "*_") }));
  for (let from = 0; from < 20; from += 5) await remember(member, newChannel(), ...facts.slice(from, from + 5));
  const list = await run(member, channel, "memory");
  const seen: string[] = [];
  while (!seen.includes(shown(list))) {
    seen.push(shown(list));
    await member.click(list, /^Next page/).answer();
  }
  for (const { fact } of facts) expect(seen.join("\n")).toContain(fact);
});
