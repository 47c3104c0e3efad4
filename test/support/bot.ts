/**
 * Runs the real bot as a child process, on stand-ins for Discord, the model and Open-Meteo.
 *
 *     const rig = await startRig({ discord: { messageContent: true }, env: { USER_RUNS_PER_HOUR: "2" } });
 *     const { discord, model, weather } = rig;
 *     await rig.bot.kill();  await rig.start();   // the same folder, so the same store
 *     await rig.close();
 *
 * It runs the build in dist/. ERRAND_BIN names another entry, such as src/cli/bin.ts or an installed copy.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Discord, type Settings, startDiscord } from "./discord/index.ts";
import { type ModelOptions, type ModelStandIn, startModel } from "./model.ts";
import { type OpenMeteoOptions, startOpenMeteo } from "./open-meteo.ts";

export const BIN = resolve(import.meta.dirname, "../..", process.env.ERRAND_BIN ?? "dist/src/cli/bin.js");

/** `undefined` unsets a variable. */
export type Env = Record<string, string | undefined>;

export interface LaunchOptions {
  env?: Env;
  /** Arguments for Node itself. */
  nodeArgs?: string[];
}

const running = new Set<ChildProcess>();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));

/** One `errand` process. */
export class Errand {
  readonly child: ChildProcess;
  stdout = "";
  stderr = "";
  /** Its JSON log lines, parsed. */
  readonly logs: ({ level: string; msg: string } & Record<string, unknown>)[] = [];
  /** The exit status, or the name of the signal that ended it. */
  readonly exited: Promise<number | string>;
  readonly #lines = new EventEmitter().setMaxListeners(0);
  #hasEnded = false;

  constructor(args: string[], cwd: string, { env, nodeArgs = [] }: LaunchOptions = {}) {
    this.child = spawn(process.execPath, [...nodeArgs, BIN, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
    running.add(this.child);
    this.child.stderr!.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    createInterface(this.child.stdout!).on("line", (line) => {
      this.stdout += `${line}\n`;
      if (line.startsWith('{"level"') && line.endsWith("}")) this.logs.push(JSON.parse(line));
      this.#lines.emit("change");
    });
    this.exited = once(this.child, "close").then(([status, signal]) => {
      running.delete(this.child);
      this.#hasEnded = true;
      this.#lines.emit("change");
      return status ?? signal;
    });
  }

  get output(): string {
    return this.stdout + this.stderr;
  }

  /** The first log line whose message matches, now or later. */
  async logged(pattern: RegExp, timeoutMs = 25_000) {
    const signal = AbortSignal.timeout(timeoutMs);
    for (;;) {
      const line = this.logs.find(({ msg }) => pattern.test(msg));
      if (line) return line;
      if (this.#hasEnded || signal.aborted)
        throw new Error(`Errand never logged ${pattern}. It wrote:\n${this.output}`);
      await once(this.#lines, "change", { signal }).catch(() => {});
    }
  }

  /** The playground's link, with its token. Needs WEB_PORT=0. */
  async playground(): Promise<string> {
    return (await this.logged(/^Playground: /)).url as string;
  }

  stop(): Promise<number | string> {
    this.child.kill("SIGTERM");
    return this.exited;
  }

  kill(): Promise<number | string> {
    this.child.kill("SIGKILL");
    return this.exited;
  }
}

export interface RigOptions extends LaunchOptions {
  discord?: Partial<Settings>;
  model?: ModelOptions;
  weather?: OpenMeteoOptions;
  /** Files for the working directory, by name, such as errand.config.ts. */
  files?: Record<string, string>;
}

export class Rig {
  readonly dir = mkdtempSync(join(tmpdir(), "errand-"));
  readonly discord: Discord;
  readonly model: ModelStandIn;
  readonly weather: Awaited<ReturnType<typeof startOpenMeteo>>;
  /** May be changed before the next start. */
  readonly env: Env;
  /** The process that `start` started last. */
  bot!: Errand;
  readonly #launched: Errand[] = [];
  readonly #nodeArgs: string[] | undefined;

  constructor(discord: Discord, model: ModelStandIn, weather: Rig["weather"], options: RigOptions) {
    this.discord = discord;
    this.model = model;
    this.weather = weather;
    this.#nodeArgs = options.nodeArgs;
    this.env = {
      ...discord.env,
      OPENAI_BASE_URL: model.url,
      OPEN_METEO_URL: weather.url,
      OPEN_METEO_GEOCODING_URL: weather.url,
      OPENWEATHERMAP_URL: weather.url,
      WEB_PORT: "off",
      ...options.env,
    };
    for (const [name, content] of Object.entries(options.files ?? {})) this.write(name, content);
  }

  write(name: string, content: string | Uint8Array): void {
    writeFileSync(join(this.dir, name), content);
  }

  /** Runs `errand` with these arguments, and does not wait. */
  launch(args: string[], { env, nodeArgs = this.#nodeArgs }: LaunchOptions = {}): Errand {
    const errand = new Errand(args, this.dir, { env: { ...this.env, ...env }, nodeArgs });
    this.#launched.push(errand);
    return errand;
  }

  /** Runs `errand start`, and waits until it is ready for mentions and commands. */
  async start(options: LaunchOptions = {}): Promise<Errand> {
    const bot = (this.bot = this.launch(["start"], options));
    await bot.logged(/^Errand is ready/);
    if ({ ...this.env, ...options.env }.DISCORD_TOKEN) await this.discord.registered();
    return bot;
  }

  async restart(options: LaunchOptions = {}): Promise<Errand> {
    await this.bot.stop();
    return this.start(options);
  }

  async close(): Promise<void> {
    await Promise.all(this.#launched.map((errand) => errand.kill()));
    await Promise.all([this.discord.close(), this.model.close(), this.weather.close()]);
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/** The stand-ins and a working directory, with the bot not yet started. */
export async function prepareRig(options: RigOptions = {}): Promise<Rig> {
  const standIns = [startDiscord(options.discord), startModel(options.model), startOpenMeteo(options.weather)] as const;
  return new Rig(...(await Promise.all(standIns)), options);
}

export async function startRig(options: RigOptions = {}): Promise<Rig> {
  const rig = await prepareRig(options);
  try {
    await rig.start();
  } catch (error) {
    await rig.close();
    throw error;
  }
  return rig;
}
