import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import type { Env, Rig, RigOptions } from "../support/bot.ts";
import { calls, callsTheCalculator, sitsTheExam } from "./model-scripts.ts";
import { rigFor, run } from "./pty.ts";

const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const mcp = (server: object) => ({ "mcp.json": JSON.stringify({ mcpServers: { sample: server } }) });
const prepare = (options: RigOptions = {}) =>
  rigFor({ ...options, model: { script: callsTheCalculator, ...options.model } });

/** `text` has the wrapped lines joined. */
async function doctor(rig: Rig, args: string[] = [], env?: Env) {
  const { status, output } = await run(rig, ["doctor", ...args], env);
  return { status, text: output.replaceAll(/\s*\n[│|]\s*| +/g, " ") };
}

describe("doctor", () => {
  it("passes a good set-up, and makes nothing", async () => {
    const rig = await prepare({
      discord: { messageContent: true },
      files: mcp({ command: process.execPath, args: [EVERYTHING] }),
      env: { OPENWEATHERMAP_API_KEY: "a-weather-key" },
    });
    const { status, text } = await doctor(rig);
    for (const subject of ["Node", "Settings", "Discord", "Store", "Weather", "Agents", "Model"])
      expect(text).toContain(`ok ${subject}`);
    expect(text).toMatch(/intent is on[^]*OpenWeatherMap gave[^]*"sample" offers \d+ tools/);
    expect(status).toBe(0);
    expect(readdirSync(rig.dir)).toEqual(["mcp.json"]);
    expect(rig.model.requests.at(-1)!.results[0]!.text).toBe("481406683");
  });

  it("tells every failure with its mend, and shows no secret", async () => {
    const secrets = {
      DISCORD_TOKEN: "secret-token",
      OPENAI_API_KEY: "secret-model",
      OPEN_METEO_API_KEY: "secret-meteo",
    };
    const rig = await prepare({
      model: { apiKey: "another" },
      weather: { apiKey: "another" },
      files: { ...mcp({ command: "./missing" }), file: "" },
      env: { ...secrets, STORE_URL: "sqlite:file/errand.sqlite", OTEL_EXPORTER_OTLP_ENDPOINT: "collector" },
    });
    const { status, text } = await doctor(rig);
    expect(text.split("\n").filter((line) => line.includes("FAIL"))).toEqual([
      expect.stringMatching(/Settings OTEL_EXPORTER_OTLP_ENDPOINT must be/),
      expect.stringMatching(/Discord refused the token.*→.*Reset Token/),
      expect.stringMatching(/Store .*→ Check STORE_URL/),
      expect.stringMatching(/Weather .*→.*OPEN_METEO_/),
      expect.stringMatching(/"sample" does not work.*→.*mcp.json/),
      expect.stringMatching(/refused the API key.*→.*OPENAI_API_KEY/),
    ]);
    expect(text).not.toContain("secret-");
    expect(status).toBe(1);
  });

  it.each<[string, RigOptions, RegExp]>([
    ["a wrong setting", { files: { ".env": "\nLOG_LEVEL=loud" } }, /FAIL Settings LOG_LEVEL must be .*line 2/],
    ["a broken errand.config", { files: { "errand.config.ts": "oops" } }, /FAIL Agents errand.config.ts, line 1/],
    [
      "an Interactions Endpoint URL",
      { discord: { interactionsEndpointUrl: "https://example.com/hook" } },
      /FAIL Discord An Interactions Endpoint URL is set.*→ Empty that field/,
    ],
    ["a model that only talks", { model: { script: () => "481406683" } }, /FAIL Model .*did not call the tool.*→/],
    ["a choice of models", { model: { models: ["a", "b"] } }, /FAIL Model .*Set OPENAI_MODEL to one of: a, b/],
    ["a wrong choice for managers", { env: { MODEL_CHOICES: "gone" } }, /FAIL Model .*"gone" in MODEL_CHOICES/],
    ["a wrong fallback", { env: { FALLBACK_MODEL: "gone" } }, /FAIL Model As the fallback.*Set FALLBACK_MODEL/],
    [
      "a failure that the fallback would hide",
      { env: { OPENAI_MODEL: "gone", FALLBACK_MODEL: "scripted" } },
      /FAIL Model .*Set OPENAI_MODEL.*\n.*ok Model As the fallback/,
    ],
  ])("fails on %s", async (_, options, finding) => {
    const { status, text } = await doctor(await prepare(options));
    expect(text).toMatch(finding);
    expect(status).toBe(1);
  });

  it("neither encrypts nor changes a store, and notices a wrong key", async () => {
    const rig = await prepare();
    const key = { STORE_ENCRYPTION_KEY: "ab".repeat(32) };
    const stored = () => readFileSync(join(rig.dir, "data/errand.sqlite"));
    await run(rig, ["ask", "Hi"]);
    const before = stored();
    expect((await doctor(rig, [], key)).text).toContain("to be encrypted at the next start");
    expect(stored().equals(before)).toBe(true);

    await run(rig, ["ask", "Hi"], key);
    expect((await doctor(rig)).text).toMatch(/FAIL Store .*Set STORE_ENCRYPTION_KEY/);
  });

  it("leaves a running bot undisturbed", async () => {
    const rig = await prepare();
    const { discord } = rig;
    await rig.start();
    expect((await doctor(rig)).status).toBe(0);
    expect(discord.gateway.identifies).toHaveLength(1);
    rig.model.queue("Still here.");
    expect((await discord.replyTo(discord.member.say(discord.channel, `${discord.bot} Hi`))).content).toContain(
      "Still here.",
    );
  });
});

