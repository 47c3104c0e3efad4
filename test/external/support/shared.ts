import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A path in the `shared` folder beside the checkout, which holds the outside specs and recordings. */
export function sharedPath(...parts: string[]): string {
  const path = join(import.meta.dirname, "../../../../shared", ...parts);
  if (!existsSync(path)) throw new Error(`${path} is missing: the external tests need it.`);
  return path;
}

export function readShared(...parts: string[]): string {
  return readFileSync(sharedPath(...parts), "utf8");
}

/** A recording as its server sent it. It fits the `raw` field of a model stand-in's reply. */
export function recording(name: string, status = 200): { body: string; status: number; contentType: string } {
  const text = readShared("recorded", name);
  if (name.endsWith(".json")) return { body: text, status, contentType: "application/json" };
  const events = (): string => [...text.trim().split("\n"), "[DONE]"].map((line) => `data: ${line}\n\n`).join("");
  return { body: name.endsWith(".jsonl") ? events() : text, status, contentType: "text/event-stream" };
}
