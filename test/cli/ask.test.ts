import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { hasPty, inTerminal, KEYS, rigFor, run } from "./pty.ts";

const CONFIG = `
import { writeFileSync } from "node:fs";
import { tool } from "errand-bot";
const publish = tool({ name: "publish", description: "", needsApproval: true, execute: () => writeFileSync("published", "") });
export default { tools: [publish] };`;

async function rigThatPublishes() {
  const rig = await rigFor({ files: { "errand.config.ts": CONFIG } });
  rig.model.queue({ calls: [{ name: "publish" }] }, "That is settled.");
  return { rig, hasRun: () => existsSync(join(rig.dir, "published")) };
}

it("writes only the answer to stdout, and saves a chart", async () => {
  const rig = await rigFor();
  rig.model.queue({ calls: [{ name: "get_forecast", arguments: { place: "Jakarta" } }] }, "Warm.\x1b[2J");
  const { status, stdout, stderr } = await run(rig, ["ask", "Forecast", "for Jakarta?"]);
  expect({ status, stdout }).toEqual({ status: 0, stdout: "Warm.\uFFFD[2J\n" });
  expect(rig.model.requests[0]!.lastUser).toContain("Forecast for Jakarta?");
  expect(stderr).toContain('→ get_forecast {"place":"Jakarta"}');
  expect(stderr).toContain("Open-Meteo");
  const chart = /^Saved: (.*)/m.exec(stderr)![1]!;
  expect(readFileSync(chart).toString("latin1", 1, 4)).toBe("PNG");
  rmSync(dirname(chart), { recursive: true });
});

it("reads a piped question, and remembers it only with --continue", async () => {
  const rig = await rigFor();
  const piped = rig.launch(["ask"]);
  piped.child.stdin!.end("First\n");
  await piped.exited;
  await run(rig, ["ask", "-c", "Second"]);
  await run(rig, ["ask", "--agent", "Spanish", "--", "--help"]);
  expect(rig.model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1]);
  expect(rig.model.requests[2]!.lastUser).toMatch(/--help$/);
  expect(rig.model.requests[2]!.instructions).toContain("only in Spanish");
});

it("fails with the cause, and shows no key", async () => {
  const rig = await rigFor({ model: { apiKey: "the-right-key" }, env: { OPENAI_API_KEY: "the-right-key" } });
  const wrongKey = { OPENAI_API_KEY: "the-wrong-key" };
  for (const [args, env, cause] of [
    [[], {}, "There is no question"],
    [["--agent", "poet", "Hi"], {}, "--agent must be one of: assistant, weather, spanish"],
    [["Hi"], wrongKey, "refused the API key"],
    [["Hi"], { ...wrongKey, OPENAI_MODEL: "scripted" }, "refused the API key"],
  ] as const) {
    const { status, stdout, stderr } = await run(rig, ["ask", ...args], env);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toContain(cause);
    expect(stderr).not.toContain("the-wrong-key");
  }
});

it("stops at Ctrl-C, and the next question starts clean", async () => {
  const rig = await rigFor();
  rig.model.queue({ stall: true });
  const errand = rig.launch(["ask", "Hi"]);
  await vi.waitFor(() => expect(rig.model.requests).toHaveLength(1), 25_000);
  errand.child.kill("SIGINT");
  expect(await errand.exited).toBe(130);
  expect(await run(rig, ["ask", "Again"])).toMatchObject({ status: 0, stdout: "OK.\n" });
  expect(rig.model.requests).toHaveLength(2);
});

it("works beside a running bot", async () => {
  const rig = await rigFor();
  await rig.start();
  expect(await run(rig, ["ask", "Hi"])).toMatchObject({ status: 0, stdout: "OK.\n" });
  const { member, channel, bot } = rig.discord;
  expect((await rig.discord.replyTo(member.say(channel, `${bot} Hi`))).content).toContain("OK.");
});

it("denies an approval when there is no terminal", async () => {
  const { rig, hasRun } = await rigThatPublishes();
  const { status, stderr } = await run(rig, ["ask", "Publish"]);
  expect(stderr).toContain("Denied");
  expect({ status, hasRun: hasRun() }).toEqual({ status: 0, hasRun: false });
});

describe.runIf(hasPty)("an approval in a terminal", () => {
  it.each([
    ["yes", `y${KEYS.enter}`, 0, true],
    ["Enter alone", KEYS.enter, 0, false],
    ["Ctrl-C", KEYS.ctrlC, 130, false],
    ["Ctrl-D", "\x04", 130, false],
  ])("takes %s", async (_, keys, status, runs) => {
    const { rig, hasRun } = await rigThatPublishes();
    const terminal = inTerminal(rig, ["ask", "Publish"]);
    await terminal.on("Approve? [y/N]", keys);
    expect(await terminal.exited).toBe(status);
    expect(hasRun()).toBe(runs);
    expect(terminal.screen.includes("That is settled.")).toBe(status === 0);
  });
});
