import type { ToolSpec } from "../../agent/model.ts";
import { type Passage, passagesOf } from "../../agent/passages.ts";
import { remembered } from "../../agent/remembered.ts";
import type { Api } from "../api/api.ts";
import { historyFor, withQuestionLast } from "./history.ts";
import type { Prompt } from "./prompt.ts";

/** Items of a JSON list, as UTF-8, each after a comma. */
type Items = Uint8Array;

interface EncodedPassage {
  /** All else that its form depends on. */
  variant: string;
  callIds: readonly string[];
  items: Items;
}

const encoder = new TextEncoder();
const encodedPassages = new WeakMap<Passage, EncodedPassage>();
const toolEncoderOf = remembered((api: Api) => remembered((tool: ToolSpec) => encode([api.tool(tool)])));

/** A request's JSON. Most of it is the last request's over again, so tools and finished passages are encoded only once. */
export function bodyOf(api: Api, prompt: Prompt, fields: Record<string, unknown>): Uint8Array {
  const { origin, quirks, tools } = prompt;
  const { passages, rest } = passagesOf(prompt.messages);
  const variant = [origin, ...quirks].join();
  const taken = new Set<string>();

  const encodePassage = (passage: Passage, callIds: Set<string>): Items =>
    encode(api.items(historyFor(passage, origin, quirks, callIds), prompt, false));
  const earlier = passages.map((passage) => {
    let encoded = encodedPassages.get(passage);
    if (encoded?.variant !== variant) {
      const own = new Set<string>();
      const items = encodePassage(passage, own);
      encodedPassages.set(passage, (encoded = { variant, callIds: [...own], items }));
    }
    // Some servers number their calls afresh in each reply, and no two in a request may have one id.
    if (encoded.callIds.some((id) => taken.has(id))) return encodePassage(passage, taken);
    for (const id of encoded.callIds) taken.add(id);
    return encoded.items;
  });
  const current = api.items(withQuestionLast(historyFor(rest, origin, quirks, taken)), prompt, true);

  return Buffer.concat([
    Buffer.from(JSON.stringify(fields).slice(0, -1)),
    ...list(api.transcript, [encode(api.opening(prompt)), ...earlier, encode(current)]),
    ...list("tools", tools.map(toolEncoderOf(api))),
    Buffer.from("}"),
  ]);
}

function encode(items: readonly object[]): Items {
  return encoder.encode(items.length > 0 ? `,${JSON.stringify(items).slice(1, -1)}` : "");
}

/** A further field of an object, unless the list is empty. */
function list(name: string, pieces: readonly Items[]): Uint8Array[] {
  const [first, ...others] = pieces.filter(({ length }) => length > 0);
  return first ? [Buffer.from(`,"${name}":[`), first.subarray(1), ...others, Buffer.from("]")] : [];
}
