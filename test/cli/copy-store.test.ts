import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { rigFor, run } from "./pty.ts";

const TARGET = "sqlite:copy.sqlite";

it("copies an encrypted store, and the conversation goes on in the copy", async () => {
  const rig = await rigFor({ env: { STORE_ENCRYPTION_KEY: "ab".repeat(32) } });
  await run(rig, ["ask", "My parrot is blue."]);
  const { status, stdout } = await run(rig, ["copy-store", TARGET]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^histories +1$/m);

  await run(rig, ["ask", "--continue", "Which colour?"], { STORE_URL: TARGET });
  expect(rig.model.requests.at(-1)!.messages[0]!.text).toContain("My parrot is blue.");
  expect((await run(rig, ["copy-store", TARGET])).stderr).toContain("already holds data");
});

it("refuses a missing source or target, the same store, and a running bot", async () => {
  const rig = await rigFor({ env: { DISCORD_TOKEN: undefined, WEB_PORT: "0" } });
  const refusal = async (...args: string[]) => {
    const { status, stderr } = await run(rig, ["copy-store", ...args]);
    return status === 1 && stderr;
  };
  expect(await refusal()).toContain("Name one target");
  expect(await refusal("copy.sqlite")).toContain("URL is not valid");
  expect(await refusal(TARGET)).toContain("There is no store to copy");
  await rig.start();
  expect(await refusal("sqlite:data/errand.sqlite")).toContain("That is the store in use");
  expect(await refusal(TARGET)).toContain("Stop it before you copy");
  expect(existsSync(join(rig.dir, "copy.sqlite"))).toBe(false);
});
