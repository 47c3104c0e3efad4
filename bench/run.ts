import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { FAMILIES, type Family } from "./rig/contenders.ts";
import { type Options, paragraph, show } from "./rig/report.ts";

const SCENARIOS = ["load", "thread", "llama", "start", "crowd", "stall", "scale", "interfaces"];

const USAGE = `npm run bench -- [scenario…] [options]

Scenarios: ${SCENARIOS.join(", ")}. With none, all of them; llama only with --llama-model.

  --quick             Short runs and one round
  --rounds N          Rounds to take the median of (3)
  --only NAME         ${Object.keys(FAMILIES).join(", ")}; may be repeated
  --profile           Profile Errand under load, after any scenarios that are named
  --llama-model FILE  A GGUF model for llama-server, which must be on PATH`;

function quit(problem: string): never {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments(): { names: string[]; options: Options } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      quick: { type: "boolean", default: false },
      rounds: { type: "string" },
      only: { type: "string", multiple: true, default: Object.keys(FAMILIES) },
      profile: { type: "boolean" },
      "llama-model": { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  const { quick, only, profile, help, "llama-model": model } = values;
  if (help) {
    console.log(USAGE);
    process.exit(0);
  }
  const rounds = Number(values.rounds ?? (quick ? 1 : 3));
  if (!Number.isInteger(rounds) || rounds < 1) quit("--rounds takes a whole number of 1 or more.");
  for (const name of positionals) if (!SCENARIOS.includes(name)) quit(`There is no scenario "${name}".`);
  for (const name of only) if (!Object.hasOwn(FAMILIES, name)) quit(`There is no bot "${name}".`);
  // npm runs scripts in the package's folder, wherever it was called.
  const llamaModel = model && resolve(process.env.INIT_CWD ?? ".", model);
  if (llamaModel ? !existsSync(llamaModel) : positionals.includes("llama")) quit("--llama-model must name a file.");

  const usual = profile ? [] : SCENARIOS.filter((name) => name !== "llama" || llamaModel);
  const names = [...(positionals.length > 0 ? positionals : usual), ...(profile ? ["profile"] : [])];
  return { names, options: { quick, rounds, only: only as Family[], llamaModel } };
}

function installPeers(): void {
  const changedAt = (path: string): number =>
    statSync(join(import.meta.dirname, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  execSync("npm ci --ignore-scripts --prefix .", { cwd: import.meta.dirname, stdio: ["ignore", 2, 2] });
}

let asked: ReturnType<typeof readArguments>;
try {
  asked = readArguments();
} catch (error) {
  quit((error as Error).message);
}
const { names, options } = asked;
if (options.only.some((family) => family !== "errand")) installPeers();

paragraph(
  `Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ` +
    `load average ${show(loadavg()[0]!, 1)} at the start.${options.quick ? " A quick run: do not quote it." : ""}`,
);
for (const name of names) {
  paragraph(`## ${name}`);
  try {
    const scenario = (await import(`./scenarios/${name}.ts`)) as { run(options: Options): Promise<void> };
    await scenario.run(options);
  } catch (error) {
    paragraph("**Failed.**");
    console.error((error as Error).message);
    process.exitCode = 1;
  }
}
// A scenario that failed leaves waits behind.
process.stdout.write("", () => process.exit());
