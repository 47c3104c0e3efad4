import { expect, it } from "vitest";
import type { ModelRequest } from "../../src/agent/model.ts";
import type { SeenRequest } from "../support/model.ts";
import { answered, failing, failureOf, PICTURE, setUp, user, watcher, WEATHER } from "./support.ts";

const call = { id: "abcdefghi", name: "weather", arguments: "{}" };
const afterCall = [user("Hello"), ...answered({ role: "assistant", text: "", calls: [call] })];
const patterned = {
  ...WEATHER,
  parameters: { type: "object", properties: { id: { type: "string", pattern: "\\d" } } },
};
const nested = { ...WEATHER, parameters: { type: "object", properties: { a: { properties: { deep: {} } } } } };

type Case = [complaint: string, request: Partial<ModelRequest>, refuses: (seen: SeenRequest) => unknown, then: object];

it.each<Case>([
  [
    "Unsupported parameter: 'max_tokens' is not supported with this model.",
    { settings: { maxOutputTokens: 50 } },
    ({ body }) => body.max_tokens,
    { body: { max_completion_tokens: 50 } },
  ],
  [
    "Function tools with reasoning_effort are not supported for this model",
    { tools: [WEATHER] },
    ({ body }) => body.reasoning_effort !== "none",
    { toolNames: ["weather"] },
  ],
  [
    "Unsupported value: 'reasoning_effort' does not support 'minimal'",
    { settings: { reasoningEffort: "minimal" } },
    ({ body }) => body.reasoning_effort === "minimal",
    { body: { reasoning_effort: "low" } },
  ],
  [
    '"small" does not support thinking',
    { settings: { reasoningEffort: "max" } },
    ({ body }) => "reasoning_effort" in body,
    {},
  ],
  [
    "Unsupported value: 'temperature'",
    { settings: { temperature: 0, topP: 0.5 } },
    ({ body }) => "temperature" in body,
    { body: { top_p: 0.5 } },
  ],
  ["Unsupported parameter: 'top_p'", { settings: { topP: 0.5 } }, ({ body }) => body.top_p, {}],
  [
    "Extra inputs are not permitted: stream_options",
    { stream: watcher() },
    ({ body }) => body.stream_options,
    { stream: true },
  ],
  ["Your organization must be verified to stream this model", { stream: watcher() }, ({ stream }) => stream, {}],
  [
    "This response_format type is unavailable now",
    { outputSchema: { type: "object" } },
    ({ outputSchema }) => outputSchema,
    { instructions: expect.stringContaining('{"type":"object"}') },
  ],
  [
    "JSON schema conversion failed: Pattern must start with '^'",
    { tools: [patterned] },
    ({ tools }) => JSON.stringify(tools).includes('"pattern"'),
    { tools: [{ parameters: { properties: { id: { type: "string", description: 'pattern: "\\\\d"' } } } }] },
  ],
  [
    "Invalid schema for function",
    { tools: [nested] },
    ({ tools }) => JSON.stringify(tools).includes("deep"),
    { toolNames: ["weather"] },
  ],
  [
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
    { messages: afterCall },
    ({ body }) => !("reasoning_content" in body.messages[2]),
    {},
  ],
  [
    "Function call is missing a thought_signature in functionCall parts.",
    { messages: afterCall },
    ({ body }) => !body.messages[2].tool_calls[0].extra_content,
    {},
  ],
  [
    "The toolConfig field must be defined when using toolUse and toolResult content blocks.",
    { messages: afterCall },
    ({ results }) => results.length,
    { lastUser: "[Result of weather]\n31 °C" },
  ],
  ...[
    "unknown variant `image_url`",
    "No endpoints found that support image input",
    "Model does not support images",
  ].map((complaint): Case => [
    complaint,
    { messages: [{ role: "user", text: "Look", pictures: [PICTURE] }] },
    ({ messages }) => messages[0]?.pictures.length,
    { lastUser: expect.stringContaining("cannot see") },
  ]),
])("learns from %j", async (complaint, request, refuses, then) => {
  const { server, ask } = await setUp({}, { script: (seen) => (refuses(seen) ? failing(400, complaint) : "Done.") });
  expect((await ask(request)).message.text).toBe("Done.");
  expect(server.requests.splice(0).length).toBeGreaterThan(1);
  await ask(request);
  expect(server.requests).toMatchObject([then]);
});

