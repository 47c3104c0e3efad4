import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** The `chromium` on PATH, headless, with its own traffic turned off. */
export function launchChromium(): Promise<Browser> {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("These tests need `chromium` on PATH.");
  return chromium.launch({ executablePath, args: [...QUIET, "--disable-sync", "--no-first-run"] });
}
