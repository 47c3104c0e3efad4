import { afterEach, beforeEach, expect, test } from "vitest";
import { startModel } from "../support/model.ts";
import { startCollector } from "../telemetry/collector.ts";
import { createProject } from "./project.ts";

const IMPORT = 'import { Agent, builtInTools, connectModel, resume, run, stream, tool, trace, z } from "errand-bot";';
const HELLO = 'console.log((await run(new Agent({ name: "a" }), "Hi")).finalOutput);';
const KEY = "sk-from-the-env-file";

let model;
beforeEach(async () => void (model = await startModel()));
afterEach(() => model.close());

async function program(code, { env = {}, files = {} } = {}) {
  using project = createProject({ "main.js": `${IMPORT}\n${code}`, ...files });
  return await project.node(["main.js"], { env: { OPENAI_BASE_URL: model.url, ...env } });
}

test("a run loads no Discord, store, web or OpenTelemetry code", async () => {
  using project = createProject({
    "main.js": `import { registerHooks } from "node:module";
      import { readFileSync } from "node:fs";
      // The build heads each source's code with its path.
      const sourcesIn = (url) => url.includes("/dist/src/") ? readFileSync(new URL(url), "utf8").match(/^\\/\\/ .*/gm) : [];
      registerHooks({ load: (url, context, next) => (console.error(url, ...(sourcesIn(url) ?? [])), next(url, context)) });
      const { Agent, builtInTools, run } = await import("errand-bot");
      builtInTools();
      ${HELLO}`,
  });
  const { stdout, stderr: loaded } = await project.node(["main.js"], { env: { OPENAI_BASE_URL: model.url } });
  expect(stdout).toBe("OK.\n");
  expect(loaded).toMatch(/src\/agent\/loop\.ts[^]*node_modules\/openai\//);
  expect(loaded).not.toMatch(/src\/(discord|store|web|conversation|cli)\/|sqlite/);
  expect(loaded).not.toMatch(/node_modules\/@?(discord|keyv|hono|pino|opentelemetry|mathjs|resvg)/);
});

test("the model comes from .env, whose secrets reach no tool result, trace or collector", async () => {
  await using collector = await startCollector();
  model.rules.apiKey = KEY;
  model.queue({ calls: [{ name: "leak" }] }, `It is ${KEY}`);
  const settings = { OPENAI_API_KEY: KEY, ...collector.env, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: true };
  const { stdout } = await program(
    `const leak = tool({ name: "leak", description: "", execute: () => "key=${KEY}" });
     const result = await run(new Agent({ name: "a", tools: [leak] }), "Is it ${KEY}?");
     console.log(JSON.stringify(result.trace));`,
    {
      files: {
        ".env": Object.entries(settings)
          .map((pair) => pair.join("="))
          .join("\r\n"),
      },
    },
  );
  expect(model.requests[1].results[0].text).toBe("key=[secret]");
  for (const text of [stdout, JSON.stringify(collector.requests)]) {
    expect(text).toContain("It is [secret]");
    expect(text).not.toContain(KEY);
  }
});

test("a server named in code gets its own key, never the environment's", async () => {
  const ask = (key) =>
    `await run(new Agent({ name: "a", model: connectModel({ baseUrl: "${model.url}", apiKey: ${key} }) }), "Hi");`;
  await program(ask("undefined") + ask('"own-key"'), { env: { OPENAI_API_KEY: KEY, OPENAI_API: "nonsense" } });
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Bearer own-key"]);
});

test.each([
  [HELLO, { OPENAI_API: "nonsense" }, /OPENAI_API must be/],
  ["builtInTools();", { OPEN_METEO_URL: "nonsense" }, /OPEN_METEO_URL must be/],
  ['connectModel({ baseUrl: "nonsense" });', {}, /baseUrl must be an http/],
])("a wrong setting is named at its first use, not at the import: %s", async (code, env, message) => {
  const { status, stdout, stderr } = await program(`console.log("Imported"); ${code}`, { env });
  expect([status, stdout]).toEqual([1, "Imported\n"]);
  expect(stderr).toMatch(message);
});

test("the built-in tools are all there under their own names", async () => {
  const { stdout } = await program("console.log(Object.keys(builtInTools()).join(' '));");
  expect(stdout.trim()).toBe(
    "get_current_weather get_forecast get_air_quality get_weather_history suggest_activity get_current_time calculator random_number read_page",
  );
});

test("a paused run is decided in another process", async () => {
  const shared = `${IMPORT} import { readFileSync, writeFileSync } from "node:fs";
    const book = tool({ name: "book", description: "", needsApproval: true, execute: () => console.log("Ran") });
    const agent = new Agent({ name: "host", tools: [book] });
    const save = (state) => writeFileSync("run.json", JSON.stringify(state));`;
  using project = createProject({
    "ask.js": `${shared} console.log((await run(agent, "Book", { approve: "later", save })).approvals[0].callId);`,
    "decide.js": `${shared} const state = JSON.parse(readFileSync("run.json", "utf8"));
      console.log((await resume(agent, state, { decisions: { [process.argv[2]]: true }, save })).finalOutput);`,
  });
  const options = { env: { OPENAI_BASE_URL: model.url } };
  model.queue({ calls: [{ name: "book" }] }, "Booked.");
  const callId = (await project.node(["ask.js"], options)).stdout.trim();
  expect((await project.node(["decide.js", callId], options)).stdout).toBe("Ran\nBooked.\n");
  expect(await project.node(["decide.js", callId], options)).toMatchObject({ status: 1, stdout: "" });
  expect(model.refused).toEqual([]);
});

test("the history of a run that stopped at a tool is fit for the next", async () => {
  model.queue({ calls: [{ name: "calculator", arguments: { expression: "6*7" } }] });
  const { status, stdout } = await program(
    `const agent = new Agent({ name: "a", tools: [builtInTools().calculator], toolUseBehavior: "stop_on_first_tool" });
     const { history, finalOutput } = await run(agent, "6*7?");
     console.log(finalOutput);
     await run(agent, [...history, { role: "user", text: "Thanks" }]);`,
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining("42")]);
  expect(model.requests[1].messages.map(({ role }) => role).join()).toBe("user,assistant,tool,assistant,user");
});

