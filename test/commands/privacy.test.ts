import { expect, test } from "vitest";
import type { Channel, User } from "../support/discord/index.ts";
import { useBot } from "./support.ts";

const { discord, run, ask, history, remember, newChannel, newMember } = await useBot();
const { channel } = discord;

async function exportOf(user: User, where: Channel = channel) {
  const { files, visibleTo } = await run(user, where, "privacy export");
  expect([files[0]?.name, visibleTo]).toEqual(["errand-export.json", user]);
  return JSON.parse(files[0]!.data.toString());
}

test("exports a member's questions, facts and usage, and nobody else's", async () => {
  const [member, here] = [newMember(), newChannel()];
  await ask(newMember(), here, "Another's question");
  await ask(member, here, "¿Dónde está 東京?");
  await remember(member, member.dm, { fact: "Keeps bees" });
  const data = await exportOf(member);
  expect(data).toMatchObject({
    member: member.id,
    facts: [{ facts: [{ text: "Keeps bees" }] }],
    usage: { runsLastHour: 2 },
  });
  expect(data.usage.days[0].tokens).toBeGreaterThan(0);
  expect(JSON.stringify(data)).toContain("¿Dónde está 東京?");
  expect(JSON.stringify(data)).not.toContain("Another's question");
});

test("erases only after the red button, everywhere, and leaves the budget and others alone", async () => {
  const [member, other, here] = [newMember(), newMember(), newChannel()];
  await ask(other, here, "About otters");
  await ask(member, here, "About herons");
  await remember(member, member.dm, { fact: "Keeps bees" });

  const cancelled = await run(member, here, "privacy delete");
  await member.click(cancelled, "Cancel").answer();
  expect(cancelled.components).toEqual([]);
  expect(JSON.stringify(await exportOf(member))).toMatch(/herons[^]*bees/);

  const warning = await run(member, here, "privacy delete");
  expect([warning.visibleTo, warning.buttons[0]?.style]).toEqual([member, 4]);
  await member.click(warning, "Delete my data").answer();
  expect([warning.content, warning.components]).toEqual(["Your data is erased.", []]);
  expect(await exportOf(member)).toMatchObject({ channels: [], facts: [], usage: { runsLastHour: 2 } });
  const left = await history(other, here);
  expect(left).toContain("otters");
  expect(left).not.toContain("herons");
});

test("serves someone whom the bot does not", async () => {
  const stranger = discord.addUser("Stranger");
  expect(await exportOf(stranger, stranger.dm)).toMatchObject({ member: stranger.id, channels: [] });
  const warning = await run(stranger, stranger.dm, "privacy delete");
  expect((await stranger.click(warning, "Delete my data").answer()).content).toBe("Your data is erased.");
});

test("paces each member's exports, which does not hold up a deletion", async () => {
  const member = newMember();
  for (let made = 0; made < 5; made++) await exportOf(member);
  const refusal = await run(member, channel, "privacy export");
  expect([refusal.text, refusal.files]).toEqual([expect.stringMatching(/5 times in 10 minutes.*<t:\d+/s), []]);
  await exportOf(newMember());
  const warning = await run(member, channel, "privacy delete");
  expect((await member.click(warning, "Delete my data").answer()).content).toBe("Your data is erased.");
});

test("points to a DM when Discord refuses the file", async () => {
  const undo = discord.failWhen(({ files }) => files.length > 0 && { kind: "error", status: 403, code: 50013 });
  const { text } = await run(newMember(), channel, "privacy export").finally(undo);
  expect(text).toContain("Use this command in a DM");
});
