import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { saveEnv, withChanges } from "../../src/cli/setup/save.ts";
import { statementsIn, valuesOf } from "../../src/env/file.ts";
import type { Rig, RigOptions } from "../support/bot.ts";
import { startModel } from "../support/model.ts";
import { inEmptyFolder } from "./folder.ts";
import { callsTheCalculator } from "./model-scripts.ts";
import { hasPty, inTerminal, KEYS, rigFor, run } from "./pty.ts";

const { enter, up, down, ctrlC } = KEYS;
const MODEL_KEY = "the-model-key";
const STORE_KEY = "ab".repeat(32);
/** The stand-ins for these two are typed in, or stand in `.env`. */
const UNSET = { DISCORD_TOKEN: undefined, OPENAI_BASE_URL: undefined };

const saved = (rig: Rig) => readFileSync(join(rig.dir, ".env"), "utf8");
const prepare = (options: RigOptions = {}) =>
  rigFor({ ...options, env: { ...UNSET, ...options.env }, model: { script: callsTheCalculator, ...options.model } });

/** Enter waits until "Another URL" is marked, since the presets lead to servers that are not the test's. */
async function chooseServer(terminal: ReturnType<typeof inTerminal>, url: string) {
  await terminal.on("Where does the model run?", up);
  await terminal.on("● Another URL", enter);
  await terminal.on("The server's address", url, enter);
}

it("says that it needs a terminal, and what to do without one", async () => {
  const rig = await rigFor();
  const { status, stderr } = await run(rig, ["setup"]);
  expect(stderr).toMatch(/needs a terminal.*\n.*copy .env.example/);
  expect({ status, files: readdirSync(rig.dir) }).toEqual({ status: 1, files: [] });
});

