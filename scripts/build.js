// Builds dist/: the bot, then the playground's page, which runs in a browser and so has a tsconfig of its own.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";

// tsc leaves the output of deleted sources behind, which must not be packed.
if (process.argv.includes("--clean")) rmSync("dist", { recursive: true, force: true });

for (const project of [".", "src/web/page"]) {
  const { status } = spawnSync(`tsc --project ${project}`, { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}
cpSync("src/web/page", "dist/src/web/page", { recursive: true, filter: (file) => !/\.(ts|json)$/.test(file) });
chmodSync("dist/src/cli/bin.js", 0o755);
