import type { Attachment, Credit, Reply, ShownReport, Step, Turn } from "../protocol.ts";
import { type Child, el, link, type Part, patch } from "./dom.ts";
import { exchange } from "./exchange.ts";
import { clock, duration, unmasked } from "./format.ts";
import { markdown } from "./markdown.ts";

export type Action = "stop" | "retry" | "approve" | "deny";
export type Press = (turn: Turn, action: Action) => void;

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

export function isRunning({ reply, report }: Turn): boolean {
  return !reply && !report;
}

/** Draws a turn into its element, touching only what has changed. */
export function drawTurn(element: HTMLElement, turn: Turn, press: Press): void {
  const { steps, draft, reply, report, agent } = turn;
  const running = isRunning(turn);
  const button = (action: Action, label: string, className = ""): HTMLElement =>
    el("button", { type: "button", className, onclick: () => press(turn, action) }, label);
  const parts: Part[] = [];
  const add = (key: string, version: unknown, draw: () => HTMLElement): void => void parts.push({ key, version, draw });

  add("asked", turn.text, () => el("p", { className: report ? "asked command" : "asked", dir: "auto" }, turn.text));
  for (const [index, step] of steps.entries())
    add(
      step.kind === "tool" ? `call ${step.id} ${step.startedAt}` : `step ${index}`,
      JSON.stringify([step, running]),
      () => drawStep(step, running),
    );
  if (report) add("report", 0, () => drawReport(report));
  else if (reply) add("reply", `${reply.round} ${isOpen(reply)}`, () => drawReply(turn.id, reply, button));
  else {
    if (draft) add("draft", draft, () => markdown(draft));
    add("progress", agent, () => {
      const status = el("span", {}, agent ? `${agent} is working` : "Waiting for its turn");
      return el("div", { className: "progress" }, el("i", { className: "spinner" }), status, button("stop", "Stop"));
    });
  }
  element.ariaBusy = String(running);
  patch(element, parts);
}

function isOpen({ openUntil = 0 }: Reply): boolean {
  return openUntil > Date.now();
}

function drawStep(step: Step, running: boolean): HTMLElement {
  if (step.kind === "remark") return markdown(step.text);
  if (step.kind === "handoff")
    return el("p", { className: "event" }, el("b", {}, step.from), " handed over to ", el("b", {}, step.to));
  if (step.kind === "decision")
    return el("p", { className: "event" }, `You ${step.approved ? "approved" : "denied"} ${step.tools.join(", ")}`);

  const { name, input, output, failed, nested, startedAt, endedAt } = step;
  const state = endedAt === undefined ? (running ? "running" : "interrupted") : failed ? "failed" : "done";
  const summary = el(
    "summary",
    {},
    el("i", { className: state === "running" ? "spinner" : `mark ${state}`, role: "img", ariaLabel: state }),
    el("code", { className: "name" }, name),
    el("code", { className: "arguments" }, input === "{}" ? "" : input),
    endedAt !== undefined && el("span", { className: "took" }, duration(endedAt - startedAt)),
  );
  return el("details", { className: nested ? "call nested" : "call" }, summary, exchange(input, output));
}

function drawReply(
  id: string,
  reply: Reply,
  button: (action: Action, label: string, className?: string) => HTMLElement,
): HTMLElement {
  const { kind, text, notices, agent, toolsUsed, credits, attachments, approvals, openUntil = 0, liftsAt } = reply;
  const actions = (...children: Child[]): Child => isOpen(reply) && el("div", { className: "actions" }, ...children);
  const body = el("div", { className: `body ${kind}` }, markdown(text));
  const extras: Child[] = [liftsAt !== undefined && el("p", {}, `It lifts at ${clock(liftsAt)}.`)];
  if (kind === "failure") extras.push(actions(button("retry", "Retry")));
  if (kind === "approval") {
    for (const { tool, input = {} } of approvals)
      extras.push(el("pre", {}, el("b", {}, tool), " ", unmasked(JSON.stringify(input, undefined, 2))));
    const expiry = el("span", {}, `Expires at ${clock(openUntil)}`);
    extras.push(actions(button("approve", "Approve", "primary"), button("deny", "Deny"), expiry));
  }
  for (const extra of extras) if (extra) body.append(extra);

  return el(
    "div",
    { className: "reply" },
    body,
    ...attachments.map(drawFile),
    ...notices.map((notice) => markdown(notice, "notice")),
    footer(
      credits,
      agent && el("b", {}, agent),
      toolsUsed.length > 0 && el("span", {}, toolsUsed.join(", ")),
      agent && el("a", { href: `#/traces/${encodeURIComponent(id)}` }, "Details"),
    ),
  );
}

function drawReport({ title, text, fields, chart, credits }: ShownReport): HTMLElement {
  const pairs = fields.map(({ name, value }) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));
  const card = el(
    "div",
    { className: "report" },
    title && el("h3", {}, title),
    el("p", { className: "plain" }, text),
    pairs.length > 0 && el("dl", {}, ...pairs),
    chart && drawFile(chart),
  );
  return el("div", { className: "reply" }, card, footer(credits));
}

function drawFile({ name, mediaType, base64, description }: Attachment): HTMLElement {
  if (PICTURE.test(mediaType))
    return el("img", { className: "picture", src: `data:${mediaType};base64,${base64}`, alt: description ?? name });
  const href = `data:application/octet-stream;base64,${base64}`;
  return el("a", { className: "file", href, download: name }, `Download ${name}`);
}

function footer(credits: readonly Credit[], ...items: Child[]): Child {
  const all = [...items, ...credits.map(({ text, url }) => link(url, text))];
  return all.some(Boolean) && el("footer", {}, ...all);
}
