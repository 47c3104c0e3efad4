import { gunzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { filesOf } from "../../commands/shared/json-file.ts";
import { literal } from "../../commands/shared/text.ts";
import { shown } from "./support.ts";

test.each([
  ["[a](https://example.com)", "\\[a\\](https\\://example.com)"],
  ["# a\n- b\n> c\n1. d", "\\# a\n\\- b\n\\> c\n1\\. d"],
  ["-4 to 2.5°C, 2027-01-02", "\\-4 to 2.5°C, 2027-01-02"],
  ["<t:0> ||a|| `b`", "\\<t:0> \\|\\|a\\|\\| \\`b\\`"],
])("%j is escaped", (text, expected) => expect(literal(text)).toBe(expected));

test("escaped text reads as it was typed, spaces apart, and has no markup left", async () => {
  const typed = fc.string({ unit: fc.constantFrom(..."a1 \n\\*_~`|<>[]#@:/-.".split("")) });
  const property = fc.property(typed, (text) => {
    expect(shown({ text: literal(text) })).toBe(text.replaceAll(/^ +| +$| (?= )/gm, ""));
    expect(literal(text).replaceAll(/\\./g, "!")).not.toMatch(/[\\*~`|<[\]]|:\/\/|^[#>-]|\b_|_\b/m);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

const json = Buffer.from(JSON.stringify(Array.from({ length: 2000 }, (_, index) => ({ index }))));

test("a file that fits is sent as it is", async () => {
  expect(await filesOf("a.json", json, json.length)).toEqual([{ name: "a.json", attachment: json }]);
});

test.each([
  [json.length - 1, ["a.json.gz"]],
  [3000, ["a.json.gz.001", "a.json.gz.002"]],
])("a file over %i bytes is compressed, and split if need be", async (limit, names) => {
  const files = await filesOf("a.json", json, limit);
  expect(files.map(({ name }) => name)).toEqual(names);
  expect(files.every(({ attachment }) => attachment.length <= limit)).toBe(true);
  expect(gunzipSync(Buffer.concat(files.map(({ attachment }) => attachment)))).toEqual(json);
});
