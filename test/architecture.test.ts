import { globSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parseSync, Visitor } from "oxc-parser";
import { describe, expect, test } from "vitest";

const AGENT = "src/agent/";
/** The types and the error of a table, without the backends. */
const TABLES = "src/store/table.ts";
/** src/env.ts and its parts in src/env/. */
const ENV = "src/env";
const HTTP = "src/http.ts";
const ALL = ["src/", "commands/"];

/** What each part may import, besides itself. */
const MAY_IMPORT = {
  "src/agent/": [],
  "src/store/": [],
  [ENV]: [],
  [HTTP]: [],
  "src/agents/": [AGENT],
  "src/model/": [AGENT, HTTP],
  "src/tools/": [AGENT],
  "src/telemetry/": [AGENT],
  "src/conversation/": [AGENT, "src/store/"],
  "src/discord/": [AGENT, HTTP, TABLES, "src/conversation/"],
  "src/web/": [AGENT, TABLES, "src/conversation/"],
  "commands/": [AGENT, TABLES, "src/conversation/", "src/discord/", "src/tools/"],
  "src/config.ts": [AGENT, "src/agents/"],
  "src/library/": [AGENT, ENV, "src/model/", "src/tools/", "src/telemetry/"],
  "src/index.ts": [AGENT, ENV, "src/config.ts", "src/library/"],
  "src/cli/": ALL,
};

/** Packages that would undo a boundary if they were used anywhere else. */
const CONFINED: [RegExp, string[]][] = [
  [/^(discord|@discordjs\/)/, ["src/discord/", "commands/", "src/cli/"]],
  [/^openai\b/, ["src/model/"]],
  [/^(keyv$|@keyv\/|pg$|node:sqlite$)/, ["src/store/"]],
  [/^(hono\b|@hono\/)/, ["src/web/"]],
  [/^@modelcontextprotocol\//, ["src/tools/"]],
  [/^@opentelemetry\//, ["src/telemetry/"]],
];

/** Static, dynamic and type-only imports, and re-exports. */
function specifiersIn(file, source) {
  const found = [];
  const note = (node) => void found.push(node.source?.value);
  new Visitor({
    ImportDeclaration: note,
    ImportExpression: note,
    TSImportType: note,
    ExportNamedDeclaration: note,
    ExportAllDeclaration: note,
  }).visit(parseSync(file, source).program);
  return found.filter((specifier) => typeof specifier === "string");
}

function isAllowed(part, file, specifier) {
  if (specifier.startsWith(".")) {
    const target = posix.join(posix.dirname(file), specifier);
    return [part, ...MAY_IMPORT[part]].some((allowed) => target.startsWith(allowed));
  }
  if (part === AGENT) return /^(zod$|node:(?!https?$|net$|sqlite$))/.test(specifier);
  return CONFINED.every(([pattern, parts]) => !pattern.test(specifier) || parts.includes(part));
}

function faultsIn(file, source) {
  const part = Object.keys(MAY_IMPORT).find((each) => file.startsWith(each));
  if (!part) return [`${file} is in no part of the table`];
  const forbidden = specifiersIn(file, source).filter((specifier) => !isAllowed(part, file, specifier));
  return forbidden.map((specifier) => `${file} may not import ${specifier}`);
}

test("imports follow the table", () => {
  const root = join(import.meta.dirname, "..");
  const files = globSync("{src,commands}/**/*.ts", { cwd: root }).map((file) => file.replaceAll("\\", "/"));
  expect(files).toContain("src/agent/loop.ts");
  expect(files.flatMap((file) => faultsIn(file, readFileSync(join(root, file), "utf8")))).toEqual([]);
});

describe("the check refuses", () => {
  test.each([
    ["src/agent/a.ts", 'import { b } from "../agents/index.ts";'],
    ["src/agent/a.ts", 'import { Hono } from "hono";'],
    ["src/tools/a/b.ts", 'import type { B } from "../../store/table.ts";'],
    ["src/web/a.ts", 'export { b } from "../store/open.ts";'],
    ["src/store/a.ts", 'export * from "../agent/text.ts";'],
    ["src/library/a.ts", 'const load = () => import("../discord/index.ts");'],
    ["src/model/a.ts", 'type B = typeof import("../tools/time.ts");'],
    ["src/conversation/a.ts", 'import "discord.js";'],
    ["src/cli/a.ts", 'import "../../test/support/bot.ts";'],
    ["src/new-part/a.ts", ""],
  ])("%s with %s", (file, source) => {
    expect(faultsIn(file, source)).toHaveLength(1);
  });
});
