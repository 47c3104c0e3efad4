import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";

const INSTALL_MS = 600_000;
const ROOT = join(import.meta.dirname, "../..");
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
/** Without the checkout's own tools, which someone who installs the package does not have. */
const PATH = process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));

const scratch = mkdtempSync(join(tmpdir(), "errand-package-"));
const source = join(scratch, "source");
const gitUrl = `git+${pathToFileURL(source)}`;

/** `npm run` tells its children which project they are in. */
const isOfThisRun = (name) => /^npm_(package_|lifecycle_|config_(local_prefix|allow_scripts))/.test(name);

async function run(cwd, command, args, { node = process.execPath, env = {} } = {}) {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOfThisRun(name)));
  const options = { cwd, env: { ...inherited, PATH: [dirname(node), ...PATH].join(delimiter), ...env } };
  const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
    error.message += error.stdout;
    throw error;
  });
  return stdout;
}

async function install(spec, options?) {
  const project = mkdtempSync(join(scratch, "project-"));
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await run(project, "npm", ["install", spec], options);
  return project;
}

async function pack() {
  await run(source, "npm", ["ci", "--ignore-scripts"]);
  mkdirSync(join(source, "dist/src"), { recursive: true });
  writeFileSync(join(source, "dist/src/stale.js"), "");
  writeFileSync(join(source, ".env"), "DISCORD_TOKEN=private");
  await run(source, "npm", ["pack", "--pack-destination", scratch]);
  return join(scratch, `${manifest.name}-${manifest.version}.tgz`);
}

// Packing rebuilds dist/, which other tests are running, so it is done in a copy of the working tree.
beforeAll(async () => {
  const files = await run(ROOT, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(source, file));
  const settings = ["user.name=Test", "user.email=test@example.invalid", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Copy"]])
    await run(source, "git", [...settings.flatMap((setting) => ["-c", setting]), ...args]);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }), INSTALL_MS);

describe.each([
  ["npm pack", pack],
  ["a git URL", async () => gitUrl],
])("installed from %s", (_route, specOf) => {
  let project, bin, rig;

  beforeAll(async () => {
    project = await install(await specOf());
    bin = join(project, "node_modules/.bin/errand");
    vi.stubEnv("ERRAND_BIN", bin).resetModules();
    const { startRig } = await import("../support/bot.ts");
    const config = readFileSync(join(ROOT, "examples/errand.config.ts"), "utf8");
    rig = await startRig({ env: { WEB_PORT: "0" }, files: { "errand.config.ts": config } });
  }, INSTALL_MS);
  afterAll(() => rig?.close());

  /** Mentions the bot, whose model calls one tool and repeats its result. */
  async function mention(name, input) {
    const { bot, channel, member } = rig.discord;
    rig.model.queue({ calls: [{ name, arguments: input }] }, ({ results }) => `Result: ${results[0].text}`);
    return (await rig.discord.replyTo(member.say(channel, `${bot} use ${name}`), { where: /Result: / })).text;
  }

  test("errand is the installed copy, and runs as a command", async () => {
    expect(rig.bot.child.spawnargs).toContain(bin);
    expect(await run(project, bin, ["--version"])).toBe(`${manifest.version}\n`);
  });

  test("holds the build and nothing stale or private", () => {
    const installed = join(project, "node_modules", manifest.name);
    const expected = [".env.example", "LICENSE", "README.md", "dist", "package.json"];
    expect(readdirSync(installed).filter((name) => name !== "node_modules")).toEqual(expected);
    expect(readdirSync(join(installed, "dist/src"))).not.toContain("stale.js");
  });

  test("needed no native build", () => {
    expect(readdirSync(join(project, "node_modules/better-sqlite3"))).not.toContain("build");
  });

  test("answers a mention with a tool", async () => {
    expect(await mention("get_current_weather", { place: "Jakarta" })).toMatch(/Jakarta, [^]*\d°C/);
  });

  test("converts units, in a worker thread", async () => {
    expect(await mention("calculator", { expression: "5 mi to km" })).toContain("8.04672 km");
  });

  test("runs a tool of errand.config.ts", async () => {
    expect(await mention("split_bill", { total: 100, people: 4, tip_percent: 10 })).toContain("27.50 each");
  });

  test("answers /forecast with a chart", async () => {
    const { channel, member } = rig.discord;
    const answer = await member.command(channel, "forecast", { place: "Berlin" }).answer();
    expect(answer.text).toContain("Berlin");
    expect(answer.files[0].data.toString("latin1", 1, 4)).toBe("PNG");
  });

  test("serves the playground, with every file that its page needs", async () => {
    const link = new URL(await rig.bot.playground());
    const get = (path) => fetch(new URL(path + link.search, link));
    expect(await (await get("/")).text()).toContain("page/main.js");
    const sources = readdirSync(join(ROOT, "src/web/page")).filter((name) => !/\.(json|d\.ts)$/.test(name));
    for (const name of [...sources.map((each) => each.replace(/\.ts$/, ".js")), "marked.js"])
      expect((await get(`/page/${name}`)).status, name).toBe(200);
    expect((await (await get("/api/setup")).json()).agents.map(({ name }) => name)).toContain("guide");
    expect((await get("/healthz")).status).toBe(200);
  });

  test("the library imports, with its types", async () => {
    const program = `
      import { Agent, run, tool, z } from "errand-bot";
      const double = tool({
        name: "double",
        description: "Doubles a number.",
        parameters: z.object({ n: z.number() }),
        execute: ({ n }) => {
          // @ts-expect-error -- fails if the types are lost
          n satisfies string;
          return String(n * 2);
        },
      });
      const { finalOutput } = await run(new Agent({ name: "doubler", instructions: "Double.", tools: [double] }), "21");
      console.log(finalOutput.toUpperCase());`;
    writeFileSync(join(project, "program.ts"), program);
    const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
    const flags = ["--noEmit", "--strict", "--module", "nodenext", ...types];
    await run(project, join(ROOT, "node_modules/.bin/tsc"), [...flags, "program.ts"]);

    rig.model.queue({ calls: [{ name: "double", arguments: { n: 21 } }] }, ({ results }) => `got ${results[0].text}`);
    expect(await run(project, process.execPath, ["program.ts"], { env: rig.env })).toBe("GOT 42\n");
  });
});

test(
  "on too old a Node, a git install still builds, and errand says which Node it needs",
  async () => {
    const isOld = (path) => existsSync(path) && Number.parseInt(String(execFileSync(path, ["-v"])).slice(1)) < 22;
    const node = PATH.map((folder) => join(folder, "node")).find(isOld);
    if (!node) throw new Error("This test needs micromamba and a Node older than 22 somewhere on PATH.");

    const project = await install(gitUrl, { node });
    const bin = join(project, "node_modules/.bin/errand");
    await expect(run(project, bin, ["--version"], { node })).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^Errand needs Node 22\.19 or later, and this is \d/),
    });
    expect(await run(project, bin, ["--version"])).toBe(`${manifest.version}\n`);
  },
  INSTALL_MS,
);
