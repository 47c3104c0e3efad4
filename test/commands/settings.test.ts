import { afterEach, expect, test } from "vitest";
import { shown, useBot } from "./support.ts";

const { rig, discord, run, ask, newChannel } = await useBot({
  env: { OPENAI_MODEL: "scripted", MODEL_CHOICES: "scripted,Large" },
  model: { models: ["scripted", "Large"] },
});
const { member, moderator: manager, channel } = discord;
const set = (options: object) => run(manager, channel, "settings set", { ...options });

afterEach(() => run(manager, channel, "settings clear", { setting: "all" }).then(() => {}));

test("needs Manage Server, even when a server's admins open the command to all", async () => {
  expect(() => member.command(channel, "settings show")).toThrow("Discord hides");
  const refusal = await member.command(channel, "settings set", { agent: "spanish" }, { force: true }).answer();
  expect(refusal.text).toContain("Manage Server");
  expect((await run(manager, channel, "settings show")).text).toContain("`agent`: assistant (default)");
  expect(() => manager.command(manager.dm, "settings show")).toThrow("not offered here");
});

test("the agent, instructions, model and units take effect", async () => {
  const saved = await set({ agent: "SPANISH", instructions: "Sign off as Bo.", model: "large", units: "imperial" });
  expect([saved.text, saved.ephemeral]).toEqual([
    expect.stringContaining("`model`: Large (set for the whole server)"),
    true,
  ]);
  const request = await ask(member, newChannel());
  expect(request.instructions).toMatch(/only in Spanish[^]*Sign off as Bo\./);
  expect(request.model).toBe("Large");
  expect((await run(member, channel, "weather", { place: "Berlin" })).text).toContain("°F");
});

test("a thread inherits from its channel, and a channel from the server", async () => {
  const parent = newChannel();
  const thread = parent.addThread("Plans");
  await set({ agent: "weather", units: "metric", opens_threads: true });
  await set({ channel: parent, agent: "spanish", opens_threads: false });
  const saved = await set({ channel: thread, instructions: "Be brief." });
  for (const { text } of [saved, await run(manager, thread, "settings show")]) {
    expect(text).toContain(`\`agent\`: spanish (set for ${parent})`);
    expect(text).toContain(`\`instructions\`: Be brief. (set for ${thread})`);
    expect(text).toContain("`units`: metric (set for the whole server)");
    expect(text).toContain(`\`opens_threads\`: no (set for ${parent})`);
  }
  expect((await ask(member, thread)).instructions).toContain("only in Spanish");

  const cleared = await run(manager, channel, "settings clear", { setting: "agent", channel: parent });
  expect(cleared.text).toContain(`\`opens_threads\`: no (set for ${parent})`);
  expect((await ask(member, thread)).instructions).toContain("weather briefings");
});

test("a change leaves the other settings alone", async () => {
  await set({ agent: "spanish" });
  expect((await set({ units: "metric" })).text).toContain("`agent`: spanish");
});

test("suggests agents and the owner's models", async () => {
  const suggest = async (options: Record<string, string>) =>
    (await manager.autocomplete(channel, "settings set", options).choices()).map(({ value }) => value);
  expect(await suggest({ agent: "wea" })).toEqual(["weather"]);
  expect(await suggest({ model: "" })).toEqual(["scripted", "Large"]);
});

test.each([
  [{}, "at least one setting"],
  [{ units: "metric", agent: "pirate" }, "Choose from: assistant, weather, spanish."],
  [{ units: "metric", model: "dearest" }, "Choose from: scripted, Large."],
  [{ units: "metric", instructions: "🙂".repeat(1500) }, "at most 1500 characters"],
])("refuses bad input, and saves none of it (%#)", async (options, expected) => {
  expect((await set(options)).text).toContain(expected);
  expect((await run(manager, channel, "settings show")).text).not.toContain("set for");
});

test("shows the longest instructions whole, as text and in private", async () => {
  const saved = manager.command(channel, "settings set", { instructions: "*a* ".repeat(375) });
  await saved.answer({ where: /follows_threads/ });
  expect(saved.messages.map(shown).join(" ").match(/\*a\*/g)).toHaveLength(375);
  expect(saved.messages.every(({ ephemeral }) => ephemeral)).toBe(true);
});

test("warns of a setting that has no effect, as things are now", async () => {
  const saved = await set({ follows_threads: true, model: "Large" });
  expect(saved.text).toContain("needs the Message Content intent");
  expect(saved.text).not.toContain("no longer lists");

  discord.settings.messageContent = true;
  await rig.restart({ env: { MODEL_CHOICES: undefined } });
  const { text } = await run(manager, channel, "settings show");
  expect(text).toContain("`follows_threads`: yes");
  expect(text).not.toContain("intent");
  expect(text).toContain("no longer lists that model");
  expect((await set({ model: "Large" })).text).toContain("listed no models");
});
