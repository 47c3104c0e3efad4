import { readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { messageOf } from "../agent/text.ts";

interface Subcommand {
  usage: string;
  about: string;
  options?: Record<string, string>;
  /** `main` resolves to the exit status. */
  load: () => Promise<{ main(args: string[]): Promise<number> }>;
}

const WRONG_USAGE = 2;
const BROKEN_PIPE = 141;

const SUBCOMMANDS: Record<string, Subcommand> = {
  start: { usage: "start", about: "Run the bot and the playground", load: async () => ({ main: start }) },
  setup: {
    usage: "setup",
    about: "Connect Discord and a model, and write .env",
    load: () => import("./setup/index.ts"),
  },
  doctor: {
    usage: "doctor",
    about: "Check the set-up, and say how to mend it",
    options: { "--model [NAME]": "Score a model's use of tools instead" },
    load: () => import("./doctor/index.ts"),
  },
  ask: {
    usage: 'ask "QUESTION"',
    about: "Put one question to the agent, here",
    options: { "--agent NAME": "Ask this agent", "-c, --continue": "Follow up on the last question" },
    load: () => import("./ask.ts"),
  },
  "copy-store": {
    usage: "copy-store URL",
    about: "Copy the store to another, empty one",
    load: () => import("./copy-store.ts"),
  },
};

export async function main([name = "--help", ...args]: string[]): Promise<number> {
  // A reader such as `head` has had enough.
  process.stdout.on("error", ({ code }: NodeJS.ErrnoException) => process.exit(code === "EPIPE" ? BROKEN_PIPE : 1));
  const status = await dispatch(name, args).catch((error: unknown) => {
    console.error(`errand: ${messageOf(error)}`);
    if (!String((error as NodeJS.ErrnoException | undefined)?.code).startsWith("ERR_PARSE_ARGS")) return 1;
    console.error(`\n${help()}`);
    return WRONG_USAGE;
  });
  // Writes to a pipe may still be on their way when the process is ended.
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  return status;
}

async function dispatch(name: string, args: string[]): Promise<number> {
  const flags = [name, ...(args.includes("--") ? args.slice(0, args.indexOf("--")) : args)];
  if (name === "help" || flags.includes("--help") || flags.includes("-h")) console.log(help());
  else if (name === "--version" || name === "-v") console.log(version());
  else if (Object.hasOwn(SUBCOMMANDS, name)) return (await SUBCOMMANDS[name]!.load()).main(args);
  else {
    console.error(`errand: there is no command "${name}".\n\n${help()}`);
    return WRONG_USAGE;
  }
  return 0;
}

async function start(args: string[]): Promise<number> {
  if (args.length === 0 && process.stdin.isTTY && process.stdout.isTTY) {
    const { readVariables } = await import("./settings.ts");
    const { DISCORD_TOKEN, OPENAI_API_KEY, OPENAI_BASE_URL } = readVariables().values;
    const isConfigured = DISCORD_TOKEN ?? OPENAI_API_KEY ?? OPENAI_BASE_URL;
    const status = isConfigured ? 0 : await (await import("./setup/index.ts")).offer();
    if (status !== 0) return status;
  }
  return (await import("./start.ts")).main(args);
}

function help(): string {
  const row = (left: string, about: string): string => `  ${left.padEnd(26)}${about}`;
  return [
    "Errand, a Discord agent. Settings come from the environment and ./.env.",
    "",
    ...Object.values(SUBCOMMANDS).flatMap(({ usage, about, options = {} }) => [
      row(`errand ${usage}`, about),
      ...Object.entries(options).map(([option, meaning]) => row(`    ${option}`, meaning)),
    ]),
    row("errand --help", "Show this"),
    row("errand --version", "Show the version"),
  ].join("\n");
}

function version(): string {
  const manifest = readFileSync(findPackageJSON(import.meta.url) ?? "package.json", "utf8");
  return (JSON.parse(manifest) as { version: string }).version;
}
