import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { ModelReply } from "../../src/agent/model.ts";
import { Markup } from "../../src/model/reply/markup.ts";
import { answered, setUp, user, watcher, WEATHER } from "./support.ts";

const CALL = '{"name":"weather","arguments":{"place":"Oslo"}}';
const OSLO = ['weather {"place":"Oslo"}'];
const callsOf = ({ message }: ModelReply) => (message.calls ?? []).map((call) => `${call.name} ${call.arguments}`);

describe.each([false, true])("stream %s", (stream) => {
  it.each<[string, string, string[]?]>([
    ["<think>Plan</think>\n\nAnswer", "Answer"],
    ["<think>Plan, never closed", ""],
    ["Answer\n<think>Plan, never closed", "Answer"],
    ["Plan, never opened</think>Answer", "Answer"],
    [`Looking.\n<tool_call>\n${CALL}\n</tool_call>`, "Looking.", OSLO],
    [`<tool_call>${CALL}`, "", OSLO],
    [CALL, "", OSLO],
    [`\`\`\`json\n[${CALL}]\n\`\`\``, "", OSLO],
    [`<think>I call <tool_call>${CALL}</tool_call></think>`, "", OSLO],
    [`<think>Not <tool_call>${CALL}</tool_call></think>Answer`, "Answer"],
    ['<tool_call>{"name":"weather",oops}</tool_call>', "", ['weather {"name":"weather",oops}']],
    [
      "<tool_call>\n<function=weather>\n<parameter=place>\n10115\n</parameter>\n<parameter=days>\n2\n</parameter>\n</function>\n</tool_call>",
      "",
      ['weather {"place":"10115","days":2}'],
    ],
    [
      "<|channel|>analysis<|message|>Plan<|end|><|start|>assistant<|channel|>final<|message|>Answer<|return|>",
      "Answer",
    ],
    ['<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"place":"Oslo"}<|call|>', "", OSLO],
    ['<|channel|>commentary to=functions.weather json{"place":"Oslo"}', "", OSLO],
  ])("reads %j, and shows a watcher only the answer", async (content, text, calls = []) => {
    const { ask } = await setUp({ stream }, { models: ["qwen3"], script: () => content });
    const seen = watcher();
    const reply = await ask({ tools: [WEATHER], stream: seen });
    expect([reply.message.text, seen.ever.join(""), callsOf(reply)]).toEqual([text, text, calls]);
  });

  it.each([
    "Write `<think>` and `</think>` around it.",
    `Like so:\n\`\`\`\n<tool_call>${CALL}</tool_call>\n\`\`\`\nDone.`,
    "The <think> tag opens a block.",
    "The <tool_call> tag opens a call.",
    '{"name":"Member A","arguments":{}}',
    '{"name":"weather"}',
    "[]",
    "a < b, and 1 <",
  ])("leaves %j as it is", async (content) => {
    const { ask } = await setUp({ stream }, { script: () => content });
    const seen = watcher();
    expect((await ask({ tools: [WEATHER], stream: seen })).message).toEqual({ role: "assistant", text: content });
    expect(seen.ever.join("")).toBe(content);
  });
});

it("learns that an unknown model begins in thought, and then hides even a cut-off one", async () => {
  const { server, ask } = await setUp({}, { script: () => "A long plan</think>Answer" });
  const [first, second] = [watcher(), watcher()];
  await ask({ stream: first });
  await ask({ stream: second });
  expect([first.shown, first.restarts, second.ever.join("")]).toEqual(["Answer", 1, "Answer"]);
  server.queue({ text: "A long plan", cutOff: true });
  expect(await ask()).toMatchObject({ finish: "length", message: { text: "" } });
});

it("finds a call in the reasoning field, and strips harmony from a name", async () => {
  const { server, ask } = await setUp();
  server.queue(
    { reasoning: `<tool_call>${CALL}</tool_call>` },
    { calls: [{ name: "functions.weather<|channel|>commentary", arguments: { place: "Oslo" } }] },
  );
  expect([callsOf(await ask()), callsOf(await ask())]).toEqual([OSLO, OSLO]);
});

