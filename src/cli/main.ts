import { findPackageJSON } from "node:module";
import { readFileSync } from "node:fs";
import { messageOf } from "../agent/text.ts";

/** A subcommand's module. `main` resolves to the exit status. */
interface Subcommand {
  main(args: string[]): Promise<number>;
}

const SUBCOMMANDS: Record<string, { usage: string; about: string; load: () => Promise<Subcommand> }> = {
  start: { usage: "start", about: "Run the bot and the playground", load: () => import("./start.ts") },
  ask: {
    usage: 'ask [--agent NAME] [--continue] "…"',
    about: "Put one question to the agent, here",
    load: () => import("./ask.ts"),
  },
  "copy-store": {
    usage: "copy-store URL",
    about: "Copy the store to another, empty one",
    load: () => import("./copy-store.ts"),
  },
};

function help(): string {
  const rows = [
    ...Object.values(SUBCOMMANDS),
    { usage: "--help", about: "Show this" },
    { usage: "--version", about: "Show the version" },
  ];
  const lines = rows.map(({ usage, about }) => `  errand ${usage.padEnd(38)}${about}`);
  return ["Errand, a Discord agent. Settings come from the environment and ./.env.", "", ...lines].join("\n");
}

function version(): string {
  const manifest = readFileSync(findPackageJSON(import.meta.url) ?? "package.json", "utf8");
  return (JSON.parse(manifest) as { version: string }).version;
}

export async function main([name = "--help", ...args]: string[]): Promise<number> {
  const status = await dispatch(name, args).catch((error: unknown) => {
    console.error(`errand: ${messageOf(error)}`);
    return 1;
  });
  // Writes to a pipe may still be on their way when the process is ended.
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  return status;
}

async function dispatch(name: string, args: string[]): Promise<number> {
  if (name === "help" || [name, ...args].some((arg) => arg === "--help" || arg === "-h")) console.log(help());
  else if (name === "--version" || name === "-v") console.log(version());
  else if (Object.hasOwn(SUBCOMMANDS, name)) return (await SUBCOMMANDS[name]!.load()).main(args);
  else {
    console.error(`errand: there is no command "${name}".\n\n${help()}`);
    return 2;
  }
  return 0;
}
