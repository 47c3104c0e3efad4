import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { Node, ParseError } from "jsonc-parser";
import { z } from "zod";
import { secretsIn } from "./secrets.ts";

export type McpServerConfig = {
  name: string;
  /** The server's own names for the tools to offer. All of them when absent. */
  tools?: string[];
} & (
  | { type: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd?: string }
  | { type: "http" | "sse"; url: string; headers: Record<string, string> }
);

export interface McpConfig {
  servers: McpServerConfig[];
  /** Values that no log, trace, prompt or reply may show. */
  secrets: string[];
}

type Environment = Record<string, string | undefined>;

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
const entrySchema = z.object({
  type: z.string().optional(),
  command: z.string().trim().optional(),
  args: z.array(scalar).default([]),
  env: z.record(z.string(), scalar).default({}),
  cwd: z.string().optional(),
  url: z.string().optional(),
  // Other clients' names for "url".
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: z.record(z.string(), scalar).default({}),
  tools: z.array(z.string()).optional(),
  disabled: z.boolean().optional(),
  enabled: z.boolean().optional(),
});
const serversSchema = z.record(z.string(), entrySchema).optional();
const fileSchema = z.looseObject({ mcpServers: serversSchema, servers: serversSchema });

/** Reads mcp.json. No file means no servers. An error names the place and the cause, and never quotes a value. */
export async function readMcpConfig(path: string, env: Environment): Promise<McpConfig> {
  try {
    return toConfig(await parseJson(await readFile(path)), env);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return { servers: [], secrets: [] };
    throw new Error(`${basename(path)}: ${(error as Error).message}`, { cause: error });
  }
}

async function parseJson(bytes: Uint8Array): Promise<unknown> {
  const [jsonc, { decode }] = await Promise.all([import("jsonc-parser"), import("../documents/text.ts")]);
  const text = decode(bytes);
  const errors: ParseError[] = [];
  const tree = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const line = (offset: number): string => `line ${text.slice(0, offset).split("\n").length}`;

  const [fault] = errors;
  if (fault) {
    const found = text.slice(fault.offset, fault.offset + fault.length);
    const code = jsonc.printParseErrorCode(fault.error);
    const words = code.replace(/\B[A-Z]/g, " $&").toLowerCase();
    const quotes = /^['“”‘’]/.test(found) ? ' Use straight double quotes (").' : "";
    const fence = found.startsWith("`") ? " Remove the ``` lines." : "";
    const slashes = /Escape|Unicode/.test(code) ? " Write each backslash twice." : "";
    throw new Error(`${line(fault.offset)} is not valid JSON: ${words}.${quotes}${slashes}${fence}`);
  }
  const repeat = tree && repeatedKey(tree);
  if (repeat) throw new Error(`${line(repeat.offset)} repeats "${repeat.value}". Merge the two, or rename one.`);
  return tree ? jsonc.getNodeValue(tree) : {};
}

/** Pasting a second snippet under the first would otherwise drop the first without a word. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of children) {
    const key = type === "object" ? child.children?.[0] : undefined;
    const repeat = key && seen.has(key.value) ? key : repeatedKey(child);
    if (repeat) return repeat;
    seen.add(key?.value);
  }
  return undefined;
}

function toConfig(json: unknown, env: Environment): McpConfig {
  const parsed = fileSchema.safeParse(json);
  if (!parsed.success)
    throw new Error(
      parsed.error.issues.map(({ path, message }) => `${path.join(".") || "the file"}: ${message}`).join("; "),
    );
  const { mcpServers, servers: vsCodeServers, $schema: _schema, ...others } = parsed.data;
  if (!mcpServers && !vsCodeServers && Object.keys(others).length > 0)
    throw new Error('put the servers inside { "mcpServers": { … } }.');

  const variables: Record<string, string> = {};
  const servers = Object.entries({ ...vsCodeServers, ...mcpServers })
    .filter(([, entry]) => !entry.disabled && entry.enabled !== false)
    .map(([name, entry]) =>
      toServer(name, entry, (text) =>
        text.replace(/\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}/g, (_, variable: string, fallback?: string) => {
          const value = env[variable];
          if (value) return (variables[variable] = value);
          if (fallback !== undefined) return fallback;
          throw new Error(`"${name}" uses \${${variable}}, which is not set. Set it in .env.`);
        }),
      ),
    );
  return { servers, secrets: secretsIn(servers, variables) };
}

function toServer(name: string, entry: z.infer<typeof entrySchema>, expand: (text: string) => string): McpServerConfig {
  const expandAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expand(value)]));
  const { command, args, env, cwd, headers } = entry;
  const address = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  const tools = entry.tools?.includes("*") ? undefined : entry.tools;

  if (command && !address)
    return {
      name,
      tools,
      type: "stdio",
      command: expand(command),
      args: args.map(expand),
      env: expandAll(env),
      cwd: cwd && expand(cwd),
    };
  if (command || !address) throw new Error(`"${name}" needs either a "command" or a "url".`);
  const url = URL.parse(expand(address));
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error(`the "url" of "${name}" must start with http:// or https://.`);
  if (url.username || url.password) throw new Error(`the "url" of "${name}" holds a password. Send it in "headers".`);
  const isSse = entry.type ? entry.type === "sse" : url.pathname.endsWith("/sse");
  return { name, tools, type: isSse ? "sse" : "http", url: url.href, headers: expandAll(headers) };
}
