import { describe, expect, it } from "vitest";
import { rigFor, run } from "./pty.ts";

const SHOUT = `
import { tool } from "errand-bot";
import { z } from "zod";
const shout = tool({ name: "shout", description: "", parameters: z.object({ text: z.string() }), execute: ({ text }) => text.toUpperCase() });`;
const WHOLE = `${SHOUT}\nexport default { tools: [shout] };`;
const COMMONJS = { "package.json": '{ "type": "commonjs" }' };
const usingHelper = (file: string) => `import { shout } from "./${file}";\nexport default { tools: [shout] };`;

describe("loads", () => {
  it.each<[string, Record<string, string>]>([
    [".ts in a folder with no packages", { "errand.config.ts": `const n: number = 1;${WHOLE}` }],
    [".ts from Windows", { "errand.config.ts": `\uFEFF${WHOLE.replaceAll("\n", "\r\n")}` }],
    [".js beside a package.json with no type", { "errand.config.js": WHOLE, "package.json": "{}" }],
    [".js beside a CommonJS package.json", { "errand.config.js": WHOLE, ...COMMONJS }],
    [".mjs with a helper", { "errand.config.mjs": usingHelper("a.mjs"), "a.mjs": `${SHOUT}\nexport { shout };` }],
    [
      ".ts with a helper, beside a CommonJS package.json",
      { "errand.config.ts": usingHelper("a.ts"), "a.ts": `${SHOUT}\nexport { shout };`, ...COMMONJS },
    ],
    [
      "a helper that a tool imports when it runs",
      {
        "errand.config.ts": WHOLE.replace("=> text.toUpperCase()", '=> import("./a.ts").then((a) => a.up.parse(text))'),
        "a.ts": 'import { z } from "errand-bot";\nexport const up = z.string().toUpperCase();',
      },
    ],
  ])("%s", async (_, files) => {
    const rig = await rigFor({ files });
    rig.model.queue({ calls: [{ name: "shout", arguments: { text: "hi" } }] }, ({ results }) => results[0]!.text);
    expect(await run(rig, ["ask", "Shout"])).toMatchObject({
      status: 0,
      stdout: "HI\n",
      stderr: '→ shout {"text":"hi"}\n',
    });
  });
});

describe("names the place and the cause", () => {
  const ts = (text: string) => ({ "errand.config.ts": text });
  it.each<[Record<string, string>, RegExp]>([
    [ts("\nexport default { tools: [ };"), /errand.config.ts, line 2: /],
    [{ "errand.config.js": "\nexport default { tools: [ };" }, /errand.config.js, line 2: /],
    [ts("\n\nexport default { tools: [shout] };"), /errand.config.ts, line 3: shout is not defined/],
    [ts('import { tools } from "errand-bot";'), /errand.config.ts, line 1: .* export named 'tools'/],
    [ts("enum A { b }"), /line 1: .*enum.*\n.*plain JavaScript/],
    [{ ...ts(usingHelper("a")), "a.ts": "" }, /Cannot find module .*\n.*own ending/],
    [{ ...ts('import "./a.ts";'), "a.ts": '\nthrow new Error("No key");' }, /a.ts, line 2: No key/],
    [ts(WHOLE.replace('"shout"', '"a b"')), /line 4: The tool name "a b"/],
    [{ "errand.config.js": "module.exports = {};" }, /line 1: .*\nUse import and export default/],
    [ts("export const tools = [];"), /must have "export default/],
    [ts("export default { tool: [] };"), /"tool" is not an option. The options are toolRoles/],
    [ts("export default { tools: [{ name: 'a' }] };"), /tools\[0] must be made with tool/],
    [ts("export default { agents: () => {} };"), /agents must be a list of agents/],
    [ts("export default {\nagents: ({ poet }) => [poet.clone()] };"), /line 2: Cannot read/],
    [ts("export default { toolRoles: { calculator: [123456789012345678] } };"), /calculator\[0] must be .* in quotes/],
    [ts("export default { roleBudgets: { Admins: {} } };"), /roleBudgets.Admins must be Discord ids/],
    [ts("export default { toolRoles: { calculater: [] } };"), /toolRoles names "calculater"/],
    [ts("export default { defaultAgent: 'poet' };"), /defaultAgent .* assistant, weather, spanish/],
    [{ ...ts(""), "errand.config.js": "" }, /both errand.config.ts and errand.config.js/],
    [{ "errand.config.json": "{}" }, /errand.config.json is not read/],
  ])("%j", async (files, message) => {
    const { status, stderr } = await run(await rigFor({ files }), ["ask", "Hi"]);
    expect(stderr).toMatch(message);
    expect(status).toBe(1);
  });
});

it("gives every option its effect", async () => {
  const rig = await rigFor();
  const { discord, model } = rig;
  const { server, channel, bot, member } = discord;
  const role = server.addRole("Regulars", []);
  const regular = server.addMember("Regular", { roles: [role] });
  rig.write(
    "errand.config.ts",
    `import { Agent, defineConfig, tool } from "errand-bot";
    export default defineConfig({
      tools: [tool({ name: "calculator", description: "Mine.", execute: () => "" })],
      agents: ({ assistant }, builtIn) => [
        assistant.clone({ name: "host", instructions: "Be a host.", handoffs: [] }),
        new Agent({ name: "dice", tools: [builtIn.random_number] }),
      ],
      defaultAgent: "host",
      toolRoles: { read_page: ["${role.id}"] },
      roleBudgets: { "${role.id}": { runsPerHour: 2 } },
      prices: { scripted: { input: 1, output: 1000 } },
    });`,
  );
  await rig.start({ env: { USER_RUNS_PER_HOUR: "1" } });
  model.script = () => ({ text: "Answered.", usage: { input: 10, output: 2000 } });
  const ask = async (asker: typeof member) => (await discord.replyTo(asker.say(channel, `${bot} Hi`))).text;

  expect([await ask(member), await ask(regular), await ask(regular)]).toEqual(
    Array(3).fill(expect.stringMatching(/^Answered/)),
  );
  expect(await ask(member)).not.toContain("Answered");
  expect(model.requests.map(({ toolNames }) => toolNames.includes("read_page"))).toEqual([false, true, true]);
  expect(model.requests[0]!.instructions).toBe("Be a host.");
  expect(model.requests[0]!.tools).toContainEqual(
    expect.objectContaining({ name: "calculator", description: "Mine." }),
  );
  expect((await member.command(channel, "usage").answer()).text).toContain("$2");

  await run(rig, ["ask", "--agent", "dice", "Roll"], { USER_RUNS_PER_HOUR: "0" });
  expect(model.requests.at(-1)!.toolNames).toEqual(["random_number"]);
});
