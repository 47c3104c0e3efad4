import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import type { Env } from "../../test/support/bot.ts";
import { now } from "../../test/support/discord/world/snowflake.ts";

const PROBE = new URL("probe.js", import.meta.url).href;
const KEPT_LINES = 30;
const PATIENCE_MS = 120_000;

export interface Sample {
  cpuMs: number;
  rssMb: number;
}

/** A process under measurement, with probe.js inside it. It inherits no settings, keys or proxies. */
export class Subject {
  readonly spawnedAt = now();
  readonly #child: ChildProcess;
  readonly #lines: string[] = [];
  readonly #events = new EventEmitter();
  readonly #closed: Promise<unknown>;
  #serial = 0;

  constructor(args: string[], cwd: string, env: Env) {
    this.#child = spawn(process.execPath, ["--import", PROBE, ...args], {
      cwd,
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    for (const stream of [this.#child.stdout!, this.#child.stderr!])
      createInterface(stream).on("line", (line) => {
        if (this.#lines.push(line) > KEPT_LINES) this.#lines.shift();
        this.#events.emit("line");
      });
    this.#child.on("message", (reply: { id: number }) => this.#events.emit(`reply ${reply.id}`, reply));
    this.#closed = once(this.#child, "close");
  }

  get lastWords(): string {
    return this.#lines.join("\n");
  }

  /** Waits until its latest lines match. */
  async printed(pattern: RegExp): Promise<RegExpExecArray> {
    for (;;) {
      const match = pattern.exec(this.lastWords);
      if (match) return match;
      await this.#next("line");
    }
  }

  /** Calls one of the probe's `requests`. */
  async request<Output = void>(name: string, input?: unknown, patienceMs?: number): Promise<Output> {
    const id = this.#serial++;
    this.#child.send({ id, name, input }, () => {});
    const [{ output, error }] = (await this.#next(`reply ${id}`, patienceMs)) as [{ output: Output; error?: string }];
    if (error) throw new Error(error);
    return output;
  }

  sample(): Promise<Sample> {
    return this.request("sample");
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.#child.kill(signal);
    await this.#closed;
  }

  async #next(event: string, patienceMs = PATIENCE_MS): Promise<unknown[]> {
    const signal = AbortSignal.timeout(patienceMs);
    const ended = this.#closed.then(() => Promise.reject(new Error("The process ended.")));
    return Promise.race([once(this.#events, event, { signal }), ended]);
  }
}
