import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { Connection } from "../../src/store/connection.ts";
import { openStore, TABLES } from "../../src/store/index.ts";

export const KEY = "a1".repeat(32);
export const OTHER_KEY = "b2".repeat(32);

export const notes = { name: "facts", schema: z.string() };
export const cachedNotes = { ...notes, cacheBytes: 100_000 };
export const counters = { name: "usage", schema: z.number() };

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "errand-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const sqliteUrl = () => `sqlite:${join(tempFolder(), "errand.sqlite")}`;

export async function open(url, encryptionKey) {
  const store = await openStore({ url, encryptionKey });
  onTestFinished(() => store.close());
  return store;
}

export async function connect(url, encryptionKey) {
  const connection = await Connection.open({ url, encryptionKey });
  onTestFinished(() => connection.close());
  return connection;
}

export const all = async (entries) => Object.fromEntries(await Array.fromAsync(entries));

export const numbered = (count, value = (n) => `note ${n}`) =>
  Array.from({ length: count }, (_, n) => [`key ${n}`, value(n)]);

/** Every record of every table, with its version and expiry. */
export async function dump(url, encryptionKey) {
  const connection = await connect(url, encryptionKey);
  const tables = {};
  for (const table of TABLES) tables[table] = await all(connection.records(table));
  await connection.close();
  return tables;
}

/** Runs `code` in a process of its own, with the store's exports and `notes` in scope. */
export function inProcess(code, { shell = "" } = {}) {
  const source = `
    import { claimShards, copyStore, openStore } from "${new URL("../../src/store/index.ts", import.meta.url)}";
    import { Connection } from "${new URL("../../src/store/connection.ts", import.meta.url)}";
    import { z } from "zod";
    const notes = { name: "facts", schema: z.string() };
    const crash = () => process.kill(process.pid, "SIGKILL");
    ${code}`;
  // Node 22 warns about running TypeScript; any other warning shows in the output.
  const quiet = process.version.startsWith("v22.") ? ["--disable-warning=ExperimentalWarning"] : [];
  const node = [process.execPath, ...quiet, "--expose-gc", "--input-type=module", "-e", source];
  const child = spawn("sh", ["-c", `${shell}\nexec "$@"`, "sh", ...node]);
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  return {
    child,
    spoke: once(child.stdout, "data"),
    ended: once(child, "close").then(([code, signal]) => ({ status: signal ?? code, output: output.trim() })),
  };
}
