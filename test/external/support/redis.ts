import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { freePort } from "../../store/free-port.ts";

/** A real Redis on a free loopback port, with a password. Its data outlasts `halt()` and `restart()`. */
export async function startRedis() {
  const port = String(await freePort());
  const password = "redis-test-password";
  const folder = mkdtempSync(join(tmpdir(), "errand-redis-"));
  const options = { port, bind: "127.0.0.1", dir: folder, requirepass: password, appendonly: "yes", databases: "256" };
  let server;
  let databases = 0;

  const urlOf = (database) => `redis://:${password}@127.0.0.1:${port}/${database}`;
  async function command(url, ...words) {
    const database = new URL(url).pathname.slice(1);
    const env = { ...process.env, REDISCLI_AUTH: password };
    const { stdout } = await promisify(execFile)("redis-cli", ["-p", port, "-n", database, ...words], { env });
    return stdout.trim();
  }

  async function restart() {
    const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]);
    server = spawn("redis-server", [...flags, "--save", ""], { stdio: "ignore" });
    await once(server, "spawn");
    while (
      (await command(urlOf(0), "PING").catch((error) => error.code === "ENOENT" && Promise.reject(error))) !== "PONG"
    ) {
      if (server.exitCode !== null) throw new Error(`redis-server ended with status ${server.exitCode}`);
      await sleep(20);
    }
  }

  async function halt() {
    if (server.kill("SIGKILL")) await once(server, "exit");
  }

  await restart();
  return {
    url: urlOf(0),
    password,
    /** The URL of a database that nothing has used yet. */
    freshUrl: async () => urlOf(++databases),
    command,
    halt,
    restart,
    /** Keeps connections open and answers nothing, until `resume()`. */
    pause: async () => void server.kill("SIGSTOP"),
    resume: async () => void server.kill("SIGCONT"),
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
