import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Message } from "../../../src/agent/transcript.ts";
import { estimateMessages } from "../../../src/agent/usage.ts";
import { dueForSummary, tokensIn, windowOf } from "../../../src/conversation/history/window.ts";

const SEEDED = { seed: 4, numRuns: 300 };
const shape = fc.record({ size: fc.nat(3000), turns: fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 3 }) });
const histories = fc.array(shape, { maxLength: 40, size: "max" }).map((shapes) =>
  shapes.map(({ size, turns }, at) => {
    const traffic = turns.flatMap((count, turn): Message[] => {
      const calls = Array.from({ length: count }, (_, i) => ({ id: `${at}.${turn}.${i}`, name: "t", arguments: "{}" }));
      return [
        { role: "assistant", text: "", calls },
        ...calls.map(({ id }): Message => ({ role: "tool", callId: id, name: "t", text: "r" })),
      ];
    });
    const messages: Message[] = [
      { role: "user", text: "q".repeat(size) },
      ...traffic,
      { role: "assistant", text: "a" },
    ];
    return {
      id: `${at}`,
      at,
      startedAt: at,
      members: [],
      sources: [],
      remembered: true,
      messages,
      tokens: estimateMessages(messages),
    };
  }),
);
const limits = fc.nat(12_000);

test("a window is the longest tail of whole exchanges that fits, with every call paired", async () => {
  await fc.assert(
    fc.property(histories, limits, (exchanges, limit) => {
      const window = windowOf({ exchanges }, limit);
      const count = window.filter(({ role }) => role === "user").length;
      expect(window).toEqual(exchanges.slice(exchanges.length - count).flatMap(({ messages }) => messages));
      expect(estimateMessages(window)).toBeLessThanOrEqual(limit);
      expect(count === exchanges.length || tokensIn(exchanges.slice(-count - 1)) > limit).toBe(true);
      const called = window.flatMap((message) => (message.role === "assistant" ? (message.calls ?? []) : []));
      expect(window.flatMap((message) => (message.role === "tool" ? message.callId : []))).toEqual(
        called.map(({ id }) => id),
      );
    }),
    SEEDED,
  );
});

test("summaries take the oldest exchanges, never the newest, until the rest fits", async () => {
  await fc.assert(
    fc.property(histories, limits, (all, limit) => {
      let exchanges = all;
      for (let due = dueForSummary(exchanges, limit); due.length > 0; due = dueForSummary(exchanges, limit)) {
        expect(due).toEqual(exchanges.slice(0, due.length));
        expect(due.length === 1 || tokensIn(due) <= limit).toBe(true);
        exchanges = exchanges.slice(due.length);
      }
      expect(exchanges.at(-1)).toBe(all.at(-1));
      expect(exchanges.length === 1 || tokensIn(exchanges) <= limit).toBe(true);
      expect(tokensIn(all) > (all.length < 20 ? limit : limit / 2) || exchanges === all).toBe(true);
    }),
    SEEDED,
  );
});
