import { expect, test, vi } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import { createTelemetry } from "../../src/telemetry/index.ts";
import { startCollector } from "./collector.ts";

const T = 1_700_000_000_000;
const usage = { input: 30, cached: 20, output: 5 };
const at = (from, to) => ({ startedAt: T + from, endedAt: T + to });
const trace = {
  id: "run-1",
  workflow: "Discord mention",
  groupId: "channel-1",
  asker: { id: "private-id", name: "private name" },
  agent: "assistant",
  status: "answered",
  ...at(0, 100),
  input: "private question",
  output: "private answer",
  usage,
  spans: [
    { kind: "agent", name: "assistant", ...at(1, 99) },
    { kind: "model", name: "small", parent: 0, ...at(2.5, 40), input: "private in", output: "private out", usage },
    { kind: "tool", name: "look", parent: 0, ...at(41, 50), input: "private args", output: "private", failed: true },
    { kind: "handoff", name: "assistant → spanish", parent: 0, startedAt: T + 51 },
  ],
};

async function send(env, log = SILENT) {
  const telemetry = createTelemetry(env, log);
  telemetry.export(trace);
  await telemetry.close();
}

test("there is no telemetry without an endpoint, or when it is switched off", () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.invalid" };
  expect(createTelemetry({ OTEL_EXPORTER_OTLP_ENDPOINT: " " }, SILENT)).toBeUndefined();
  expect(createTelemetry({ ...endpoint, OTEL_SDK_DISABLED: "TRUE" }, SILENT)).toBeUndefined();
  expect(createTelemetry({ ...endpoint, OTEL_TRACES_EXPORTER: "none" }, SILENT)).toBeUndefined();
});

test.each([
  ["OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318"],
  ["OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"],
  ["OTEL_EXPORTER_OTLP_TIMEOUT", "5s"],
])("a wrong %s is named", (name, value) => {
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector.invalid", [name]: value };
  expect(() => createTelemetry(env, SILENT)).toThrow(new RegExp(`^${name} must be`));
});

test("a run becomes spans with its own times, parents and tokens, and none of its text", async () => {
  await using collector = await startCollector();
  await send(collector.env);
  const { spans, named, requests } = collector;
  const root = named("invoke_workflow Discord mention");
  const agent = named("invoke_agent assistant");
  expect(spans.map(({ traceId }) => traceId)).toEqual(Array(5).fill(root.traceId));
  expect(root.parentSpanId).toBeUndefined();
  expect(root.resource["service.name"]).toBe("errand");
  expect(agent.parentSpanId).toBe(root.spanId);
  expect(named("chat small")).toMatchObject({
    parentSpanId: agent.spanId,
    startTimeUnixNano: "1700000000002500000",
    endTimeUnixNano: "1700000000040000000",
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.usage.input_tokens": 30,
      "gen_ai.usage.cache_read.input_tokens": 20,
      "gen_ai.usage.output_tokens": 5,
    },
  });
  expect(named("execute_tool look").status.code).toBe(2);
  expect(named("handoff assistant → spanish").endTimeUnixNano).toBe(root.endTimeUnixNano);
  expect(requests.map(({ body }) => body).join()).not.toContain("private");
});

test("text is sent when the standard variable asks for it", async () => {
  await using collector = await startCollector();
  await send({ ...collector.env, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" });
  expect(collector.named("execute_tool look").attributes["gen_ai.tool.call.arguments"]).toBe("private args");
  expect(JSON.parse(collector.named("chat small").attributes["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "private in" }] },
  ]);
});

test("protobuf is the default, and the standard headers and service name are honoured", async () => {
  await using collector = await startCollector();
  await send({
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/otlp/`,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20YQ==, team=a",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "team=b",
    OTEL_SERVICE_NAME: "club-bot",
    OTEL_RESOURCE_ATTRIBUTES: "service.name=loser,deployment.environment.name=staging",
  });
  expect(collector.requests).toMatchObject([
    {
      path: "/otlp/v1/traces",
      headers: { "content-type": "application/x-protobuf", authorization: "Basic YQ==", team: "b" },
      body: expect.stringMatching(/club-bot[^]*staging[^]*chat small/),
    },
  ]);
});

test("the endpoint for traces is taken as it stands", async () => {
  await using collector = await startCollector();
  await send({ ...collector.env, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/own` });
  expect(collector.requests[0].path).toBe("/own");
});

test.each([[{ status: 500 }], [{ silent: true }]])("a collector that fails (%j) costs one warning", async (how) => {
  await using collector = await startCollector(how);
  const log = { ...SILENT, warn: vi.fn() };
  const telemetry = createTelemetry({ ...collector.env, OTEL_EXPORTER_OTLP_TIMEOUT: "200" }, log);
  telemetry.export(trace);
  await telemetry.flush();
  telemetry.export(trace);
  await telemetry.close();
  expect(log.warn).toHaveBeenCalledTimes(1);
});
