import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startRig } from "../support/bot.ts";
import type { Script } from "../support/model.ts";

const KEY = "sk-test-0123456789abcdef";

const script: Script = ({ lastUser, results }) => {
  if (results.length > 0) return results.map(({ text }) => text).join(" | ");
  if (lastUser.includes("Jakarta"))
    return { calls: [{ name: "get_current_weather", arguments: { place: "Jakarta" } }] };
  if (!lastUser.includes("calculate")) return "Noted.";
  return { calls: [{ name: "get_current_time" }, { name: "calculator", arguments: { expression: "(10+20)*3" } }] };
};

test.each([
  ["chat", "false"],
  ["chat", "true"],
  ["responses", "false"],
  ["responses", "true"],
])("on %s with streaming %s, it answers with tools and knows the conversation after a restart", async (api, stream) => {
  const env = { OPENAI_API: api, OPENAI_STREAM: stream, OPENAI_API_KEY: KEY };
  const rig = await startRig({ env, model: { script, apiKey: KEY } });
  onTestFinished(() => rig.close());
  const { discord, model } = rig;
  const { member, moderator, bot } = discord;
  const thread = discord.channel.addThread("Plans");

  const weather = await discord.replyTo(member.say(thread, `${bot} What's the weather like today in Jakarta?`));
  expect(weather.text).toMatch(/Jakarta.*°C.*Open-Meteo/s);
  expect(model.requests).toHaveLength(2);
  const sum = await moderator.command(thread, "ask", { prompt: "What time is it? Also calculate (10+20)*3" }).answer();
  expect(sum.text).toMatch(/\d\d:\d\d.* \| 90/);
  expect(model.requests.at(-1)).toMatchObject({ api, stream: stream === "true" });

  const firstRun = rig.bot;
  await rig.restart({ env: { OPENAI_API: api === "chat" ? "responses" : "chat" } });
  await discord.replyTo(member.say(thread, `${bot} Which city was that?`));
  const history = model.requests.at(-1)!.messages.map(({ text }) => text);
  expect(history.join("\n")).toMatch(/Member A.*Jakarta.*Moderator.*calculate.*90.*Which city/s);

  expect([thread.botMessages.length, discord.refused, model.refused]).toEqual([3, [], []]);
  expect(firstRun.output + rig.bot.output).not.toMatch(new RegExp(`Jakarta|${KEY}|${discord.token}|interaction-`));
  const data = join(rig.dir, "data");
  const modes = [data, ...readdirSync(data).map((name) => join(data, name))].map((path) => statSync(path).mode & 0o077);
  expect(new Set(modes)).toEqual(new Set([0]));
});

test("a failure names its cause to the member and its detail to the log, and shows no secret", async () => {
  const rig = await startRig({ env: { OPENAI_API_KEY: KEY, OPENAI_MODEL: "scripted" } });
  onTestFinished(() => rig.close());
  const { discord, model } = rig;
  const ask = async () =>
    (await discord.replyTo(discord.member.say(discord.channel, `${discord.bot} hi`), { where: /model/ })).text;

  model.rules.apiKey = "another";
  expect(await ask()).toContain("refused the API key");
  model.rules.apiKey = undefined;
  model.queue({ error: { status: 429, type: "insufficient_quota", message: `No credit for ${KEY}` } });
  expect(await ask()).toContain("out of credit");
  model.rules.models = ["other"];
  expect(await ask()).toContain("does not know the configured model");
  await model.close();
  expect(await ask()).toContain("unreachable");

  expect(rig.bot.output).toContain("No credit for");
  expect(rig.bot.output + JSON.stringify(discord.channel.messages)).not.toContain(KEY);
});
