import { readFile } from "node:fs/promises";
import module from "node:module";
import { extname } from "node:path";
import { getMimeType } from "hono/utils/mime";

const PAGE = new URL("../web/page/", import.meta.url);
const IS_FROM_SOURCES = import.meta.url.endsWith(".ts");

/** One of the page's files, or `undefined` if it has none of that name. */
export async function asset(name: string): Promise<{ text: string; type: string } | undefined> {
  if (!/^[a-z-]+\.(html|css|svg|js|ts)$/.test(name)) return undefined;
  const isScript = [".js", ".ts"].includes(extname(name));
  try {
    const text = await (isScript ? script(name) : readFile(new URL(name, PAGE), "utf8"));
    return { text, type: getMimeType(isScript ? ".js" : name) ?? "text/plain" };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

async function script(name: string): Promise<string> {
  if (name === "marked.js") return readFile(new URL(import.meta.resolve("marked")), "utf8");
  if (!IS_FROM_SOURCES) return readFile(new URL(name, PAGE), "utf8");
  return module.stripTypeScriptTypes(await readFile(new URL(name.replace(/js$/, "ts"), PAGE), "utf8"));
}
