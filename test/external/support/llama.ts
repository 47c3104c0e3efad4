import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { sharedPath } from "./shared.ts";

export interface Llama {
  /** Ends in `/v1`. */
  readonly url: string;
  close(): Promise<void>;
}

/** A real llama.cpp server, from PATH, on a model of random weights. It counts one token a byte. */
export async function startLlama({ contextTokens = 32_768, replyTokens = 64 } = {}): Promise<Llama> {
  const port = await freePort();
  const flags = `--jinja --offline --host 127.0.0.1 --port ${port} -c ${contextTokens} -n ${replyTokens} -np 1 -t 1 --seed 1`;
  const child = spawn("llama-server", ["-m", sharedPath("noise.gguf"), ...flags.split(" ")], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  let output = "";
  child.stderr.on("data", (chunk) => (output = (output + chunk).slice(-2000)));
  await once(child, "spawn");
  const closed = once(child, "close");
  const close = async (): Promise<void> => {
    child.kill("SIGKILL");
    await closed;
  };

  const url = `http://127.0.0.1:${port}/v1`;
  const deadline = Date.now() + 25_000;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await close();
      throw new Error(`llama-server did not start:\n${output}`);
    }
    await sleep(50);
  }
  return { url, close };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
