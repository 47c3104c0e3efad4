import { clip } from "../agent/text.ts";
import type { Trace } from "../agent/trace.ts";
import type { Traces } from "../conversation/traces.ts";
import type { RunsPage, RunSummary } from "./protocol.ts";

const PAGE_SIZE = 50;
const PREVIEW_CHARS = 200;

/** The newest runs that began before `before`, of one workflow or of all. */
export async function listRuns(traces: Traces, query: { before?: number; workflow?: string }): Promise<RunsPage> {
  const workflows = new Set<string>();
  const found = await traces.list(PAGE_SIZE + 1, query.before, ({ workflow }) => {
    workflows.add(workflow);
    return query.workflow === undefined || workflow === query.workflow;
  });
  const runs = found.slice(0, PAGE_SIZE).map(summaryOf);
  const next = found.length > PAGE_SIZE ? runs.at(-1)?.startedAt : undefined;
  return { runs, workflows: [...workflows].sort(), next };
}

function summaryOf({ spans: _spans, output: _output, ...run }: Trace): RunSummary {
  return { ...run, input: clip(run.input, PREVIEW_CHARS) };
}