test("the spans of a run that ends the process with its error are still sent", async () => {
  await using collector = await startCollector();
  model.queue("OK.", { error: { status: 401, code: "invalid_api_key" } });
  // The first run has the exporter loaded, so the second does not race its loading.
  const code = `${HELLO} await (await import("errand-bot")).flushTraces(); await trace("Doomed", async () => { ${HELLO} });`;
  const { status, stderr } = await program(code, { env: collector.env });
  expect([status, stderr]).toEqual([1, expect.stringContaining("refused the API key")]);
  expect(collector.named("invoke_workflow Doomed").status.code).toBe(2);
  expect(collector.named("run").attributes["errand.run.status"]).toBe("failed");
});

test("a collector that never answers changes neither the answer nor the exit", async () => {
  await using collector = await startCollector({ silent: true });
  const result = await program(HELLO, { env: { ...collector.env, OTEL_EXPORTER_OTLP_TIMEOUT: "200" } });
  expect(result).toEqual({ status: 0, stdout: "OK.\n", stderr: expect.stringContaining("takes no spans") });
});

test("OpenTelemetry settings that only the program's own exporter can use cost a warning", async () => {
  await using collector = await startCollector();
  const result = await program(HELLO, { env: { ...collector.env, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" } });
  expect(result).toEqual({ status: 0, stdout: "OK.\n", stderr: expect.stringContaining("PROTOCOL must be") });
});

test("the types follow the schemas, and admit a pause only where one can happen", async () => {
  using project = createProject({
    "main.ts": `${IMPORT}
      declare module "errand-bot" { interface RunContext { tenant?: string } }
      const typed = new Agent({ name: "typed", outputType: z.object({ n: z.number() }) });
      const plain = new Agent({ name: "plain", handoffs: [typed], instructions: ({ tenant }) => tenant ?? "" });
      (await run(typed, "Hi", { context: { tenant: "a" } })).finalOutput.n satisfies number;
      (await run(plain, "Hi", { approve: ({ tool }) => tool === "a" })).finalOutput satisfies string;
      (await stream(typed, "Hi").result).finalOutput.n satisfies number;
      // @ts-expect-error
      (await run(plain, "Hi")).finalOutput.n;
      const result = await run(typed, "Hi", { approve: "later" });
      // @ts-expect-error
      result.finalOutput;
      if (result.status === "paused") (await resume(typed, result.state)).finalOutput.n satisfies number;
      // @ts-expect-error
      tool({ name: "t", description: "", parameters: z.object({ n: z.number() }), execute: ({ n }) => n.length });
      new Agent({ name: "guarded", inputGuardrails: [(text) => { if (text) return "No."; }] });
      // @ts-expect-error
      builtInTools().get_wether;`,
  });
  expect(await project.typeErrors(["main.ts"])).toBe("");
});
