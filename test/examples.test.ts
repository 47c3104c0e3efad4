import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { createProject, ROOT } from "./library/project.ts";
import { startModel } from "./support/model.ts";
import { startOpenMeteo } from "./support/open-meteo.ts";
import { startCollector } from "./telemetry/collector.ts";

let model, weather, project;
beforeEach(async () => {
  [model, weather, project] = [await startModel(), await startOpenMeteo(), createProject()];
});
afterEach(async () => {
  await Promise.all([model.close(), weather.close()]);
  project[Symbol.dispose]();
});

/** Runs a file of the checkout from an empty folder, so that no `.env` of the developer's is read. */
async function output(file, { args = [], env = {}, input = "" } = {}) {
  const options = { env: { OPENAI_BASE_URL: model.url, ...weather.env, ...env }, input };
  const { status, stdout, stderr } = await project.node([join(ROOT, file), ...args], options);
  expect(status, stderr).toBe(0);
  expect(model.refused).toEqual([]);
  return stdout;
}

const calling = (name, input) => ({ calls: [{ name, arguments: input }] });
const echoResult = ({ results }) => results[0].text;

test("the examples type-check against the built package", async () => {
  expect(await project.typeErrors([join(ROOT, "examples")])).toBe("");
});

test("hello", async () => {
  model.queue("A call to itself");
  expect(await output("examples/hello.ts")).toBe("A call to itself\n");
  expect(model.requests).toMatchObject([{ instructions: "Answer in a haiku.", tools: [] }]);
});

test("weather", async () => {
  weather.override("Jakarta", { temperature_2m: 33 });
  const lookUp = calling("get_current_weather", { place: "Jakarta" });
  model.queue(lookUp, "Hot.", lookUp);
  expect(await output("examples/weather.ts")).toMatch(/^Worded: Hot\.\nRaw: [^]*Jakarta[^]*33[^]*Open-Meteo/);
  expect(model.requests).toHaveLength(3);
});

test("local-model", async () => {
  model.queue("Air scatters blue light most.");
  const options = { args: [model.url, "scripted"], env: { OPENAI_BASE_URL: "" } };
  expect(await output("examples/local-model.ts", options)).toBe("Air scatters blue light most.\n");
  expect(model.requests).toMatchObject([{ api: "chat", stream: true }]);
});

test("structured-output", async () => {
  model.queue('{"title":"Picnic"}', '{"title":"Picnic","day":"Friday","guests":12}');
  expect(await output("examples/structured-output.ts")).toBe("Picnic on Friday: bring 24 sandwiches.\n");
});

test("chained-runs", async () => {
  await using collector = await startCollector();
  model.queue("Hello.", calling("random_number", { max: 100 }), echoResult, "Noted.", calling("transfer_to_spanish"));
  model.queue(({ messages }) => {
    const said = messages.map(({ text }) => text).join("\n");
    return `Eres ${/name is (\w+)/.exec(said)[1]}, de ${/live in (\w+)/.exec(said)[1]}.`;
  });
  const printed = await output("examples/chained-runs.ts", { env: collector.env });
  expect(printed).toMatch(/assistant: .*\d+[^]*spanish: Eres Sora, de Lisbon\.\n$/);
  expect(model.requests.at(-1).messages.filter(({ role }) => role === "tool")).toEqual([]);

  const root = collector.named("invoke_workflow Getting acquainted");
  expect(collector.spans.filter(({ parentSpanId }) => parentSpanId === root.spanId)).toHaveLength(4);
  expect(new Set(collector.spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(collector.named("handoff assistant → spanish")).toBeDefined();
});

test.each([
  ["y\n", /Booked for 2 at 19:00/],
  ["\n", /denied/],
])("approval, answered %j", async (input, expected) => {
  model.queue(calling("book_table", { guests: 2, time: "19:00" }), echoResult);
  expect(await output("examples/approval.ts", { input })).toMatch(expected);
});

test("errand.config.ts gives the bot its tool and its agent", async () => {
  project.write("errand.config.ts", readFileSync(join(ROOT, "examples/errand.config.ts"), "utf8"));
  const ask = (...args) => output("dist/src/cli/bin.js", { args: ["ask", ...args] });
  model.queue(calling("split_bill", { total: 90, people: 4, tip_percent: 10 }), echoResult);
  expect(await ask("Split 90 by four")).toContain("24.75 each");
  model.queue(calling("ask_weather", { input: "Lisbon" }), "Sunny.", echoResult);
  expect(await ask("--agent", "guide", "A day in Lisbon")).toContain("Sunny.");
  expect(model.requests.at(-1).instructions).toMatch(/^Plan a day out/);
});
