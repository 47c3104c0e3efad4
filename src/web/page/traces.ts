import type { RunsPage, RunSummary, Trace } from "../protocol.ts";
import { call, messageOf } from "./api.ts";
import { byId, el, patch, say, withArrowKeys } from "./dom.ts";
import { clock, duration } from "./format.ts";
import { drawTrace } from "./waterfall.ts";

/** The list of runs, beside the trace of the one that the address names. */
export class TracesView {
  readonly #list = byId("runs", HTMLOListElement);
  readonly #detail = byId("run", HTMLElement);
  readonly #workflow = byId("workflow", HTMLSelectElement);
  readonly #older = byId("older", HTMLButtonElement);
  #runs: RunSummary[] = [];
  #next: number | undefined;
  #named: string | undefined;
  #shown: string | undefined;
  /** A reply that a later request has overtaken is dropped. */
  #listings = 0;

  constructor() {
    this.#workflow.addEventListener("change", () => void this.#load());
    byId("refresh", HTMLElement).addEventListener("click", () => void this.#load());
    this.#older.addEventListener("click", () => {
      const { length } = this.#runs;
      void this.#load(this.#next).then(() => this.#list.querySelectorAll("a")[length]?.focus());
    });
    withArrowKeys(this.#list, "a");
  }

  show(id: string | undefined, isArriving: boolean): void {
    const left = this.#list.querySelector<HTMLElement>("[aria-current=true]");
    this.#named = id;
    // A narrow window has room for the list or the trace, and this says which.
    byId("traces", HTMLElement).classList.toggle("named", id !== undefined);
    if (isArriving) void this.#load();
    if (id !== undefined) {
      void this.#open(id);
      this.#detail.focus();
    } else if (!isArriving) left?.focus();
  }

  async #load(before?: number): Promise<void> {
    const listing = ++this.#listings;
    const workflow = this.#workflow.value;
    const query = new URLSearchParams({ ...(workflow && { workflow }), ...(before && { before: String(before) }) });
    const problem = byId("runs-problem", HTMLElement);
    try {
      const { runs, workflows, next } = await call<RunsPage>("GET", `traces?${query}`);
      if (listing !== this.#listings) return;
      say(problem);
      this.#runs = before ? [...this.#runs, ...runs] : runs;
      this.#next = next;
      this.#older.hidden = next === undefined;
      byId("no-runs", HTMLElement).hidden = this.#runs.length > 0;
      const options = [...new Set(["", ...workflows, workflow])].map((value) =>
        el("option", { value, selected: value === workflow }, value || "All workflows"),
      );
      this.#workflow.replaceChildren(...options);
      patch(
        this.#list,
        this.#runs.map((run) => ({ key: run.id, version: run.endedAt, draw: () => drawRow(run) })),
      );
      if (!before) await this.#open(this.#named ?? runs[0]?.id);
    } catch (error) {
      say(problem, messageOf(error));
    }
  }

  async #open(id: string | undefined): Promise<void> {
    const isAnother = id !== this.#shown;
    this.#shown = id;
    for (const row of this.#list.querySelectorAll("a")) row.ariaCurrent = String(row.hash === addressOf(id ?? ""));
    if (id === undefined) return this.#detail.replaceChildren();
    const content = await call<Trace>("GET", `traces/${encodeURIComponent(id)}`).then(
      (trace) => ({ version: `${id} ${trace.endedAt}`, draw: () => el("div", {}, ...drawTrace(trace)) }),
      (error: unknown) => ({ version: error, draw: () => el("p", { className: "problem" }, messageOf(error)) }),
    );
    if (id !== this.#shown) return;
    patch(this.#detail, [
      { key: "back", version: 0, draw: () => el("a", { className: "back", href: "#/traces" }, "← All runs") },
      { key: "trace", ...content },
    ]);
    if (isAnother) this.#detail.scrollTop = 0;
  }
}

function addressOf(id: string): string {
  return `#/traces/${encodeURIComponent(id)}`;
}

function drawRow({ id, input, status, workflow, asker, startedAt, endedAt, usage }: RunSummary): HTMLElement {
  const cost = `${duration(endedAt - startedAt)} · ${(usage.input + usage.output).toLocaleString()} tokens`;
  const row = el(
    "a",
    { href: addressOf(id) },
    el("b", { dir: "auto" }, input || "(no text)"),
    el("time", {}, clock(startedAt)),
    el(
      "div",
      {},
      el("span", {}, [workflow, asker?.name].filter(Boolean).join(" · ")),
      status === "answered" ? el("span", {}, cost) : el("span", { className: `status ${status}` }, status),
    ),
  );
  return el("li", {}, row);
}
