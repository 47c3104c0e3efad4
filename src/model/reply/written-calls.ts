import type { ToolSpec } from "../../agent/model.ts";
import { argumentText, type DraftCall } from "../api/api.ts";
import { isObject, parseJson } from "../json.ts";
import type { Markup } from "./markup.ts";

/** The calls in `<tool_call>` tags and harmony messages. A garbled one is kept, so that the model hears of it. */
export function markedCalls({ spans }: Markup, tools: readonly ToolSpec[]): DraftCall[] {
  return spans
    .filter(({ kind }) => kind === "call")
    .flatMap(({ name, text }) => {
      if (name) return [{ id: "", name, arguments: text.trim() }];
      const garbled = { id: "", name: /"name"\s*:\s*"([^"]*)"/.exec(text)?.[1] ?? "", arguments: text.trim() };
      return jsonCalls(text) ?? xmlCall(text, tools) ?? [garbled];
    });
}

/** The calls that a reply of nothing but JSON stands for. Unless it names tools on offer, it is an answer. */
export function bareCalls(text: string, tools: readonly ToolSpec[]): DraftCall[] {
  const calls = (/^[{[`]/.test(text) && jsonCalls(unfenced(text))) || [];
  return calls.every((call) => call.arguments && tools.some(({ name }) => name === call.name)) ? calls : [];
}

/** The inside of a text that is one code block, and any other text as it is. */
export function unfenced(text: string): string {
  return /^```(?:json)?\n(.*)```$/s.exec(text)?.[1]?.trim() ?? text;
}

function jsonCalls(text: string): DraftCall[] | undefined {
  const calls: DraftCall[] = [];
  for (const each of [parseJson(text)].flat()) {
    const call: unknown = isObject(each) && isObject(each.function) ? each.function : each;
    if (!isObject(call) || typeof call.name !== "string") return undefined;
    calls.push({ id: "", name: call.name, arguments: argumentText(call.arguments ?? call.parameters) });
  }
  return calls;
}

/** Qwen's `<function=NAME><parameter=KEY>value</parameter></function>`, in which only the schema tells 7 from "7". */
function xmlCall(text: string, tools: readonly ToolSpec[]): DraftCall[] | undefined {
  const name = /^\s*<function=([^>]+)>/.exec(text)?.[1];
  if (!name) return undefined;
  if (!text.includes("</function>")) return [{ id: "", name, arguments: text.trim() }];
  const properties = tools.find((tool) => tool.name === name)?.parameters.properties;
  const entries = text
    .split("<parameter=")
    .slice(1)
    .map((part) => {
      const key = part.slice(0, part.indexOf(">"));
      const value = part
        .slice(key.length + 1)
        .split(/<\/(?:parameter|function)>/)[0]!
        .trim();
      const schema = isObject(properties) ? properties[key] : undefined;
      return [key, isObject(schema) && schema.type === "string" ? value : (parseJson(value) ?? value)];
    });
  return [{ id: "", name, arguments: JSON.stringify(Object.fromEntries(entries)) }];
}
