import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { registerHooks } from "node:module";
import { extname, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { z } from "zod";
import { Agent } from "../agent/agent.ts";
import { messageOf } from "../agent/text.ts";
import type { Tool } from "../agent/tool.ts";
import type { Config } from "../config.ts";
import { rulesSchema } from "../conversation/options.ts";
import { SettingsError } from "../env.ts";

const FILES = ["ts", "js", "mjs"].map((ending) => `errand.config.${ending}`);
/** To pass over one of these in silence would drop its `toolRoles`. */
const NOT_READ = ["mts", "cts", "cjs", "json", "ts.txt"].map((ending) => `errand.config.${ending}`);

const AGENTS = "must be a list of agents made with new Agent(), or a function that returns one";
const MENDS: [RegExp, string][] = [
  [/^Cannot find module/, "Write an import with the file's own ending, such as ./tools.ts."],
  [/^Cannot find package/, "Install it in this folder with npm."],
  [/not supported in strip-only mode/, "Node runs the file without compiling it, so write that in plain JavaScript."],
  [/^Cannot use import statement/, "Give that file the ending .mjs or .ts."],
  [/^(module|require|exports) is not defined/, "Use import and export default."],
];

const isTool = (value: unknown): boolean => typeof (value as Partial<Tool> | null)?.parse === "function";
const areAgents = (value: unknown): boolean => Array.isArray(value) && value.every((one) => one instanceof Agent);

export const configSchema = z.strictObject({
  ...rulesSchema.shape,
  tools: z.array(z.custom<Tool>(isTool, "must be made with tool()")).default([]),
  agents: z
    .custom<NonNullable<Config["agents"]>>((value) => typeof value === "function" || areAgents(value), AGENTS)
    .default([]),
  defaultAgent: z.string().default("assistant"),
});

export type LoadedConfig = z.output<typeof configSchema>;

/** The URLs of the configuration file and of the files that it imports by path. */
const ownersFiles = new Set<string>();

/** Loads the working directory's `errand.config`. With none, gives the defaults. */
export async function loadConfig(): Promise<LoadedConfig> {
  const [file, other] = FILES.filter((name) => existsSync(name));
  if (other) throw new SettingsError(`There are both ${file} and ${other}. Keep one of them.`);
  if (!file) {
    const unread = NOT_READ.find((name) => existsSync(name));
    if (unread) throw new SettingsError(`${unread} is not read. Name it ${FILES[0]}, with "export default { … }".`);
    return configSchema.parse({});
  }

  const exported = await importConfig(file).catch((error: unknown) => {
    throw explain(file, error);
  });
  if (exported === undefined) throw new SettingsError(`${file} must have "export default defineConfig({ … })".`);
  const parsed = configSchema.safeParse(exported);
  if (!parsed.success)
    throw new SettingsError(parsed.error.issues.map((issue) => `${file}: ${describe(issue)}`).join("\n"));

  const { agents } = parsed.data;
  if (typeof agents !== "function") return parsed.data;
  return {
    ...parsed.data,
    agents(...given) {
      try {
        const made = agents(...given);
        if (!areAgents(made)) throw new Error(`agents ${AGENTS}`);
        return made;
      } catch (error) {
        throw explain(file, error);
      }
    },
  };
}

/**
 * The file may stand in a folder with no packages at all, so "errand-bot" and "zod" mean the running copies.
 * It and its TypeScript helpers are ES modules whatever a package.json beside them says.
 * The hook stays, since a tool may import a helper only when it runs.
 */
async function importConfig(file: string): Promise<unknown> {
  const url = pathToFileURL(realpathSync(file)).href;
  const library = new URL(`../index${extname(import.meta.url)}`, import.meta.url).href;
  const provided = new Map([
    ["errand-bot", library],
    ["zod", import.meta.resolve("zod")],
  ]);
  registerHooks({
    resolve(specifier, context, next) {
      const isOwners = ownersFiles.has(context.parentURL ?? "");
      const resolved = next((isOwners && provided.get(specifier)) || specifier, context);
      if (specifier !== url && !(isOwners && specifier.startsWith("."))) return resolved;
      ownersFiles.add(resolved.url);
      if (resolved.url.endsWith(".ts")) return { ...resolved, format: "module-typescript" };
      return specifier === url ? { ...resolved, format: "module" } : resolved;
    },
  });
  return ((await import(url)) as { default?: unknown }).default;
}

/** Names the innermost of the owner's lines in the stack, since Node's own report would bury it. */
function explain(file: string, error: unknown): SettingsError {
  const frames = [...((error instanceof Error && error.stack) || "").matchAll(/(?<url>file:\/\/\S+?):(?<line>\d+)/g)];
  const { url, line } = frames.find(([, url = ""]) => ownersFiles.has(url))?.groups ?? findSyntaxError(error) ?? {};
  const place = url ? `${relative(".", fileURLToPath(url))}, line ${line}` : file;
  const cause = messageOf(error).split("\n")[0] ?? "";
  const mend = MENDS.find(([pattern]) => pattern.test(cause))?.[1];
  return new SettingsError([`${place}: ${cause}`, mend].filter(Boolean).join("\n"));
}

/** For JavaScript, Node tells the line of a syntax error only as a process dies of it. */
function findSyntaxError(error: unknown): { url: string; line: string } | undefined {
  if (!(error instanceof SyntaxError)) return undefined;
  for (const url of [...ownersFiles].filter((url) => /\.m?js$/.test(url))) {
    const input = readFileSync(new URL(url));
    const { stderr } = spawnSync(process.execPath, ["--input-type=module", "--check"], { input, encoding: "utf8" });
    const line = /^\[stdin]:(\d+)/m.exec(stderr)?.[1];
    if (line) return { url, line };
  }
  return undefined;
}

function describe(issue: z.core.$ZodIssue): string {
  const path = z.core.toDotPath(issue.path);
  if (issue.code === "unrecognized_keys" && !path)
    return `"${issue.keys[0]}" is not an option. The options are ${Object.keys(configSchema.shape).join(", ")}.`;
  if (issue.code === "invalid_type" && issue.expected === "string" && issue.path[0] === "toolRoles")
    return `${path} must be a role's id in quotes, since a number that long loses digits.`;
  const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  return `${path || "the default export"}${message.startsWith("must") ? "" : ":"} ${message}`;
}
