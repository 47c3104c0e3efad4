import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { readMcpConfig } from "../../../src/tools/mcp/index.ts";

const folder = mkdtempSync(join(tmpdir(), "errand-mcp-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content, env = {}) {
  writeFileSync(join(folder, "mcp.json"), content);
  return readMcpConfig(join(folder, "mcp.json"), env);
}
const file = (mcpServers) => JSON.stringify({ mcpServers });

it("takes an absent or empty file for no servers", async () => {
  for (const config of [await readMcpConfig(join(folder, "none.json"), {}), await read(""), await read("{}")])
    expect(config).toEqual({ servers: [], secrets: [] });
});

it.each(["utf8", "utf16le"] as const)("reads a pasted file saved as %s", async (encoding) => {
  const text = `\ufeff{ // Servers\r\n "mcpServers": {\r\n
    "local": { "command": "npx", "args": ["-y", "\${env:NAME}", 8,], "env": { "MODE": "\${MODE:-fast}", "DEBUG": true }, },
    /* hosted */ "hosted": { "serverUrl": "https://example.com/mcp", "headers": { "X-Id": "\${NAME}" }, "tools": ["*"] },
    "off": { "command": "\${UNSET}", "disabled": true }, } }`;
  expect((await read(Buffer.from(text, encoding), { NAME: 'a"$&' })).servers).toEqual([
    { name: "local", type: "stdio", command: "npx", args: ["-y", 'a"$&', "8"], env: { MODE: "fast", DEBUG: "true" } },
    { name: "hosted", type: "http", url: "https://example.com/mcp", headers: { "X-Id": 'a"$&' } },
  ]);
});

it("finds the secrets, and leaves folders and addresses alone", async () => {
  const { secrets } = await read(
    file({
      a: {
        command: "run",
        args: ["${HOME}", "--api-key", "one", "--token=two", "postgres://me:three@db/app", "${ANYTHING}"],
        env: { SMTP_PASS: "five", SENDER: "bot@example.com" },
      },
      b: {
        url: "https://example.com/s/a1b2c3d4e5f6a7b8c9d0e1f2a3/mcp?apiKey=six",
        headers: { Authorization: "Bearer seven" },
      },
    }),
    { HOME: "/home/errand", ANYTHING: "four" },
  );
  expect(new Set(secrets)).toEqual(
    new Set(["one", "two", "three", "four", "five", "six", "seven", "Bearer seven", "a1b2c3d4e5f6a7b8c9d0e1f2a3"]),
  );
});

it.each([
  ['{\n"mcpServers": {}\n"x": 1 }', "line 3 is not valid JSON: comma expected"],
  ["```json\n{}\n```", "Remove the ``` lines"],
  ["{ “mcpServers”: {} }", "straight double quotes"],
  ['{ "mcpServers": { "a": { "command": "C:\\mcp" } } }', "backslash twice"],
  ['{ "mcpServers": {},\n"mcpServers": {} }', 'line 2 repeats "mcpServers"'],
  ['{ "a": { "command": "x" } }', 'inside { "mcpServers"'],
  [file({ a: {} }), '"a" needs either'],
  [file({ a: { command: "x", args: "-y" } }), "mcpServers.a.args"],
  [file({ a: { url: "example.com" } }), "must start with http"],
  [file({ a: { command: "x", env: { KEY: "${MISSING}" } } }), '"a" uses ${MISSING}, which is not set'],
])("explains %s", async (content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});
