import type { Span, Trace } from "../protocol.ts";
import { el, withArrowKeys } from "./dom.ts";
import { exchange } from "./exchange.ts";
import { duration, tokens } from "./format.ts";

/** A run: its figures, its steps against time, and what went in and out. */
export function drawTrace(trace: Trace): HTMLElement[] {
  const { workflow, agent, asker, status, startedAt, endedAt, usage, input, output } = trace;
  const when = new Date(startedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  const origin = [workflow, asker?.name, agent && `${agent} agent`, when].filter(Boolean).join(" · ");
  const figures = Object.entries({
    Time: duration(endedAt - startedAt),
    "Input tokens": usage.input.toLocaleString(),
    "Cached input": usage.cached.toLocaleString(),
    "Output tokens": usage.output.toLocaleString(),
  }).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));

  return [
    el("h2", { dir: "auto" }, input || "(no text)"),
    el("p", { className: "origin" }, el("span", { className: `status ${status}` }, status), el("span", {}, origin)),
    el("dl", { className: "figures" }, ...figures),
    waterfall(trace),
    exchange(input, output),
    el("p", { className: "ids" }, `Run ${trace.id} · group ${trace.groupId}`),
  ];
}

function waterfall({ spans, startedAt, endedAt }: Trace): HTMLElement {
  const total = Math.max(endedAt - startedAt, 0.01);
  const share = (ms: number): string => `${(100 * ms) / total}%`;
  const ticks = ["0", duration(total / 2), duration(total)].map((text) => el("span", {}, text));
  const axis = el("div", { className: "axis" }, el("span", {}, "Step"), el("div", { ariaHidden: "true" }, ...ticks));

  const rows = nested(spans).map(({ span, depth }) => {
    const took = (span.endedAt ?? endedAt) - span.startedAt;
    const bar = el("i");
    Object.assign(bar.style, { left: share(span.startedAt - startedAt), width: share(took) });
    const label = el(
      "span",
      { className: "label", title: span.name },
      el("span", { className: "kind" }, span.kind),
      el("span", { className: "name" }, span.name),
      span.failed && el("span", { className: "status failed" }, "failed"),
    );
    label.style.setProperty("--depth", String(depth));
    const facts = `Began at ${duration(span.startedAt - startedAt)} and took ${duration(took)}.`;
    return el(
      "details",
      { className: `span ${span.kind}${span.failed ? " broken" : ""}` },
      el(
        "summary",
        {},
        label,
        el("span", { className: "track" }, bar),
        el("span", { className: "took" }, span.kind === "handoff" ? "" : duration(took)),
      ),
      el("p", {}, facts, span.usage && ` Tokens: ${tokens(span.usage)}.`),
      exchange(span.input, span.output),
    );
  });
  const chart = el("div", { className: "waterfall", role: "group", ariaLabel: "Waterfall" }, axis, ...rows);
  withArrowKeys(chart, "summary");
  return chart;
}

/** Each span under the one that holds it. As recorded, those of agents that ran side by side are mixed. */
function nested(spans: readonly Span[], parent?: number, depth = 0): { span: Span; depth: number }[] {
  return spans.flatMap((span, index) =>
    span.parent === parent ? [{ span, depth }, ...nested(spans, index, depth + 1)] : [],
  );
}
