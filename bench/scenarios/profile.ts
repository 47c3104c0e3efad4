import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ERRAND } from "../rig/contenders.ts";
import { type Options, paragraph, show, sum, table } from "../rig/report.ts";
import { Stage } from "../rig/stage.ts";
import { Traffic } from "../rig/traffic.ts";
import { sizes, THREADS } from "./load.ts";

type Frame = Profiler.ProfileNode["callFrame"];

const ROOT = new URL("../..", import.meta.url).href;

const chunks = new Map<string, string[]>();

/** A frame in the build, under the path that heads its code there. */
function inSource(frame: Frame): Frame {
  if (!frame.url.startsWith(`${ROOT}dist/`)) return frame;
  if (!chunks.has(frame.url)) chunks.set(frame.url, readFileSync(new URL(frame.url), "utf8").split("\n"));
  const heading = chunks.get(frame.url)!.findLast((line, at) => at < frame.lineNumber && line.startsWith("// "));
  return { ...frame, url: heading?.split(" ")[1] ?? frame.url };
}

/** A run of its own, since the profiler slows what it watches. */
export async function run({ quick }: Options): Promise<void> {
  const { warmUp, measured } = sizes(quick);
  const profile = await Stage.play(async (stage) => {
    const traffic = new Traffic(stage, stage.threads(THREADS));
    const bot = await stage.start(ERRAND);
    await traffic.send(warmUp + measured);
    await bot.request("startProfile");
    await traffic.send(measured);
    return bot.request<Profiler.Profile>("stopProfile");
  });
  const path = join(mkdtempSync(join(tmpdir(), "errand-profile-")), "load.cpuprofile");
  writeFileSync(path, JSON.stringify(profile));
  paragraph(`Errand's main thread over ${measured} answers of the load scenario. Chrome's DevTools open ${path}`);

  const frames = new Map(profile.nodes.map(({ id, callFrame }) => [id, inSource(callFrame)]));
  const busy = profile
    .samples!.map((id, at) => ({ frame: frames.get(id)!, ms: (profile.timeDeltas![at + 1] ?? 0) / 1000 }))
    .filter(({ frame }) => frame.functionName !== "(idle)");
  const total = sum(busy.map(({ ms }) => ms));

  function top(title: string, count: number, nameOf: (frame: Frame) => string): void {
    const groups = [...Map.groupBy(busy, ({ frame }) => nameOf(frame))]
      .map(([name, samples]) => ({ name, ms: sum(samples.map(({ ms }) => ms)) }))
      .sort((a, b) => b.ms - a.ms);
    table(
      [title, "Self time per answer, ms", "Share"],
      groups.slice(0, count).map(({ name, ms }) => [name, show(ms / measured, 3), `${show((100 * ms) / total, 1)}%`]),
    );
  }
  top("Function", 30, ({ functionName, url }) =>
    `\`${functionName || "(anonymous)"}\` ${url.replace(ROOT, "")}`.trim(),
  );
  top("Package or folder", 15, ({ url }) => {
    const part = /.*node_modules\/((?:@[^/]+\/)?[^/]+)|(src\/[^/]+)|^(node:(?:internal\/(?:deps\/)?)?[^/]+)/.exec(url);
    return part?.slice(1).find(Boolean) ?? (url.replace(ROOT, "") || "native code");
  });
}
