// Gives a checkout a Node that is new enough, so that `npm ci && npm test` works on an older machine.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";

const [major, minor] = process.versions.node.split(".").map(Number);
if (major > 22 || (major === 22 && minor >= 19)) process.exit(0);

const prefix = resolve(".node");
const node = resolve(prefix, "bin/node");

if (!existsSync(node)) {
  console.log(`Node ${process.versions.node} is too old for Errand. Installing Node 24 into .node/`);
  const install = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "nodejs=24"];
  if (spawnSync("micromamba", install, { stdio: "inherit" }).status !== 0) {
    console.error("Errand needs Node 22.19 or later. Install Node 24 from https://nodejs.org and try again.");
    process.exit(1);
  }
}

// npm puts node_modules/.bin first on the PATH of every script.
mkdirSync("node_modules/.bin", { recursive: true });
rmSync("node_modules/.bin/node", { force: true });
symlinkSync(node, "node_modules/.bin/node");
