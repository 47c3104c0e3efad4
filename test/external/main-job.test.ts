import { expect, onTestFinished, test } from "vitest";
import { startRig } from "../support/bot.ts";
import { requestFaults } from "./support/discord-spec.ts";
import { startLlama } from "./support/llama.ts";
import { loadSpec } from "./support/openapi.ts";
import { recording } from "./support/shared.ts";

/** The recordings call a tool named `weather`, which this gives the real weather tool's work. */
const files = {
  "errand.config.js": `export default {
    agents: ({ assistant }, { get_current_weather }) => [
      assistant.clone({ tools: [...assistant.options.tools, { ...get_current_weather, name: "weather" }] }),
    ],
  };`,
};

test.each([
  ["responses", "/responses", "responses-openai-call.sse", "responses-openai-answer.sse", "15°C, wind 10 km/h"],
  ["chat", "/chat/completions", "chat-ollama-cloud-gpt-oss.sse", "chat-openai-text.sse", "capital of the UK is London"],
])(
  "on recorded %s replies it answers a mention and /ask, and remembers them",
  async (api, path, call, answer, words) => {
    const rig = await startRig({
      files,
      env: { OPENAI_API: api, OPENAI_STREAM: "true" },
      model: { script: ({ results }) => ({ raw: recording(results.length > 0 ? answer : call) }) },
    });
    onTestFinished(() => rig.close());
    const { discord, model, weather } = rig;
    weather.serve(recording("open-meteo-current-celsius.json").body, { endpoint: "forecast" });
    const thread = discord.channel.addThread("Plans");

    expect((await discord.replyTo(discord.member.say(thread, `${discord.bot} first question`))).text).toContain(words);
    expect(model.requests[1]!.results[0]!.text).toContain("mainly clear, 61°F");
    await rig.restart();
    expect((await discord.member.command(thread, "ask", { prompt: "second question" }).answer()).text).toContain(words);
    expect(
      model.requests
        .at(-1)!
        .messages.map(({ text }) => text)
        .join("\n"),
    ).toMatch(new RegExp(`first question.*${words}.*second`, "s"));

    await discord.member.command(thread, "forecast", { place: "Berlin" }).answer();
    const openai = loadSpec("openai-openapi.json");
    expect(model.requests.flatMap(({ body }) => openai.request("POST", path, body))).toEqual([]);
    expect([requestFaults(discord.requests), discord.refused, model.refused]).toEqual([[], [], []]);
  },
);

test("a real llama.cpp takes the whole bot's prompt, and an overflow does not end the conversation", async () => {
  const llama = await startLlama({ contextTokens: 16_384, replyTokens: 16 });
  onTestFinished(() => llama.close());
  const rig = await startRig({ env: { OPENAI_BASE_URL: llama.url, MAX_OUTPUT_TOKENS: "64", LOG_LEVEL: "debug" } });
  onTestFinished(() => rig.close());
  const { discord } = rig;

  // This model counts a token a byte, so the sixth of these cannot fit beside the others.
  for (let i = 0; i < 8; i++) {
    const question = discord.member.say(discord.channel, `${discord.bot} ${i} ${"weather ".repeat(240)}`);
    const reply = await discord.replyTo(question, {
      where: ({ buttons }) => !buttons.some(({ label }) => label === "Stop"),
    });
    expect(reply.text).toMatch(/length limit|empty answer|assistant/);
  }
  expect(rig.bot.logs.filter(({ level }) => level === "error")).toEqual([]);
}, 120_000);
