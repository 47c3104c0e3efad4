import { expect, it, onTestFinished } from "vitest";
import { callsTheCalculator } from "../cli/model-scripts.ts";
import { rigFor, run } from "../cli/pty.ts";
import { startPostgres } from "./support/postgres.ts";
import { startRedis } from "./support/redis.ts";

it.each([
  ["Redis", startRedis],
  ["PostgreSQL", startPostgres],
])("copy-store fills %s, and doctor checks it up and down", { timeout: 90_000 }, async (name, start) => {
  const server = await start();
  onTestFinished(() => server.stop());
  const rig = await rigFor({ model: { script: callsTheCalculator }, env: { STORE_ENCRYPTION_KEY: "ab".repeat(32) } });
  const env = { STORE_URL: await server.freshUrl() };
  await run(rig, ["ask", "Hi"]);

  const copy = await run(rig, ["copy-store", env.STORE_URL]);
  const up = await run(rig, ["doctor"], env);
  await server.halt();
  const down = await run(rig, ["doctor"], env);

  expect(copy.stdout).toMatch(/^histories +1$/m);
  expect(up.output).toMatch(new RegExp(`ok +Store +${name} at \\S+ encrypted`));
  expect(down.output).toMatch(/FAIL +Store/);
  expect([copy.status, up.status, down.status]).toEqual([0, 0, 1]);
  expect(copy.output + up.output + down.output).not.toContain(server.password);
});
