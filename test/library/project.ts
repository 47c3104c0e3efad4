import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

/** A user's project in a folder of its own, with the built package linked in as "errand-bot". */
export function createProject(files: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), "errand-project-"));
  const prepare = (name) => (mkdirSync(dirname(join(dir, name)), { recursive: true }), join(dir, name));
  const write = (name, text) => writeFileSync(prepare(name), text);
  const link = (name, target) => symlinkSync(join(ROOT, target), prepare(name));
  link("node_modules/errand-bot", ".");
  for (const name of readdirSync(join(ROOT, "node_modules"))) link(`node_modules/${name}`, `node_modules/${name}`);
  for (const [name, text] of Object.entries({ "package.json": '{"type":"module"}', ...files })) write(name, text);

  /** `status` is null when the program did not end by itself. */
  const node = (args, { env = {}, input = "", cwd = "." } = {}) =>
    new Promise<{ status: number | null; stdout: string; stderr: string }>((done) => {
      const options = { cwd: join(dir, cwd), env, timeout: 25_000 };
      const child = execFile(process.execPath, args, options, (_, stdout, stderr) =>
        done({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(input);
    });

  return {
    write,
    link,
    node,
    /** The compiler's complaints about these files, as a strict project would get them. */
    async typeErrors(paths) {
      const compilerOptions = { rootDir: "/", noEmit: true };
      write("tsconfig.json", JSON.stringify({ extends: join(ROOT, "tsconfig.json"), compilerOptions, include: paths }));
      const { status, stdout, stderr } = await node([join(ROOT, "node_modules/.bin/tsc")]);
      return status === 0 ? "" : `Status ${status}\n${stdout}${stderr}`;
    },
    [Symbol.dispose]: () => rmSync(dir, { recursive: true, force: true }),
  };
}
