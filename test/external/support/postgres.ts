import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { Client } from "pg";
import { freePort } from "../../store/free-port.ts";

/** Debian keeps the server's programs off the PATH. */
function searchPath() {
  const root = "/usr/lib/postgresql";
  const versions = existsSync(root) ? readdirSync(root) : [];
  return [process.env.PATH, ...versions.map((version) => join(root, version, "bin"))].join(delimiter);
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid() !== 0) return undefined;
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

/** A real PostgreSQL on a free loopback port, with a password. Its data outlasts `halt()` and `restart()`. */
export async function startPostgres() {
  const port = await freePort();
  const password = "postgres-test-password";
  const folder = mkdtempSync(join(tmpdir(), "errand-postgres-"));
  const data = join(folder, "data");
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  let databases = 0;
  let paused = [];

  const run = (program, ...args) =>
    promisify(execFile)(program, args, { ...user, cwd: folder, env: { PATH: searchPath(), LC_ALL: "C" } });
  const urlOf = (database) => `postgres://errand:${password}@127.0.0.1:${port}/${database}`;
  const flags = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off`;
  const restart = () => run("pg_ctl", "start", "-w", "-D", data, "-l", "log", "-o", flags);
  const resume = async () => paused.splice(0).forEach((pid) => process.kill(pid, "SIGCONT"));

  async function halt() {
    await resume();
    if (existsSync(join(data, "postmaster.pid"))) await run("pg_ctl", "stop", "-w", "-D", data, "-m", "fast");
  }

  async function query(url, sql, parameters) {
    const client = new Client(url);
    await client.connect();
    try {
      return (await client.query(sql, parameters)).rows;
    } finally {
      await client.end();
    }
  }

  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  await run("initdb", "-D", data, "-U", "errand", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N");
  await restart();
  const url = urlOf("postgres");
  return {
    url,
    password,
    /** The URL of a database that nothing has used yet. */
    async freshUrl() {
      const name = `test_${++databases}`;
      await query(url, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    query,
    halt,
    restart,
    /** Keeps connections open and answers nothing, until `resume()`. */
    async pause() {
      const others = "backend_type = 'client backend' AND application_name = 'errand'";
      const sessions = await query(url, `SELECT pid FROM pg_stat_activity WHERE ${others}`);
      const postmaster = Number.parseInt(readFileSync(join(data, "postmaster.pid"), "utf8"));
      paused = [postmaster, ...sessions.map(({ pid }) => pid)];
      for (const pid of paused) process.kill(pid, "SIGSTOP");
    },
    resume,
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