it("sorts content the same way wherever the stream splits it", async () => {
  const parts = [
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "<|channel|>",
    "analysis",
    "<|message|>",
    "<|end|>",
  ];
  const content = fc.array(fc.constantFrom(...parts, "`", "```", "\n", "<", "word"), { maxLength: 20 });
  const sort = (pieces: string[]) => {
    const markup = new Markup();
    for (const piece of pieces) markup.push(piece);
    markup.end(false);
    return markup.spans;
  };
  const property = fc.property(content, fc.integer({ min: 1, max: 9 }), (pieces, size) => {
    const whole = pieces.join("");
    expect(sort(whole.match(new RegExp(`.{1,${size}}`, "gs")) ?? [])).toEqual(sort([whole]));
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

function streamOf(deltas: object[], finish_reason = "stop") {
  const chunks = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason }];
  const body = chunks.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("");
  return { raw: { body, contentType: "text/event-stream" } };
}
const piece = (fields: object, name?: string, given?: unknown) => ({
  tool_calls: [{ ...fields, function: { name, arguments: given } }],
});

it.each<[string, object[], string[]]>([
  [
    "every index is 0",
    [piece({ index: 0, id: "1" }, "a", "{}"), piece({ index: 0, id: "2" }, "a", "{}")],
    ["a {}", "a {}"],
  ],
  [
    "the first index is 3 and later names are empty",
    [piece({ index: 3, id: "1" }, "a", "{"), piece({ index: 3 }, "", "}")],
    ["a {}"],
  ],
  [
    "the id and name repeat",
    [piece({ index: 0, id: "1" }, "a", '{"x":'), piece({ index: 0, id: "1" }, "a", "{}}")],
    ['a {"x":{}}'],
  ],
  [
    "there are no ids or indexes",
    [piece({ id: "" }, "a", "{}"), piece({ id: "" }, "a", '{"x":1}')],
    ["a {}", 'a {"x":1}'],
  ],
  [
    "calls interleave",
    [
      piece({ index: 0, id: "1" }, "a", "{"),
      piece({ index: 1, id: "2" }, "b", "{"),
      piece({ index: 0 }, "", "}"),
      piece({ index: 1 }, "", "}"),
    ],
    ["a {}", "b {}"],
  ],
  ["arguments are an object", [piece({ index: 0, id: "1" }, "a", { x: 1 })], ['a {"x":1}']],
  ["arguments are empty", [piece({ index: 0, id: "1" }, "a", "")], ["a {}"]],
  [
    "it is an old function_call",
    [{ function_call: { name: "a", arguments: "{" } }, { function_call: { arguments: "}" } }],
    ["a {}"],
  ],
])("reads calls when %s", async (_, deltas, calls) => {
  const { ask } = await setUp({}, { script: () => streamOf(deltas) });
  expect(callsOf(await ask())).toEqual(calls);
});

it("returns a signature that came in a piece of its own, and reasoning details whole", async () => {
  const { server, ask } = await setUp();
  const extra_content = { google: { thought_signature: "signed" } };
  const detail = (fields: object) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  const details = [detail({ text: "One " }), detail({ text: "two" }), detail({ signature: "s" })];
  server.queue(
    streamOf([
      ...details,
      piece({ id: "1" }, "a", "{}"),
      { tool_calls: [{ extra_content }] },
      piece({ id: "2" }, "b", "{}"),
    ]),
  );
  await ask({ messages: [user("Hello"), ...answered((await ask()).message)] });
  const sent = server.requests[1]?.body.messages[2];
  expect(sent.tool_calls.map((call: { extra_content?: object }) => call.extra_content)).toEqual([
    extra_content,
    undefined,
  ]);
  expect(sent).toMatchObject(detail({ text: "One two", signature: "s" }));
});

it("takes back what a content filter stopped", async () => {
  const { ask } = await setUp({}, { script: () => streamOf([{ content: "Well, first" }], "content_filter") });
  const stream = watcher();
  expect(await ask({ stream })).toMatchObject({ finish: "refusal", message: { text: "" } });
  expect(stream.shown).toBe("");
});
