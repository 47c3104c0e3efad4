import { expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { hasPty, inTerminal, KEYS, rigFor, run } from "./pty.ts";

it("shows its version and help, whatever .env holds", async () => {
  const rig = await rigFor({ files: { ".env": "nonsense" } });
  expect(await run(rig, ["--version"])).toMatchObject({ status: 0, stdout: `${manifest.version}\n` });
  for (const args of [[], ["doctor", "--help"]]) {
    const { status, stdout } = await run(rig, args);
    expect(status).toBe(0);
    for (const name of ["start", "setup", "doctor", "ask", "copy-store"]) expect(stdout).toContain(`errand ${name}`);
  }
});

it.each([["strat"], ["constructor"], ["doctor", "--modle"]])("refuses %s %s with its help", async (...args) => {
  const { status, stdout, stderr } = await run(await rigFor(), args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toContain(args.at(-1));
  expect(stderr).toContain("errand --help");
});

it("stops the start at a wrong setting, with its name and the mend", async () => {
  const rig = await rigFor({ files: { ".env": "USER_RUNS_PER_HOUR=1,000" } });
  expect(await run(rig, ["start"])).toMatchObject({
    status: 1,
    stderr:
      "errand: USER_RUNS_PER_HOUR must be a whole number of 0 or more, written without separators (.env, line 1)\n",
  });
  expect(rig.discord.requests).toEqual([]);
});

it("ends quietly when its reader has gone", async () => {
  const errand = (await rigFor()).launch(["doctor"]);
  errand.child.stdout!.destroy();
  expect({ status: await errand.exited, stderr: errand.stderr }).toEqual({ status: 141, stderr: "" });
});

it.runIf(hasPty)("logs readable lines in a terminal, and JSON elsewhere", async () => {
  const rig = await rigFor({ env: { DISCORD_TOKEN: undefined, WEB_PORT: "0" } });
  const terminal = inTerminal(rig, ["start"]);
  await terminal.on("Errand is ready.", KEYS.ctrlC);
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen).toMatch(/^\[\d\d:\d\d:\d\d] INFO: Playground: http\S+\s*$/m);

  const piped = await rig.start();
  expect(piped.logs).toHaveLength(piped.stdout.trim().split("\n").length);
});
