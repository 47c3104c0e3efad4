import { describe, expect, test } from "vitest";
import { useBot } from "./support.ts";

const { discord, model, run, ask, history, newChannel, newMember } = await useBot();
const { member, moderator } = discord;

describe("/ask", () => {
  test("answers in public, and the channel remembers", async () => {
    const channel = newChannel();
    model.queue("Lisbon.");
    const answer = await run(member, channel, "ask", { prompt: "Capital of Portugal?" });
    expect(answer.content).toContain("Lisbon.");
    expect(answer.ephemeral).toBe(false);
    expect(await history(moderator, channel)).toMatch(/Capital of Portugal\?\nLisbon\./);
  });

  test("keeps a private question out of the channel and its history", async () => {
    const channel = newChannel();
    const answer = await run(member, channel, "ask", { prompt: "A gift for the moderator?", private: true });
    expect(answer.visibleTo).toBe(member);
    expect(await history(moderator, channel)).not.toContain("gift");
  });

  test("suggests agents, takes one in any case, and lists them for an unknown one", async () => {
    const channel = newChannel();
    const suggest = async (agent: string) =>
      (await member.autocomplete(channel, "ask", { agent }).choices()).map(({ value }) => value);
    expect(await suggest("")).toEqual(["assistant", "weather", "spanish"]);
    expect(await suggest(" SPA")).toEqual(["spanish"]);
    expect((await ask(member, channel, "Hello", { agent: "Spanish" })).instructions).toContain("only in Spanish");
    const refusal = await run(member, channel, "ask", { prompt: "Hello", agent: "pirate" });
    expect(refusal.text).toContain("assistant, weather, spanish");
    expect(refusal.ephemeral).toBe(true);
  });

  test("reads its file", async () => {
    const request = await ask(member, newChannel(), "Sum up", { file: { name: "list.txt", data: "eggs and flour" } });
    expect(request.messages.at(-1)?.text).toContain("eggs and flour");
  });
});

test("Ask Errand reads the message that it is used on", async () => {
  const message = moderator.say(newChannel(), "What is a haiku?");
  model.queue("A short poem.");
  expect((await member.menu(message, "Ask Errand").answer()).content).toContain("A short poem.");
  expect(model.requests.at(-1)?.messages.at(-1)?.text).toContain("What is a haiku?");
});

describe("/reset", () => {
  test("needs Manage Messages in a shared channel", async () => {
    const channel = newChannel();
    await ask(member, channel, "The word is heron");
    const refusal = await run(member, channel, "reset");
    expect([refusal.text, refusal.ephemeral]).toEqual([expect.stringContaining("Manage Messages"), true]);
    expect(await history(member, channel)).toContain("heron");
    expect((await run(moderator, channel, "reset")).ephemeral).toBe(false);
    expect(await history(member, channel)).not.toContain("heron");
  });

  test("works in a member's own thread and DM", async () => {
    const own = newMember();
    for (const channel of [newChannel().addThread("Mine", { by: own }), own.dm]) {
      await ask(own, channel, "The word is heron");
      expect((await run(own, channel, "reset")).text).toContain("cleared");
      expect(await history(own, channel)).not.toContain("heron");
    }
  });
});

describe("/stop", () => {
  test("says so when nothing runs", async () => {
    expect((await run(member, newChannel(), "stop")).text).toContain("Nothing is running");
  });

  test.each(["the asker", "a moderator"])("is for %s and no bystander", async (who) => {
    const [channel, asker, seen] = [newChannel(), newMember(), model.requests.length];
    model.queue({ stall: true });
    const question = asker.command(channel, "ask", { prompt: "Take your time" });
    await expect.poll(() => model.requests.length, { timeout: 20_000 }).toBe(seen + 1);
    expect((await run(member, channel, "stop")).text).toContain("Only the asker or a moderator");
    expect((await run(who === "the asker" ? asker : moderator, channel, "stop")).text).toBe("Stopped.");
    await question.answer({ where: /stopped/i });
    expect((await run(asker, channel, "ask", { prompt: "Next" })).content).toContain("OK.");
  });
});

test("/help privately lists every registered command and every agent", async () => {
  const help = member.command(newChannel(), "help");
  await help.answer({ where: /\*\*spanish\*\*/ });
  const text = help.messages.map(({ content }) => content).join("\n");
  expect(discord.commands.map(({ name }) => name).sort()).toEqual(
    "Ask Errand,ask,calc,forecast,help,memory,privacy,remind,reminders,reset,roll,settings,status,stop,time,usage,weather".split(
      ",",
    ),
  );
  for (const { name, type } of discord.commands) expect(text).toContain(type === 1 ? `\`/${name}` : name);
  expect(text).toContain("`/ask prompt [private] [agent] [file]`");
  expect(text).toContain("`/privacy export | delete`");
  expect(text).toMatch(/\*\*assistant\*\*.*\n\*\*weather\*\*/);
  expect(help.messages.every(({ ephemeral }) => ephemeral)).toBe(true);
});
