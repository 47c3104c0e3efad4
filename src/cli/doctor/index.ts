import { parseArgs } from "node:util";
import { intro, log, outro } from "@clack/prompts";
import { messageOf } from "../../agent/text.ts";
import { whileShowing } from "../screen.ts";
import { readSettings, type Settings } from "../settings.ts";
import { CHECKS } from "./checks.ts";
import { examine } from "./exam.ts";
import { failed, type Finding, passed, report } from "./finding.ts";

export async function main(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    options: { model: { type: "boolean" } },
    allowPositionals: args.includes("--model"),
  });
  if (positionals.length > 1) throw new Error("Name one model, as in: errand doctor --model gpt-oss:20b");

  intro(values.model ? "errand doctor --model" : "errand doctor");
  log.message("", { spacing: 0 });
  // An older Node does not get this far.
  if (!values.model) report("Node", passed(process.versions.node), String);
  const settings = await readSettings().catch((error: unknown) => report("Settings", wrongSetting(error), String));
  if (!settings) {
    outro("The other checks need the settings.");
    return 1;
  }
  return (await (values.model ? examine(settings, positionals[0]) : checkAll(settings))) ? 0 : 1;
}

async function checkAll(settings: Settings): Promise<boolean> {
  const running = Object.entries(CHECKS).map(([subject, check]) => {
    const findings = Promise.resolve(settings).then(check);
    return { subject, findings: findings.catch((error: unknown) => [wrongSetting(error)]) };
  });
  let failures = 0;
  for (const { subject, findings } of running)
    for (const finding of await whileShowing(`Checking: ${subject}`, findings)) {
      report(subject, finding, settings.redact);
      if (finding.level === "error") failures++;
    }
  outro(failures === 0 ? "Errand is ready to start." : `${failures} ${failures === 1 ? "check" : "checks"} failed.`);
  return failures === 0;
}

/** Such an error names the setting and its mend itself. */
function wrongSetting(error: unknown): Finding {
  return failed(messageOf(error), "Mend that, and run `errand doctor` again.");
}
