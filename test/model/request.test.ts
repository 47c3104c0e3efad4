import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Message, messageSchema } from "../../src/agent/transcript.ts";
import { toolsFor } from "../../src/model/request/schemas.ts";
import { seal } from "../support/model/wire.ts";
import { answered, failing, MODES, PICTURE, question, setUp, user, WEATHER } from "./support.ts";

const text = fc.constantFrom("", "Some words");
const calls = fc.uniqueArray(
  fc.record({
    id: fc.constantFrom("abcdefghi", "functions.weather:0", "x".repeat(80), ""),
    name: fc.constantFrom("weather", "no such.tool", "", "n".repeat(99)),
    arguments: fc.constantFrom("{}", '{"cut', "", "null"),
  }),
  { selector: (call) => call.id, maxLength: 3 },
);
const transcripts = fc
  .array(
    fc.oneof(
      text.map((each) => [user(each)]),
      fc.record({ role: fc.constant("assistant" as const), text, calls }).map(answered),
    ),
  )
  .map((groups) => groups.flat());

describe.each(["chat", "responses"] as const)("%s", (api) => {
  it("shapes any transcript to suit the strictest server, losing no words", async () => {
    const { server, ask } = await setUp({ api });
    const words = (value: unknown) => JSON.stringify(value).split("Some words").length;
    const property = fc.asyncProperty(transcripts, async (messages) => {
      await ask({ messages });
      const sent = server.requests.at(-1)!.messages;
      expect(words(sent)).toBe(words(messages));
      for (const { id } of sent.flatMap((each) => each.calls)) expect(id).toMatch(/^[a-zA-Z0-9]{9}$/);
      expect(sent.map(({ role }) => role).join()).not.toMatch(/tool,user|assistant$/);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it("sends the same for messages that it has sent before as for a copy of them", async () => {
    const { server, ask } = await setUp({ api });
    const sent = async (messages: Message[]) => (await ask({ messages }), server.requests.at(-1)!.body);
    const property = fc.asyncProperty(fc.array(transcripts, { minLength: 3, maxLength: 3 }), async (parts) => {
      const [a, b, c] = parts.map((part) => [user("Next"), ...part, ...answered({ role: "assistant", text: "Done" })]);
      // It grows, loses its middle and its start, and has its answer replaced.
      const replaced = [...a!.slice(0, -1), { role: "assistant" as const, text: "Other" }];
      for (const messages of [
        [a, b],
        [a, b, c],
        [a, c],
        [b, c],
        [replaced, b],
      ].map((each) => each.flat()))
        expect(await sent(messages as Message[])).toEqual(await sent(structuredClone(messages as Message[])));
    });
    await fc.assert(property, { seed: 2, numRuns: 30 });
  });

  it("sends earlier exchanges in the form that the server has since asked for", async () => {
    const { server, ask } = await setUp({ api });
    const messages = [
      { ...user("Look"), pictures: [PICTURE] },
      ...answered({ role: "assistant", text: "A cat" }),
      user("Sure?"),
    ];
    const hasPicture = () => JSON.stringify(server.requests.at(-1)!.body).includes(PICTURE.base64);
    await ask({ messages });
    expect(hasPicture()).toBe(true);
    server.queue(failing(400, "image input is not supported"));
    await ask({ messages });
    expect(hasPicture()).toBe(false);
  });

  it("only ever adds to the end of what it sent", async () => {
    const { server, ask } = await setUp({ api }, { cache: true });
    server.script = ({ results }) => ({
      reasoning: "Hmm",
      ...(results.length ? { text: "Warm." } : { calls: [{ name: "weather" }] }),
    });
    const messages: Message[] = [];
    for (let turn = 0; turn < 6; turn++) {
      if (turn % 2 === 0) messages.push(user("And tomorrow? ".repeat(20)));
      const reply = await ask({ messages, tools: [WEATHER] });
      expect(reply.usage.cached).toBeGreaterThan((server.requests.at(-2)?.tokens.input ?? 0) - 33);
      messages.push(...answered(reply.message));
    }
    const sent = server.requests.map(({ body }) => JSON.stringify(body.messages ?? body.input).slice(0, -1));
    expect(sent.slice(1).every((each, at) => each.startsWith(sent[at]!))).toBe(true);
  });
});

describe.each(MODES)("$api, stream $stream", (mode) => {
  it("returns reasoning only to the model, server and API that gave it", async () => {
    const options = { models: ["one", "two"] };
    const { server, models, ask } = await setUp({ ...mode, model: "one" }, options);
    server.queue({ reasoning: "Secret plan", calls: [{ name: "weather", id: "call_own" }] });
    const stored = messageSchema.parse(JSON.parse(JSON.stringify((await ask()).message)));
    const messages = [user("Hello"), ...answered(stored as never)];
    const elsewhere = await setUp({ ...mode, model: "one" }, options);
    await ask({ messages });
    await models.get("two").respond(question({ messages }));
    await elsewhere.ask({ messages });
    const otherApi = await setUp({
      baseUrl: server.url,
      model: "one",
      api: mode.api === "chat" ? "responses" : "chat",
    });
    await otherApi.ask({ messages });

    const [own, ...others] = [...server.requests.slice(1), ...elsewhere.server.requests].map(({ body }) =>
      JSON.stringify(body),
    );
    expect(own).toContain(mode.api === "chat" ? "Secret plan" : seal("Secret plan"));
    expect(own).toContain("call_own");
    expect(others).toHaveLength(3);
    expect(others.join()).not.toMatch(new RegExp(`Secret plan|${seal("Secret plan")}|call_own`));
  });

  it("gives calls ids of their own when the server repeats one", async () => {
    const script = () => ({ calls: [{ name: "weather", id: "functions.weather:0" }] });
    const { server, ask } = await setUp(mode, { script });
    const replies = [(await ask()).message, (await ask()).message];
    expect(replies[0]?.calls?.[0]?.id).not.toBe(replies[1]?.calls?.[0]?.id);
    await ask({ messages: [user("Hello"), ...replies.flatMap(answered)] });
    expect(server.refused).toEqual([]);
  });
});

it("replays Responses items in order, with their phase, and never reasoning alone", async () => {
  const { server, ask } = await setUp({ api: "responses" });
  server.queue(
    { reasoning: "Hmm", text: "Looking.", calls: [{ name: "weather" }] },
    { reasoning: "Hmm", cutOff: true },
  );
  const messages = [user("Hello"), ...answered((await ask()).message)];
  await ask({ messages: [...messages, (await ask({ messages })).message, user("Well?")], tools: [WEATHER] });
  const { body } = server.requests[2]!;
  expect(body).toMatchObject({ store: false, tools: [{ strict: false }] });
  expect(body.input.slice(1, 5)).toMatchObject([
    { type: "reasoning", id: "rs_1" },
    { type: "message", phase: "commentary", content: [{ text: "Looking." }] },
    { type: "function_call", id: "fc_1_0", call_id: "call_1_0" },
    { type: "function_call_output", call_id: "call_1_0" },
  ]);
});

it("drops gpt-oss's reasoning once it has answered", async () => {
  const { server, ask } = await setUp({}, { models: ["gpt-oss-20b"] });
  server.queue({ reasoning: "Hmm", calls: [{ name: "weather" }] });
  const messages = [user("Hello"), ...answered((await ask()).message)];
  await ask({ messages: [...messages, (await ask({ messages })).message, user("Thanks")] });
  expect(server.requests.slice(1).map(({ body }) => body.messages[2].reasoning_content)).toEqual(["Hmm", undefined]);
});

it("unfolds a schema's references, even endless ones, to a bounded size", () => {
  const children = Object.fromEntries("abcdefghij".split("").map((key) => [key, { $ref: "#" }]));
  const properties = { unit: { allOf: [{ $ref: "#/$defs/unit" }] }, ...children };
  const parameters = { type: "object", properties, required: ["unit", "gone"], $defs: { unit: { enum: ["C"] } } };
  const [tool] = toolsFor([{ ...WEATHER, parameters }], new Set(["simple_schemas"]));
  expect(tool?.parameters).toMatchObject({ properties: { unit: { enum: ["C"] } }, required: ["unit"] });
  expect(JSON.stringify(tool)).not.toContain("$ref");
  expect(JSON.stringify(tool).length).toBeLessThan(20_000);
});
