import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Reply } from "../../src/conversation/surface.ts";
import { compose } from "../../src/discord/outgoing/compose.ts";
import { literal } from "../../src/discord/outgoing/words.ts";

const layout = { questionId: "1" };
const reply = (fields: Partial<Reply>): Reply => ({
  kind: "answer",
  round: 0,
  text: "Hello.",
  notices: [],
  agent: "assistant",
  toolsUsed: [],
  credits: [],
  attachments: [],
  approvals: [],
  ...fields,
});
const anyText = (maxLength: number) =>
  fc.string({
    unit: fc.constantFrom("word ", "```", "\n", "😀", "*", "\u200B", "x".repeat(300)),
    maxLength,
    size: "max",
  });

test("any answer fits Discord's limits, with its buttons last", async () => {
  await fc.assert(
    fc.property(anyText(300), fc.array(anyText(9), { maxLength: 12 }), fc.boolean(), (text, notices, inOneMessage) => {
      const parts = compose(reply({ text: `A ${text}`, notices }), { ...layout, inOneMessage });
      expect(parts.length).toBeLessThanOrEqual(inOneMessage ? 1 : 4);
      expect(parts.filter(({ content }) => content.length > 2000 || !content.trim())).toEqual([]);
      expect(parts.findIndex(({ components }) => components)).toBe(parts.length - 1);
    }),
    { seed: 1 },
  );
});

test("any approval request is one message that gives back the exact arguments", async () => {
  await fc.assert(
    fc.property(anyText(60), (note) => {
      const approvals = [{ callId: "1", tool: "book", input: { note } }];
      const [part, ...more] = compose(reply({ kind: "approval", approvals }), layout);
      const json =
        part!.files?.[0]?.data.toString().slice("book".length) ?? /```json([^]*?)```/.exec(part!.content)![1]!;
      expect([JSON.parse(json), more]).toEqual([{ note }, []]);
    }),
    { seed: 1 },
  );
});

test("an answer that was cut off in a code block keeps its small print outside", () => {
  const [part] = compose(reply({ text: "So:\n```js\nlet a", notices: ["Cut off."] }), layout);
  expect(part!.content).toBe("So:\n```js\nlet a\n```\n-# Cut off.\n-# assistant");
});

test("untrusted text forms no markup", () => {
  expect(literal("[a](https://b.example) <@1>\n**c** _d_ get_time")).toBe(
    String.raw`\[a\](https\://b.example) \<@1> \*\*c\*\* \_d\_ get_time`,
  );
});
