import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { script } from "../demo/script.ts";
import { prepareRig } from "./support/bot.ts";

test("the demo says what is scripted, answers from its tools and its history, and ends", async () => {
  const demo = join(import.meta.dirname, "../demo/run.ts");
  const env = { ...process.env, FORCE_COLOR: "0" };
  const { stdout } = await promisify(execFile)(process.execPath, [demo], { env, timeout: 80_000 });
  const [introduction, ...exchanges] = stdout.split("Member A: ");
  const [weather, sum, followUp] = exchanges.map((exchange) => {
    const [tools, answer] = exchange.split("\nErrand: ");
    return { tools, answer, temperatures: [...tools.matchAll(/(\S+°C), feels like/g)].map((match) => match[1]) };
  });

  expect(introduction).toMatch(/The model is scripted[^]*The weather is synthetic/);
  expect(weather.tools).toContain('→ get_current_weather {"place":"Jakarta"}');
  expect(weather.answer).toContain(weather.temperatures[0]);
  expect(sum.tools).toContain('→ calculator {"expression":"(10+20)*3"}\n  ← 90');
  expect(sum.answer).toContain(/→ get_current_time.*\n {2}← (.+)/.exec(sum.tools)[1]);
  expect(sum.answer).toContain("**90**");
  expect(followUp.answer).toContain(`Jakarta (${followUp.temperatures[0]})`);
  expect(followUp.answer).toContain(`Berlin (${followUp.temperatures[1]})`);
  expect(followUp.answer).toContain("**22.5**");
}, 90_000);

describe("the scripted model, asked", () => {
  let rig;
  beforeAll(async () => void (rig = await prepareRig({ model: { script } })));
  afterAll(() => rig.close());

  test.each([
    ["Show the 5-day forecast for Tokyo", /^The forecast for Tokyo:(\n- .+){5}\n[^]*Saved: .+\.png/],
    ["What time is it in Sydney? Calculate 5 mi to km.", /^It is .+ in Sydney.+\nThat comes to \*\*8\.04672 km/],
    ["What's the weather in Nowhereville?", /^That did not work\..*Nowhereville/],
    ["What is that result divided by 4?", /^I am a script/],
    ["Write me a poem", /^I am a script/],
  ])("%s", async (question, expected) => {
    const errand = rig.launch(["ask", question], { env: { TMPDIR: rig.dir } });
    expect(await errand.exited).toBe(0);
    expect(errand.output).toMatch(expected);
  });
});
