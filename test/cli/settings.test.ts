import { readFileSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { configSchema } from "../../src/cli/config-file.ts";
import { envSchema, readVariables } from "../../src/cli/settings.ts";
import { inEmptyFolder } from "./folder.ts";
import { rigFor, run } from "./pty.ts";

const source = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const [example, page] = [source(".env.example"), source("docs/configuration.md")];
const defaults = envSchema.parse({}) as Record<string, string | number | string[]>;
/** Every setting with its default as it would be typed. Where that depends on other things, it is empty. */
const typed = Object.keys(envSchema.shape).map((name) => `${name}=${defaults[name] ?? ""}`);

inEmptyFolder();

it(".env.example explains every setting and shows its default, the three that matter first", () => {
  const shown = [...example.matchAll(/^# [^=\n]+\n(?:# )?([A-Z_]+=.*)$/gm)].map(([, line]) => line);
  expect(shown.toSorted()).toEqual(typed.toSorted());
  expect(shown.slice(0, 3)).toEqual(["DISCORD_TOKEN=", "OPENAI_API_KEY=", "OPENAI_BASE_URL="]);
});

it(".env.example gives the defaults, as it is and with every line turned on", () => {
  for (const file of [example, example.replaceAll(/^# (?=[A-Z_]+=)/gm, "")]) {
    writeFileSync(".env", file);
    expect(readVariables().values).toEqual(defaults);
  }
});

it("the page lists every setting with its default", () => {
  const rows = [...page.matchAll(/^\| `(?!OTEL_)([A-Z_]+)` \| (?:`([^`]*)` \|)?/gm)];
  expect(rows.map(([, name, value = ""]) => `${name}=${value}`).toSorted()).toEqual(typed.toSorted());
});

it("the page names every OpenTelemetry variable", () => {
  const read = source("src/telemetry/settings.ts").replaceAll("OTLP_TRACES_", "OTLP_");
  expect(new Set(page.match(/OTEL_\w+[A-Z]\b/g))).toEqual(new Set(read.match(/OTEL_\w+/g)));
});

it("the page lists every option of errand.config, and its sample works", async () => {
  const options = [...page.split("| Option |")[1]!.matchAll(/^\| `(\w+)` \|/gm)].map(([, name]) => name);
  expect(options.toSorted()).toEqual(Object.keys(configSchema.shape).toSorted());

  const rig = await rigFor({ files: { "errand.config.ts": /```ts\n([^]*?)```/.exec(page)![1]! } });
  rig.model.queue({ calls: [{ name: "shout", arguments: { text: "hi" } }] }, ({ results }) => results[0]!.text);
  expect(await run(rig, ["ask", "Shout"])).toMatchObject({ status: 0, stdout: "HI\n" });
});
