import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { IN_MEMORY } from "../location.ts";
import { DEADLINE_MS } from "./backend.ts";

const SQLITE_BUSY = 5;

export function openDatabase(path: string): DatabaseSync {
  if (path !== IN_MEMORY) createPrivately(path);
  return new (loadSqlite().DatabaseSync)(path);
}

/** Node 22 warns, as the module loads, that it is experimental. An owner can do nothing about that. */
function loadSqlite(): typeof import("node:sqlite") {
  // oxlint-disable-next-line typescript/unbound-method -- only put back, never called
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return process.getBuiltinModule("node:sqlite");
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function createPrivately(path: string): void {
  const folder = dirname(path);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Any other folder that was already there may be shared with other programs.
  if (folder === resolve("data")) restrict(folder, 0o700);
  // An existing file is left unopened, because closing it would drop this process's locks on it.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  if (!statSync(path).isFile()) throw new Error("that is not a file; add a file name such as errand.sqlite");
  for (const suffix of ["", "-wal", "-shm"]) restrict(path + suffix, 0o600);
}

function restrict(path: string, mode: number): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && stats.uid === process.getuid?.() && stats.mode & 0o077) chmodSync(path, mode);
}

export function isLocked(error: unknown): boolean {
  return error instanceof Error && "errcode" in error && (Number(error.errcode) & 0xff) === SQLITE_BUSY;
}

/** Waits for another process's lock. SQLite's own busy timeout would block the event loop while it waits. */
export async function whenUnlocked<T>(attempt: () => T): Promise<T> {
  const deadline = performance.now() + DEADLINE_MS;
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 16)) {
    try {
      return attempt();
    } catch (error) {
      if (!isLocked(error) || performance.now() > deadline) throw error;
    }
    await sleep(pauseMs);
  }
}