it("gives the mend when a model takes tools only on Responses", async () => {
  const script = () => failing(400, "Function tools with reasoning_effort are not supported");
  const { ask } = await setUp({}, { script });
  expect((await failureOf(ask({ tools: [WEATHER] }))).detail).toContain("OPENAI_API=responses");
});

it("forgets a mend that did not help", async () => {
  const { server, ask } = await setUp();
  server.queue(failing(400, "temperature"), failing(400, "temperature"));
  await failureOf(ask({ settings: { temperature: 1 } }));
  await ask({ settings: { temperature: 1 } });
  expect(server.requests.map(({ body }) => body.temperature)).toEqual([1, undefined, 1]);
});

it("lets one broken picture blind only its own request", async () => {
  const { server, ask } = await setUp();
  const messages = [{ role: "user" as const, text: "Look", pictures: [PICTURE] }];
  server.queue(failing(400, "You uploaded an unsupported image."));
  expect((await ask({ messages })).notices).toEqual([expect.stringContaining("could not read a picture")]);
  await ask({ messages });
  expect(server.requests.map((seen) => seen.messages[0]?.pictures.length)).toEqual([1, 0, 1]);
});

it("drops reasoning that its server no longer accepts", async () => {
  const { server, ask } = await setUp({ api: "responses" });
  server.queue({ reasoning: "Hmm", text: "Hi" }, failing(400, "The encrypted content could not be verified."));
  await ask({ messages: [user("A"), (await ask()).message, user("B")] });
  expect(server.requests.map(({ body }) => JSON.stringify(body).includes("rs_1"))).toEqual([false, true, false]);
});

it("tells the model of a call that the server could not parse, twice at most", async () => {
  const { server, ask } = await setUp(
    {},
    { script: () => failing(500, "error parsing tool call: raw='private words'") },
  );
  const failure = await failureOf(ask({ tools: [WEATHER] }));
  expect(failure).toMatchObject({ kind: "rejected", detail: "HTTP 500: The model wrote a malformed tool call." });
  expect(server.requests.map(({ instructions }) => instructions.includes("malformed"))).toEqual([false, true, true]);
});

it("keeps a grammar off a reply that may be a tool call", async () => {
  const { server, ask } = await setUp();
  await ask({ tools: [WEATHER], outputSchema: { type: "object" } });
  expect(server.requests).toMatchObject([
    { outputSchema: undefined, instructions: expect.stringContaining("JSON alone") },
  ]);
});

it.each(["chat", "responses"] as const)("marks the shared prefix for newer OpenAI models on %s", async (api) => {
  const { server, ask } = await setUp({ api }, { models: ["gpt-6-luna"] });
  server.queue(failing(400, "Unknown parameter: 'prompt_cache_breakpoint'"));
  await ask();
  expect(server.requests.map(({ body }) => JSON.stringify(body).includes("prompt_cache_breakpoint"))).toEqual([
    true,
    false,
  ]);
  expect(server.requests.map(({ instructions }) => instructions)).toEqual(["Be brief.", "Be brief."]);
});

it.each([
  ["gpt-6-luna", undefined, { effort: "none" }],
  ["gpt-6-astra", undefined, { effort: "low" }],
  ["gpt-6-luna", "high", { effort: "high" }],
  ["gpt-4.1", undefined, undefined],
  ["gpt-oss:20b", undefined, undefined],
] as const)("asks %s, given the effort %s, for %o", async (model, reasoningEffort, sent) => {
  const { ask, server } = await setUp(
    { model, api: "responses" },
    { models: [model], script: () => ({ text: "Hello." }) },
  );
  await ask({ settings: { reasoningEffort, maxOutputTokens: 4096 } });
  expect(server.requests.map(({ body }) => body.reasoning)).toEqual([sent]);
});
