import { expect, onTestFinished, test } from "vitest";
import { startRig } from "../support/bot.ts";

/** Reports the live heap on SIGUSR2, after a full collection. */
const HEAP_HOOK = `data:text/javascript,process.on("SIGUSR2", () => {
  gc();
  console.log(JSON.stringify({ level: "info", msg: "Heap " + (globalThis.asked = (globalThis.asked ?? 0) + 1), bytes: process.memoryUsage().heapUsed }));
})`;

test("a flood of 1,000 questions keeps the budget, leaves memory flat, and does not hold up another member", async () => {
  const gate = Promise.withResolvers<string>();
  const rig = await startRig({
    nodeArgs: ["--expose-gc", "--import", HEAP_HOOK],
    model: { script: ({ lastUser }) => (lastUser.endsWith("flood") ? gate.promise : "Answered.") },
  });
  onTestFinished(() => rig.close());
  const { discord, model, bot } = rig;
  const { member, moderator, channel } = discord;
  const threads = Array.from({ length: 50 }, (_, at) => channel.addThread(`Thread ${at}`));
  const turnedAway = () => bot.logs.filter(({ msg }) => msg.startsWith("Turned away")).length;

  async function flood(refusals: number) {
    for (let i = 0; i < 1000; i++) member.say(threads[i % 50]!, `${discord.bot} flood`);
    await expect.poll(turnedAway, { timeout: 20_000 }).toBe(refusals);
  }
  async function heap(nth: number) {
    bot.child.kill("SIGUSR2");
    return (await bot.logged(new RegExp(`^Heap ${nth}`))).bytes as number;
  }

  await flood(970);
  // None of the flood's calls has been answered yet, so this one cannot have waited for them.
  await discord.replyTo(moderator.say(channel, `${discord.bot} hello`), { where: /Answered/ });
  expect(model.requests.filter(({ lastUser }) => lastUser.endsWith("flood")).length).toBeLessThanOrEqual(16);

  gate.resolve("Flooded.");
  const sent = () => threads.flatMap(({ botMessages }) => botMessages);
  await discord.until(() => sent().filter(({ text }) => text.includes("Flooded.")).length === 30);
  await flood(1970);
  const before = await heap(1);
  for (const refusals of [2970, 3970, 4970]) await flood(refusals);
  expect((await heap(2)) - before).toBeLessThan(2_000_000);

  expect(model.requests).toHaveLength(31);
  const refusals = sent().filter(({ text }) => !text.includes("Flooded."));
  expect(refusals.length).toBeLessThanOrEqual(2);
  expect(refusals.map(({ text }) => text).join()).toMatch(/30 questions an hour.*<t:\d+/);
}, 90_000);
