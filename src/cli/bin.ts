#!/usr/bin/env node
// Imports nothing before this check: on an older Node, the store's driver crashes the process without a word.
const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);

if (major < 22 || (major === 22 && minor < 19)) {
  console.error(
    `Errand needs Node 22.19 or later, and this is ${process.versions.node}. Get it from https://nodejs.org`,
  );
  process.exit(1);
}

// Beside the code, where only those who could change the code can write. If that is read-only, there is no cache.
const { enableCompileCache } = await import("node:module");
enableCompileCache(`${import.meta.dirname}/../../.compile-cache`);

const { main } = await import("./main.ts");
process.exit(await main(process.argv.slice(2)));
