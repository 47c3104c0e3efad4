import { expect, test } from "vitest";
import { useBot } from "./support.ts";

const prices = { scripted: { input: 2, cached: 1, output: 10 } };
const { rig, discord, model, run, ask } = await useBot({
  files: { "errand.config.mjs": `export default ${JSON.stringify({ prices })};` },
  model: { script: () => ({ text: "OK.", usage: { input: 10_000, cached: 4000, output: 500 } }) },
});
const { member, moderator: manager, channel } = discord;

test("shows a member their own use, and a manager the server's too", async () => {
  expect((await run(member, channel, "usage")).text).toContain("Today: 0 of 500,000 tokens");
  await ask(member, channel);
  await ask(member, member.dm);
  model.queue({ text: "OK.", usage: { input: 30_000, cached: 0, output: 1000 } });
  await ask(manager, channel);

  const own = await run(member, channel, "usage");
  expect(own.visibleTo).toBe(member);
  expect(own.text).toContain("Last hour: 2 of 30 questions");
  expect(own.text).toMatch(/^- \d{4}-\d\d-\d\d: 2 questions, 21,000 tokens \(8,000 cached\), \$0\.042$/m);
  expect(own.text).not.toContain("This server");

  const all = await run(manager, channel, "usage");
  expect(all.text).toMatch(/This server[^]*: 2 questions, 41,500 tokens/);
  expect(all.text).toContain(`- ${manager}: 1 question, 31,000 tokens, $0.07\n- ${member}: 1 question, 10,500 tokens`);
  expect([all.ephemeral, all.pinged]).toEqual([true, []]);
  expect((await run(manager, manager.dm, "usage")).text).not.toContain("This server");
});

test("shows no cost without prices, and no limit where one is lifted", async () => {
  rig.write("errand.config.mjs", "export default {};");
  await rig.restart({ env: { USER_RUNS_PER_HOUR: "0", USER_TOKENS_PER_DAY: "0" } });
  await ask(member, channel);
  const { text } = await run(member, channel, "usage");
  expect(text).toContain("no limit on questions");
  expect(text).toMatch(/tokens \([\d,]+ cached\)$/m);
  expect(text).not.toMatch(/\$|Infinity/);
});
