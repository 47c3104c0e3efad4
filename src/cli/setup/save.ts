import { randomUUID } from "node:crypto";
import { chownSync, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isPlaceholder } from "../../env/faults.ts";
import { ENV_FILE, readEnvFile, SettingsError, statementsIn } from "../../env/file.ts";

/** By name. `undefined` unsets a variable. */
export type Changes = Record<string, string | undefined>;

const HEADING = "# Errand's settings. Keep this file private. .env.example explains the others.\n";

/** Writes beside `.env` and then renames, so that no crash leaves half a file, or one that others can read. */
export function saveEnv(changes: Changes): void {
  const text = withChanges(readEnvFile() || HEADING, changes);
  const path = existsSync(ENV_FILE) ? realpathSync(ENV_FILE) : ENV_FILE;
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    const before = statSync(path, { throwIfNoEntry: false });
    writeFileSync(draft, text, { flag: "wx", mode: 0o600, flush: true });
    // Under sudo the file would become root's, and the bot's user could no longer read it.
    if (before && process.getuid?.() === 0) chownSync(draft, before.uid, before.gid);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    const { code } = error as NodeJS.ErrnoException;
    throw new SettingsError(`.env cannot be written (${code}), and is as it was. Run setup where you may write.`);
  }
}

/** Every other line stays as it is. A value that is replaced stays too, as a comment: a key is shown only once. */
export function withChanges(file: string, changes: Changes): string {
  const left = new Map(Object.entries(changes));
  const lines = statementsIn(file).flatMap(({ name, value, written, text }) => {
    if (name === undefined || !Object.hasOwn(changes, name)) return [text];
    const next = left.get(name);
    left.delete(name);
    const isBlank = !value || isPlaceholder(value);
    if (next === value || (!value && next === undefined)) return [text];
    const former = isBlank && !written.includes("#") ? [] : [text.replaceAll(/^/gm, "# ")];
    return next === undefined ? former : [...former, assignment(name, next)];
  });
  for (const [name, value] of left) if (value !== undefined) lines.push(assignment(name, value));
  return `${lines.join("\n")}\n`.replaceAll("\n", file.includes("\r\n") ? "\r\n" : "\n");
}

function assignment(name: string, value: string): string {
  const quotes = /^[\w@%+=:,./-]+$/.test(value) ? [""] : ["'", '"', "`"];
  const quote = quotes.find((mark) => statementsIn(`${name}=${mark}${value}${mark}`)[0]?.value === value);
  if (quote === undefined || /[\r\n]/.test(value))
    throw new SettingsError(`${name} has characters that .env cannot hold. Set it in the environment instead.`);
  return `${name}=${quote}${value}${quote}`;
}
