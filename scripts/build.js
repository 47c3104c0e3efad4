// Builds dist/: the bot's types and code, then the playground's page, which runs in a browser and has its own tsconfig.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { build } from "rolldown";

// The output of earlier builds stays, since a running bot may yet load it. It must not be packed.
if (process.argv.includes("--clean")) rmSync("dist", { recursive: true, force: true });

for (const project of [".", "src/web/page"]) {
  const { status } = spawnSync(`tsc --project ${project}`, { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// Node takes longer to find and link a small module than to run it. Dependencies stay outside, for npm to update.
const entries = ["src/index", "src/cli/bin", "src/tools/offload-jobs"];
await build({
  input: Object.fromEntries(entries.map((entry) => [entry, `${entry}.ts`])),
  platform: "node",
  external: (specifier, importer, isResolved) => !!importer && !isResolved && !specifier.startsWith("."),
  output: {
    dir: "dist",
    // As deep as the sources that find a file by `import.meta.url`, so that "../" means the same.
    chunkFileNames: "src/chunks/[name]-[hash].js",
    // Names stay, and each source's code is headed by its path, so that a stack trace can be followed.
    minify: false,
    minifyInternalExports: false,
    comments: false,
  },
});
cpSync("src/web/page", "dist/src/web/page", { recursive: true, filter: (file) => !/\.(ts|json)$/.test(file) });
chmodSync("dist/src/cli/bin.js", 0o755);