describe.runIf(hasPty)("in a terminal", () => {
  it("takes a first start from nothing to an answer, past a wrong token and a wrong key", async () => {
    const rig = await prepare({ model: { apiKey: MODEL_KEY, models: ["large", "small", "text-embedding"] } });
    const { discord, model } = rig;
    const token = discord.env.DISCORD_TOKEN;
    const terminal = inTerminal(rig, ["start"]);
    await terminal.on("Set Errand up now?", enter);
    await terminal.on("discord.com/developers/applications");
    await terminal.on("The bot's token", "a-wrong-token", enter);
    await terminal.on("Discord refused the token");
    await terminal.on("The bot's token", ` "Bot ${token}" `, enter);
    await chooseServer(terminal, `${model.url}/`);
    await terminal.on("The API key", "a-wrong-key", enter);
    await terminal.on("The server's API key", MODEL_KEY, enter);
    await terminal.on("Which model?", down, enter);
    await terminal.on("calls tools");
    await terminal.on("https://discord.com/oauth2/authorize?client_id=");
    await terminal.on("Errand is ready");

    const file = parse(saved(rig));
    expect(file).toEqual({
      DISCORD_TOKEN: token,
      OPENAI_BASE_URL: `${model.url}/`,
      OPENAI_API_KEY: MODEL_KEY,
      OPENAI_MODEL: "small",
      STORE_ENCRYPTION_KEY: expect.stringMatching(/^[0-9a-f]{64}$/),
    });
    expect(statSync(join(rig.dir, ".env")).mode & 0o777).toBe(0o600);
    model.queue("Hello.");
    expect((await discord.replyTo(discord.member.say(discord.channel, `${discord.bot} Hi`))).content).toContain(
      "Hello.",
    );
    await terminal.on("", ctrlC);
    expect(await terminal.exited).toBe(0);
    for (const hidden of [token, "a-wrong", MODEL_KEY, file.STORE_ENCRYPTION_KEY, "text-embedding"])
      expect(terminal.screen).not.toContain(hidden);
  });

  it("leaves a working .env as it is, and warns of an Interactions Endpoint URL", async () => {
    const rig = await prepare({ discord: { interactionsEndpointUrl: "https://example.com/hook" } });
    const before = `# Mine\r\nexport DISCORD_TOKEN="${rig.discord.env.DISCORD_TOKEN}" # reset in May\r\n\r\nOPENAI_BASE_URL=${rig.model.url}\r\nSTORE_ENCRYPTION_KEY=${STORE_KEY}\r\nMINE='a#b'\r\n`;
    rig.write(".env", before);
    const terminal = inTerminal(rig, ["setup"]);
    await terminal.on("Enter keeps the current one", enter);
    await terminal.on("Interactions Endpoint URL is set");
    await terminal.on("Keep the model at 127.0.0.1", enter);
    expect(await terminal.exited).toBe(0);
    expect(saved(rig)).toBe(before);
  });

  it("sends no key to another server, and lets the owner overrule a failed check", async () => {
    const rig = await prepare({ env: { OPENAI_API_KEY: "from-the-shell" } });
    const other = await startModel({ script: () => "I have no tools." });
    rig.write(".env", `DISCORD_TOKEN=<token>\nOPENAI_BASE_URL=${rig.model.url}\nOPENAI_API_KEY=${MODEL_KEY}\n`);
    const terminal = inTerminal(rig, ["setup"]);
    await terminal.on("playground alone", enter);
    await terminal.on("Keep the model", "n");
    await chooseServer(terminal, other.url);
    await terminal.on("Enter if it needs none", enter);
    await terminal.on("Which model?", enter);
    await terminal.on("did not call the tool");
    await terminal.on("What now?", up, enter);
    await terminal.on("unset OPENAI_API_KEY");
    expect(await terminal.exited).toBe(0);
    await other.close();
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    expect(Object.keys(parse(saved(rig)))).toEqual(["OPENAI_BASE_URL", "OPENAI_MODEL", "STORE_ENCRYPTION_KEY"]);
    expect(saved(rig)).toContain(`# OPENAI_API_KEY=${MODEL_KEY}`);
  });

  it("keeps a checked token when it is stopped, and starts nothing", async () => {
    const rig = await prepare();
    const terminal = inTerminal(rig, ["start"]);
    await terminal.on("Set Errand up now?", enter);
    await terminal.on("The bot's token", rig.discord.env.DISCORD_TOKEN, enter);
    await terminal.on("Where does the model run?", ctrlC);
    expect(await terminal.exited).toBe(130);
    expect(parse(saved(rig))).toEqual({ DISCORD_TOKEN: rig.discord.env.DISCORD_TOKEN });
    expect(existsSync(join(rig.dir, "data"))).toBe(false);
  });

  it.each([`store_encryption_key=${STORE_KEY}`, `STORE_ENCRYPTION_KEY=${STORE_KEY.slice(1)}`])(
    "writes no new key over %s",
    async (line) => {
      const rig = await rigFor({ files: { ".env": line } });
      const terminal = inTerminal(rig, ["setup"]);
      expect(await terminal.exited).toBe(1);
      expect(terminal.screen).toContain("line 1");
      expect(saved(rig)).toBe(line);
    },
  );
});

describe("saving", () => {
  inEmptyFolder();

  it("fills a blank in place, and keeps a replaced value as a comment", () => {
    const before = "# Token\nA=\nB=old # note\nC=your-key-here\nD=1\nD=2\nE=kept";
    expect(withChanges(before, { A: "a", B: "new", C: undefined, D: "2", F: "x#y" })).toBe(
      "# Token\nA=a\n# B=old # note\nB=new\n# D=1\nD=2\n# D=2\nE=kept\nF='x#y'\n",
    );
  });

  it("writes what reads back the same", async () => {
    const values = fc.string({ unit: fc.constantFrom(...String.raw`an#'"\ =$/`.split("")), minLength: 1 });
    await fc.assert(
      fc.property(values, (value) => {
        fc.pre(value === value.trim());
        expect(valuesOf(statementsIn(withChanges("Z='z'", { A: value, B: "'b'" })))).toEqual({
          A: value,
          B: "'b'",
          Z: "z",
        });
      }),
      { seed: 1 },
    );
  });

  it("writes through a link, turns UTF-16 into UTF-8, and leaves only a private file", () => {
    writeFileSync("real", "\uFEFF# Größe\r\nA=1\r\n", "utf16le");
    chmodSync("real", 0o644);
    symlinkSync("real", ".env");
    saveEnv({ B: "2" });
    expect(readFileSync("real", "utf8")).toBe("# Größe\r\nA=1\r\nB=2\r\n");
    expect([lstatSync(".env").isSymbolicLink(), statSync("real").mode & 0o777]).toEqual([true, 0o600]);
    expect(readdirSync(".")).toEqual([".env", "real"]);
  });
});
