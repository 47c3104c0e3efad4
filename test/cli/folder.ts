import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, vi } from "vitest";
import { envSchema } from "../../src/cli/settings.ts";

/** Gives each test an empty working directory, and an environment without Errand's settings. */
export function inEmptyFolder(): void {
  const home = process.cwd();
  let folder: string;
  beforeEach(() => {
    process.chdir((folder = mkdtempSync(join(tmpdir(), "errand-"))));
    for (const name of Object.keys(envSchema.shape)) vi.stubEnv(name, undefined);
  });
  afterEach(() => {
    process.chdir(home);
    rmSync(folder, { recursive: true });
    vi.unstubAllEnvs();
  });
}
