import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitMessage } from "../../../src/discord/text/split.ts";

const RUNS = { seed: 1, numRuns: 500 };
const FAMILY = "👨‍👩‍👧‍👦";
const squash = (text) => text.replace(/\s/g, "");
const joined = (units, maxLength, gap = "") =>
  fc.array(units, { maxLength, size: "max" }).map((list) => list.join(gap));
const words = joined(fc.constantFrom("a", "word", "end.", "😀", FAMILY, "e\u0301", "🇩🇪", "語。", " ", " ", "\t"), 40);
const prose = joined(words, 6, "\n");
const block = fc
  .tuple(fc.constantFrom("", "js"), prose)
  .map(([language, code]) => `\`\`\`${language}\n${code}\n\`\`\``);
const limits = fc.integer({ min: 30, max: 200 });

test.each([
  ["nothing", " \n ", 10, []],
  ["text that fits", " as it is\n", 10, [" as it is\n"]],
  ["a paragraph", "one two three\n\nfour\nfive six", 22, ["one two three", "four\nfive six"]],
  ["a line", "one\ntwo three four. Five", 21, ["one", "two three four. Five"]],
  ["a sentence", "One two three. Four five six", 22, ["One two three.", "Four five six"]],
  ["a word", "one two three four", 15, ["one two three", "four"]],
  ["an address", "a https://example.com/a", 22, ["a", "https://example.com/a"]],
  ["a line that must break anyway", "Hi\none two three four", 15, ["Hi\none two", "three four"]],
  ["indentation", "- one two\n  - three", 12, ["- one two", "  - three"]],
  ["a heading", "one two three four\n\n# Head\n\nfive six", 30, ["one two three four", "# Head\n\nfive six"]],
  ["graphemes", FAMILY.repeat(2), 15, [FAMILY, FAMILY]],
  ["a block that fits", "Look at this:\n```js\none\ntwo\n```", 24, ["Look at this:", "```js\none\ntwo\n```"]],
  [
    "a long block",
    "```py\nif a:\n  first()\n  second()\n```\nDone",
    26,
    ["```py\nif a:\n  first()\n```", "```py\n  second()\n```\nDone"],
  ],
  ["a cut-off block", "```\nfirst line\nsecond line", 20, ["```\nfirst line\n```", "```\nsecond line\n```"]],
  ["a longer fence", "````md\n```\none two\n```\n````", 24, ["````md\n```\none two\n````", "````md\n```\n````"]],
  ["talk of fences", "Type ``` first\nand then the code", 20, ["Type ``` first", "and then the code"]],
])("splits well: %s", (_, text, limit, parts) => {
  expect(splitMessage(text, limit)).toEqual(parts);
});

test("refuses a limit that holds no character", () => {
  expect(() => splitMessage("text", 1)).toThrow("2 or more");
});

test("any text gives well-formed parts within the limit, and loses nothing", async () => {
  const units = fc.constantFrom("```", "````", "`", "\n", "\r\n", " ", "    ", "x", "y.", "😀", "\u0301", "```\n");
  await fc.assert(
    fc.property(joined(units, 150), fc.integer({ min: 2, max: 80 }), (text, limit) => {
      const parts = splitMessage(text, limit);
      for (const part of parts) {
        expect(part.length).toBeLessThanOrEqual(limit);
        expect(part.trim() !== "" && part.isWellFormed()).toBe(true);
      }
      // Reopened blocks repeat their language, which here is made of x, y and the full stop.
      const rest = (whole) => whole.replace(/[\s`xy.]/g, "");
      expect(rest(parts.join(""))).toBe(rest(text));
      expect(parts.join("").split(/[xy.]/).length).toBeGreaterThanOrEqual(text.split(/[xy.]/).length);
    }),
    { ...RUNS, numRuns: 3000 },
  );
});

test("code stays code in its language, and prose stays prose", async () => {
  const labelled = (text) =>
    text.split("```").flatMap((piece, index) => {
      const [, language, code] = index % 2 ? /^(\w*)\n([^]*)$/.exec(piece) : [piece, "prose", piece];
      return Array.from(squash(code), (character) => language + character);
    });
  await fc.assert(
    fc.property(joined(fc.oneof(prose, block), 5, "\n"), limits, (text, limit) => {
      const parts = splitMessage(text, limit);
      for (const part of parts) expect(part.split("```").length % 2).toBe(1);
      expect(parts.flatMap(labelled)).toEqual(labelled(text));
    }),
    RUNS,
  );
});

test("no grapheme is broken, nor a line that fits a message", async () => {
  const graphemes = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment).filter(squash);
  await fc.assert(
    fc.property(prose, limits, (text, limit) => {
      const parts = splitMessage(text, limit);
      expect(parts.flatMap(graphemes)).toEqual(graphemes(text));
      const kept = parts.flatMap((part) => part.split("\n")).map((line) => line.trim());
      const short = text.split("\n").filter((line) => line.trim() && line.length <= limit);
      expect(kept).toEqual(expect.arrayContaining(short.map((line) => line.trim())));
    }),
    RUNS,
  );
});

test.each(["x", " ", "\n", "`", "```\n", "a ", "\u0301", "🇩🇪", "# \n\n"])("a flood of %j ends", (unit) => {
  const text = `a${unit.repeat(1_000_000 / unit.length)}b`;
  const parts = splitMessage(text);
  expect(parts.length).toBeLessThan(1100);
  expect(parts.every((part) => part.length <= 2000)).toBe(true);
});
