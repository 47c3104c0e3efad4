/**
 * Every `ts` block of the README and the docs is type-checked against the built package, and then:
 * one that imports or exports is run, as errand.config.ts if it is one; a fragment gets the names in FRAGMENT.
 */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createProject, ROOT } from "./library/project.ts";
import { startModel } from "./support/model.ts";
import { startOpenMeteo } from "./support/open-meteo.ts";

const FRAGMENT = `import { z } from "zod";
declare const store: import("../dist/src/store/index.js").Store;
`;
const LOAD_CONFIG = `await (await import(${JSON.stringify(join(ROOT, "src/cli/config-file.ts"))})).loadConfig();`;
const LOCAL_SERVER = /http:\/\/(localhost|127\.0\.0\.1):\d+\/v1/g;

const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
const samples = pages
  .filter((page) => page.endsWith(".md") && existsSync(join(ROOT, page)))
  .flatMap((page) => {
    const blocks: string[] = [];
    void marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), "utf8")), (token) => {
      if (token.type === "code" && /^(ts|typescript)\b/.test(token.lang ?? "")) blocks.push(token.text);
    });
    return blocks.map((code, at) => ({
      name: `${page.replaceAll(/\W/g, "-")}-${at + 1}`,
      code,
      isWhole: /^(import|export) /m.test(code),
      isConfig: /^export default (defineConfig|\{)/m.test(code) && !/from "\.\.?\//.test(code),
    }));
  });

/** A simple value that fits a JSON schema: the required fields, or else the first. */
function fitting(schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === "object")
    return Object.fromEntries(
      (schema.required ?? Object.keys(schema.properties).slice(0, 1)).map((key) => [
        key,
        fitting(schema.properties[key]),
      ]),
    );
  return { string: "Lisbon", number: 2, integer: 2, boolean: true, array: [] }[schema.type];
}

const project = createProject();
let weather;

beforeAll(async () => {
  weather = await startOpenMeteo();
  // A sample of a command stands among the commands, and imports as they do.
  for (const name of ["src", "dist"]) project.link(name, name);
  for (const name of readdirSync(join(ROOT, "commands"))) project.link(`commands/${name}`, `commands/${name}`);
  for (const { name, code, isWhole } of samples) project.write(`commands/${name}.ts`, isWhole ? code : FRAGMENT + code);
});

afterAll(async () => {
  await weather.close();
  project[Symbol.dispose]();
});

test("the samples type-check", async () => {
  expect(samples.length).toBeGreaterThan(10);
  expect(await project.typeErrors(samples.map(({ name }) => `commands/${name}.ts`))).toBe("");
});

test.each(samples.filter(({ isWhole }) => isWhole))("$name runs", async ({ name, code, isConfig }) => {
  const model = await startModel({
    models: ["scripted", ...Array.from(code.matchAll(/model: "(.+?)"/g), (match) => match[1])],
    script({ tools: [tool], results, outputSchema }) {
      // A tool that reaches the network is left uncalled.
      if (tool && results.length === 0 && !/fetch\(|read_page/.test(code))
        return { calls: [{ name: tool.name, arguments: fitting(tool.parameters) }] };
      return outputSchema ? JSON.stringify(fitting(outputSchema)) : "OK.";
    },
  });
  try {
    const file = isConfig ? `${name}/errand.config.ts` : `commands/${name}.run.ts`;
    project.write(file, code.replaceAll(LOCAL_SERVER, model.url));
    const env = { OPENAI_BASE_URL: model.url, OPENAI_MODEL: "scripted", ...weather.env };
    const { status, stderr } = isConfig
      ? await project.node(["--input-type=module", "--eval", LOAD_CONFIG], { env, cwd: name })
      : await project.node([file], { env });
    expect(status, stderr).toBe(0);
    expect(model.refused).toEqual([]);
    expect(
      model.requests.flatMap(({ results }) => results).filter(({ text }) => /^(Error|Not run)/.test(text)),
    ).toEqual([]);
  } finally {
    await model.close();
  }
});
