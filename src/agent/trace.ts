import { z } from "zod";
import { preciseNow } from "./clock.ts";
import type { RunEvent } from "./events.ts";
import type { Redact } from "./secrets.ts";
import { clip } from "./text.ts";
import { usageSchema } from "./usage.ts";

export const spanSchema = z.object({
  kind: z.enum(["agent", "model", "tool", "handoff"]),
  name: z.string(),
  /** The index of the span that holds this one. */
  parent: z.number().optional(),
  /** Epoch milliseconds, with a fraction. */
  startedAt: z.number(),
  endedAt: z.number().optional(),
  input: z.string().optional(),
  output: z.string().optional(),
  failed: z.boolean().optional(),
  usage: usageSchema.optional(),
});

/** The record of one run. */
export const traceSchema = z.object({
  id: z.string(),
  /** The name that the run is grouped under. */
  workflow: z.string(),
  /** Runs of one workflow share it: in the bot, a channel's runs. */
  groupId: z.string(),
  asker: z.object({ id: z.string(), name: z.string() }).optional(),
  agent: z.string(),
  status: z.enum(["answered", "paused", "stopped", "failed"]),
  startedAt: z.number(),
  endedAt: z.number(),
  input: z.string(),
  /** The answer, or why there is none. */
  output: z.string(),
  usage: usageSchema,
  spans: z.array(spanSchema),
});

export type Span = z.infer<typeof spanSchema>;
export type Trace = z.infer<typeof traceSchema>;

const MAX_TEXT_CHARS = 4000;

/** Turns a run's events into spans, which it adds to `spans`: a run that goes on after a pause keeps its earlier ones. */
export class SpanRecorder {
  readonly #spans: Span[];
  /** Indexes of open spans. An agent used as a tool has its own agent and model span, under its call's id. */
  readonly #open = new Map<string, number>();
  readonly #excerpt: (text: string) => string;

  constructor(spans: Span[], redact: Redact = (text) => text) {
    this.#spans = spans;
    this.#excerpt = (text) => shorten(redact(text));
  }

  record(event: RunEvent): void {
    const agent = `agent ${event.parent}`;
    const model = `model ${event.parent}`;
    switch (event.type) {
      case "agent_started":
        this.#end(agent);
        return this.#start(agent, `tool ${event.parent}`, { kind: "agent", name: event.agent });
      case "model_started": {
        const input = this.#excerpt(event.input.map(({ text }) => text).join("\n"));
        return this.#start(model, agent, { kind: "model", name: event.model, input });
      }
      case "model_finished": {
        const { message, usage, model: name } = event.reply;
        const calls = message.calls?.map((call) => `${call.name}(${call.arguments})`) ?? [];
        return this.#end(model, { name, usage, output: this.#excerpt([message.text, ...calls].join("\n").trim()) });
      }
      case "tool_started": {
        const { id, name, arguments: input } = event.call;
        return this.#start(`tool ${id}`, agent, { kind: "tool", name, input: this.#excerpt(input) });
      }
      case "tool_finished": {
        const { callId, text, failed } = event.result;
        this.#end(`model ${callId}`, { failed });
        this.#end(`agent ${callId}`, { failed });
        return this.#end(`tool ${callId}`, { output: this.#excerpt(text), failed });
      }
      case "handoff":
        this.#start("handoff", agent, { kind: "handoff", name: `${event.from} → ${event.to}` });
        return this.#end("handoff");
      default:
    }
  }

  /** Ends what is still open. */
  close(failed: boolean): void {
    for (const key of this.#open.keys()) this.#end(key, failed ? { failed } : {});
  }

  #start(key: string, parentKey: string, span: Pick<Span, "kind" | "name" | "input">): void {
    this.#open.set(key, this.#spans.length);
    this.#spans.push({ ...span, parent: this.#open.get(parentKey), startedAt: preciseNow() });
  }

  #end(key: string, fields: Partial<Span> = {}): void {
    const span = this.#spans[this.#open.get(key) ?? -1];
    if (span) Object.assign(span, fields, { endedAt: preciseNow() });
    this.#open.delete(key);
  }
}

export function shorten(text: string): string {
  return clip(text, MAX_TEXT_CHARS);
}
