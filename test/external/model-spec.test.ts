import { describe, expect, it } from "vitest";
import type { Message } from "../../src/agent/transcript.ts";
import { answered, MODES, PICTURE, setUp, standIn, user, WEATHER } from "../model/support.ts";
import type { ReplyFields } from "../support/model.ts";
import { loadSpec } from "./support/openapi.ts";

const spec = loadSpec("openai-openapi.json");
const PATHS = { chat: "/chat/completions", responses: "/responses" };
const REPLIES: ReplyFields[] = [
  { reasoning: "Hmm", text: "Looking.", calls: [{ name: "weather" }, { name: "weather" }] },
  { calls: [{ name: "weather", arguments: '{"pl' }], cutOff: true },
  { text: "Warm." },
  { refusal: "No." },
];

it("the check can fail", () => {
  expect(spec.request("POST", PATHS.chat, { model: "m", messages: [{ role: "tool", content: "x" }] })).not.toEqual([]);
  expect(
    spec.request("POST", PATHS.responses, { model: "m", input: [{ type: "function_call", name: "a" }] }),
  ).not.toEqual([]);
  expect(spec.request("POST", "/nowhere")).not.toEqual([]);
});

describe.each(MODES)("$api, stream $stream", (mode) => {
  const path = PATHS[mode.api];

  it.each(["gpt-6-luna", "local"])("our requests to %s fit the spec", async (model) => {
    const { server, ask } = await setUp(mode, { models: [model] });
    server.queue(...REPLIES);
    const settings = { temperature: 0.5, topP: 0.9, maxOutputTokens: 5, reasoningEffort: "low" } as const;
    const messages: Message[] = [{ role: "user", text: "Look", pictures: [PICTURE] }];
    for (const _ of REPLIES)
      messages.push(...answered((await ask({ messages, tools: [WEATHER], settings })).message), user("More"));
    await ask({ messages, outputSchema: { type: "object" } });
    expect(server.requests).toHaveLength(5);
    expect(server.requests.flatMap(({ body }) => spec.request("POST", path, body))).toEqual([]);
  });

  it.each(REPLIES)("the stand-in's reply %j fits the spec", async (reply) => {
    const server = await standIn({ script: () => reply });
    const stream_options = mode.stream ? { include_usage: true } : undefined;
    const input =
      mode.api === "chat" ? { messages: [{ role: "user", content: "Hi" }], stream_options } : { input: "Hi" };
    const body = JSON.stringify({ model: "scripted", stream: mode.stream, ...input });
    const response = await fetch(server.url + path, { method: "POST", body });
    const text = await response.text();
    const values = mode.stream ? text.match(/(?<=^data: )\{.*/gm)! : [text];
    const type = response.headers.get("content-type")!;
    expect(values.flatMap((value) => spec.response("POST", path, response.status, JSON.parse(value), type))).toEqual(
      [],
    );
  });
});
