// Builds dist/: the bot's types and code, then the playground's page, which runs in a browser and has its own tsconfig.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";

// The output of earlier builds stays, since a running bot may yet load it. It must not be packed.
if (process.argv.includes("--clean")) rmSync("dist", { recursive: true, force: true });

for (const project of [".", "src/web/page"]) {
  const { status } = spawnSync(`tsc --project ${project}`, { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// Node takes longer to find and link a small module than to run it, and discord.js is some 500 of them. All else stays
// outside for npm to update, the packages that speak HTTP and WebSocket for discord.js too.
const OUTSIDE_DISCORD = /^(undici|ws|zlib-sync)$/;
const isExternal = (specifier, importer, isResolved) => {
  if (!importer || isResolved || specifier.startsWith(".")) return false;
  return packageOf(importer) ? OUTSIDE_DISCORD.test(specifier) : specifier !== "discord.js";
};
const packageOf = (file) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];

const entries = ["src/index", "src/cli/bin", "src/tools/offload-jobs"];
const { output } = await build({
  input: Object.fromEntries(entries.map((entry) => [entry, `${entry}.ts`])),
  platform: "node",
  external: isExternal,
  // discord.js has one, for a sharding manager that Errand does not use.
  checks: { eval: false },
  output: {
    dir: "dist",
    // As deep as the sources that find a file by `import.meta.url`, so that "../" means the same.
    chunkFileNames: "src/chunks/[name]-[hash].js",
    // Names stay, and each source's code is headed by its path, so that a stack trace can be followed.
    minify: false,
    minifyInternalExports: false,
    comments: false,
    codeSplitting: { groups: [{ name: "discord.js", test: (file) => !!packageOf(file) }] },
  },
});

const bundled = new Set(output.flatMap(({ moduleIds }) => moduleIds.flatMap((file) => packageOf(file) ?? [])));
const licences = [...bundled].map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`# ${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))];
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licences.flat().join("\n\n"));

cpSync("src/web/page", "dist/src/web/page", { recursive: true, filter: (file) => !/\.(ts|json)$/.test(file) });
chmodSync("dist/src/cli/bin.js", 0o755);
