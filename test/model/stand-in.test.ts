import { expect, it } from "vitest";
import { standIn } from "./support.ts";

const asked = { role: "user", content: "Hello" };
const said = { role: "assistant", content: "Hi" };
const calling = (id: string, name = "a", given = "{}") => ({
  role: "assistant",
  tool_calls: [{ id, type: "function", function: { name, arguments: given } }],
});
const result = (id: string) => ({ role: "tool", tool_call_id: id, content: "Done" });

it.each<[string, object]>([
  ["have no result", { messages: [asked, calling("1"), asked] }],
  ["answers no open tool call", { messages: [asked, result("1")] }],
  ["empty array", { messages: [asked, { ...said, tool_calls: [] }, asked] }],
  ["tool name", { messages: [asked, calling("1", "a.b"), result("1")] }],
  ["40 characters", { messages: [asked, calling("1".repeat(41)), result("1".repeat(41))] }],
  ["invalid tool call arguments", { messages: [asked, calling("1", "a", "{"), result("1")] }],
  ["system message", { messages: [asked, { role: "system", content: "Late" }] }],
  ["alternate", { messages: [asked, asked] }],
  ["alternate", { messages: [asked, said, said, asked] }],
  ["does not exist", { model: "gone", messages: [asked] }],
  ["have no result", { input: [asked, { type: "function_call", call_id: "1", name: "a", arguments: "{}" }] }],
  ["required following item", { input: [asked, { type: "reasoning" }] }],
])("the stand-in refuses with %j", async (reason, body) => {
  const server = await standIn();
  const path = "input" in body ? "responses" : "chat/completions";
  const response = await fetch(`${server.url}/${path}`, {
    method: "POST",
    body: JSON.stringify({ model: "scripted", ...body }),
  });
  expect(response.ok).toBe(false);
  expect(server.refused).toEqual([expect.stringContaining(reason)]);
});