describe("doctor --model", () => {
  it("gives full marks to right replies, on the prompt and tools that the bot sends", async () => {
    const rig = await rigFor({
      model: { script: sitsTheExam(), models: ["first", "second"] },
      env: { OPENAI_MODEL: "first" },
    });
    const { status, text } = await doctor(rig, ["--model", "second"]);
    const { totals, requests } = rig.model;
    expect(text).toContain("Right tools 22 of 22 Right arguments too 22 of 22");
    expect(text).toContain(`${Math.round(totals.input / 22)} in (0 cached), ${Math.round(totals.output / 22)} out`);
    expect(status).toBe(0);
    expect(requests.map(({ model }) => model)).toEqual(Array(22).fill("second"));
    expect([rig.weather.requests, rig.discord.requests, readdirSync(rig.dir)]).toEqual([[], [], []]);

    await run(rig, ["ask", "What is the capital of Australia?"]);
    const [asked, real] = [requests[0]!, requests[22]!];
    expect([asked.instructions, asked.tools]).toEqual([real.instructions, real.tools]);
  });

  it("tells wrong tools from wrong arguments, and runs no tool", async () => {
    const script = sitsTheExam({
      portland: calls(["get_current_weather", { place: "Portland" }]),
      London: calls(["get_forecast", { place: "London", days: 2 }]),
      Tokyo: calls(["get_forecast", "{place: Tokyo"]),
      "17.5%": calls(["calculator", { expression: "409.5" }]),
      Cairo: calls(["get_current_weather", { place: "Cairo" }]),
      Delhi: calls(["get_air_quality", { place: "Delhi" }], ["publish"]),
      Sydney: "It is noon.",
      capital: "Sydney.",
      Tempest: { error: { status: 400, message: "No." } },
    });
    const config = `import { writeFileSync } from "node:fs"; import { tool } from "errand-bot";
      export default { tools: [tool({ name: "publish", description: "", execute: () => writeFileSync("published", "") })] };`;
    const rig = await rigFor({ model: { script }, files: { "errand.config.ts": config } });
    const { status, text } = await doctor(rig, ["--model"]);
    expect(text).toContain("Right tools 17 of 22 Right arguments too 13 of 22");
    expect(text).toContain('Wanted get_current_time, got "It is noon."');
    expect(status).toBe(1);
    expect(existsSync(join(rig.dir, "published"))).toBe(false);
  });

  it("gives no score when the model cannot be asked, even with a fallback", async () => {
    const rig = await rigFor({ model: { script: sitsTheExam() }, env: { FALLBACK_MODEL: "scripted" } });
    const { status, text } = await doctor(rig, ["--model", "gone"]);
    expect(text).toMatch(/does not know the configured model[^]*could not be scored/);
    expect(status).toBe(1);
  });
});
