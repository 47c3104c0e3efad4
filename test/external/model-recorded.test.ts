import { readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { answered, failureOf, PICTURE, setUp, user, watcher } from "../model/support.ts";
import { readShared, recording, sharedPath } from "./support/shared.ts";

const names = readdirSync(sharedPath("recorded"));
const rows = readShared("recorded", "SOURCES.md").split("\n");
const verdictOn = (name: string): string => rows.find((row) => row.startsWith(`| \`${name}\``))!.split(" | ")[3]!;

/** What SOURCES.md says a correct client extracts, read from its table. */
function expected(name: string) {
  const verdict = verdictOn(name);
  const listed = /(?:Calls:|call) (`.*?[`)])(?:\. | \(`call_id`)/.exec(verdict)?.[1] ?? "";
  const isCut = verdict.includes("do not run the call");
  const calls = [...listed.matchAll(/`(\w+)` (?:`([^`]*)`|\(no arguments\))/g)].map(([, tool, given = "null"]) => ({
    id: expect.stringMatching(/^[a-zA-Z0-9]{9}$/),
    name: tool,
    arguments: given === "null" ? "{}" : given,
    ...(isCut && { cut: true }),
  }));
  const quoted = /(?:Content|answer is|text|refusal`:) ("(?:[^"\\]|\\.)*")/.exec(verdict)?.[1];
  const text = quoted && !verdict.includes("hide the markup") ? JSON.parse(quoted) : "";
  return { calls, text, finish: isCut ? "length" : verdict.includes("delta.refusal") ? "refusal" : "stop" };
}

async function replay(name: string, status?: number) {
  const { server, ask } = await setUp({ api: name.includes("responses-") ? "responses" : "chat" });
  return { server, ask, raw: recording(name, status) };
}

it.each(names.filter((name) => /^(chat|responses)-/.test(name)))("%s gives what its source says", async (name) => {
  const { server, ask, raw } = await replay(name);
  server.queue({ raw });
  const stream = watcher();
  const { message, finish } = await ask({ stream });
  const wanted = expected(name);
  expect(wanted.calls.length + wanted.text.length).toBeGreaterThan(0);
  expect({ calls: message.calls ?? [], text: message.text, finish }).toEqual(wanted);
  expect(stream.ever.join("")).toBe(message.text);

  await ask({ messages: [user("Hello"), ...answered(message), user("Thanks")] });
  expect(server.refused).toEqual([]);
  expect(server.requests).toHaveLength(2);
});

it.each([
  ["chat-deepseek-thinking-parallel.sse", /"reasoning_content":"[^"]{20}/],
  ["chat-deepseek-text-and-calls.json", /"reasoning_content":"[^"]{20}/],
  ["chat-llamacpp-gpt-oss.sse", /"reasoning_content":"[^"]{20}/],
  ["chat-ollama-cloud-gpt-oss.sse", /"reasoning":"[^"]{20}/],
  ["chat-gemini-empty-id.json", /"thought_signature":"[^"]{100}/],
  ["chat-openrouter-gemini-3.sse", /"reasoning_details":.*"id":"(tool_add_\w+)".*"tool_calls":\[\{"id":"\1"/],
  ["responses-openai-call.sse", /"encrypted_content":"gAAAAABqhb-u.*"call_id":"call_E9m0fralKLjUmND1MuTXjnqm"/],
])("%s gets its state back", async (name, state) => {
  const { server, ask, raw } = await replay(name);
  server.queue({ raw });
  await ask({ messages: [user("Hello"), ...answered((await ask()).message)] });
  expect(JSON.stringify(server.requests[1]?.body)).toMatch(state);
});

it.each([
  ["chat-groq-null-arguments.sse", { input: 359, cached: 0, output: 35 }],
  ["chat-gemini-empty-id.json", { input: 35, cached: 0, output: 74 }],
])("%s is counted once, with its reasoning", async (name, usage) => {
  const { server, ask, raw } = await replay(name);
  server.queue({ raw });
  expect((await ask()).usage).toEqual(usage);
});

/** The failure when the server says the same every time, and how many requests it takes to give up. */
const ERRORS: Record<string, [string, number]> = {
  "error-deepseek-context.json": ["context_overflow", 1],
  "error-groq-in-stream.sse": ["rejected", 3],
  "error-groq-tool-use-failed.json": ["rejected", 3],
  "error-llamacpp-context.json": ["context_overflow", 1],
  "error-llamacpp-image.json": ["rejected", 2],
  "error-mistral-invalid-model.json": ["model_unknown", 1],
  "error-ollama-cloud-context.json": ["context_overflow", 1],
  "error-openai-max-tokens.json": ["rejected", 2],
  "error-openai-quota.json": ["out_of_credit", 1],
  "error-openai-responses-context.json": ["context_overflow", 1],
  "error-openrouter-in-stream.sse": ["rejected", 1],
};

it.each(names.filter((name) => name.startsWith("error-")))("%s is a failure of its kind", async (name) => {
  const { server, ask, raw } = await replay(name, Number(/HTTP (\d+)/.exec(verdictOn(name))![1]));
  server.script = () => ({ raw });
  const stream = watcher();
  const messages = [{ role: "user" as const, text: "Look", pictures: [PICTURE] }];
  const { kind } = await failureOf(ask({ messages, settings: { maxOutputTokens: 50 }, stream }));
  expect([kind, server.requests.length]).toEqual(ERRORS[name]);
  expect(stream.shown).toBe("");
});
