import { existsSync } from "node:fs";
import { registerHooks } from "node:module";
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { Agent } from "../agent/agent.ts";
import { messageOf } from "../agent/text.ts";
import type { Tool } from "../agent/tool.ts";
import type { Config } from "../config.ts";
import { rulesSchema } from "../conversation/options.ts";
import { SettingsError } from "../env.ts";

const FILES = ["errand.config.ts", "errand.config.js", "errand.config.mjs"];

const isTool = (value: unknown): boolean => typeof (value as Partial<Tool> | null)?.parse === "function";

const configSchema = z.strictObject({
  ...rulesSchema.shape,
  tools: z.array(z.custom<Tool>(isTool, "must be made with tool()")).default([]),
  agents: z
    .custom<NonNullable<Config["agents"]>>(
      (value) => typeof value === "function" || (Array.isArray(value) && value.every((one) => one instanceof Agent)),
      "must be a list of agents made with new Agent(), or a function that returns one",
    )
    .default([]),
  defaultAgent: z.string().default("assistant"),
});

export type LoadedConfig = z.output<typeof configSchema>;

/** Loads the working directory's `errand.config`. With none, gives the defaults. */
export async function loadConfig(): Promise<LoadedConfig> {
  const [file, other] = FILES.filter((name) => existsSync(name));
  if (!file) return configSchema.parse({});
  if (other) throw new SettingsError(`There are both ${file} and ${other}. Keep one of them.`);

  const exported = await importConfig(pathToFileURL(file).href).catch((error: unknown) => {
    throw new SettingsError(`${file} could not be loaded: ${messageOf(error)}`);
  });
  if (exported === undefined) throw new SettingsError(`${file} must have "export default defineConfig({ … })".`);
  const parsed = configSchema.safeParse(exported);
  if (!parsed.success) throw new SettingsError(`${file} is not right:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

/**
 * The file may stand in a folder with no packages at all, so "errand-bot" and "zod" mean the running copies.
 * It is an ES module whatever a package.json beside it says.
 */
async function importConfig(url: string): Promise<unknown> {
  const library = new URL(`../index${extname(import.meta.url)}`, import.meta.url).href;
  const provided: Record<string, string> = { "errand-bot": library, zod: import.meta.resolve("zod") };
  const hooks = registerHooks({
    resolve(specifier, context, next) {
      const isOwners = !context.parentURL?.includes("/node_modules/");
      const resolved = next(isOwners && Object.hasOwn(provided, specifier) ? provided[specifier]! : specifier, context);
      return specifier === url && url.endsWith(".ts") ? { ...resolved, format: "module-typescript" } : resolved;
    },
  });
  try {
    return ((await import(url)) as { default?: unknown }).default;
  } finally {
    hooks.deregister();
  }
}
