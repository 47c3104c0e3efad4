import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { BIN, type Env, prepareRig, type Rig, type RigOptions } from "../support/bot.ts";

export const KEYS = { enter: "\r", up: "\x1b[A", down: "\x1b[B", ctrlC: "\x03" };

/** util-linux's `script` provides the terminal. macOS and Windows have none like it. */
export const hasPty = spawnSync("script", ["--version"]).stdout?.includes("util-linux") === true;

/** A rig that closes when the test ends. */
export async function rigFor(options?: RigOptions): Promise<Rig> {
  const rig = await prepareRig(options);
  onTestFinished(() => rig.close());
  return rig;
}

/** Runs `errand` to its end, with no terminal. */
export async function run(rig: Rig, args: string[], env?: Env) {
  const errand = rig.launch(args, { env });
  errand.child.stdin!.end();
  const status = await errand.exited;
  return { status, stdout: errand.stdout, stderr: errand.stderr, output: stripVTControlCharacters(errand.output) };
}

/** Runs `errand` in a terminal. */
export function inTerminal(rig: Rig, args: string[], env: Env = {}) {
  const words = [process.execPath, BIN, ...args].map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`);
  const child = spawn("script", ["-qefc", `stty cols 200 rows 50; exec ${words.join(" ")}`, "/dev/null"], {
    cwd: rig.dir,
    env: { PATH: process.env.PATH, TERM: "xterm-256color", ...rig.env, ...env },
  });
  onTestFinished(() => void child.kill());
  let written = "";
  let seen = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => (written += text));

  const terminal = {
    exited: once(child, "close").then(([status]) => status as number),
    get screen() {
      return stripVTControlCharacters(written);
    },
    /** Waits for text that comes after what was last waited for, and then types. */
    async on(text: string, ...keys: string[]) {
      await vi.waitFor(() => expect(terminal.screen.slice(seen)).toContain(text), { timeout: 25_000, interval: 20 });
      seen = terminal.screen.indexOf(text, seen) + text.length;
      child.stdin.write(keys.join(""));
    },
  };
  return terminal;
}
