import type { Span, Trace } from "../agent/trace.ts";

type Attributes = Record<string, string | number | undefined>;

/** A span in the names of OpenTelemetry's GenAI conventions. */
export interface Description {
  name: string;
  isRemote?: boolean;
  attributes: Attributes;
  /** Attributes that hold what people, tools and the model wrote, or say who asked. */
  text?: Attributes;
}

export function describeWorkflow(name: string): Description {
  return operation("invoke_workflow", name, { "gen_ai.workflow.name": name });
}

/** Tokens stand on model calls alone, so that a sum over a trace counts each once. */
export function describeRun(trace: Trace, isInWorkflow: boolean): Description {
  const { name, attributes } = isInWorkflow ? { name: "run", attributes: {} } : describeWorkflow(trace.workflow);
  return {
    name,
    attributes: {
      ...attributes,
      "gen_ai.workflow.name": trace.workflow,
      "gen_ai.conversation.id": trace.groupId,
      "errand.run.id": trace.id,
      "errand.run.status": trace.status,
    },
    text: { ...messages(trace), "user.id": trace.asker?.id },
  };
}

export function describeStep(span: Span): Description {
  const { name, usage } = span;
  switch (span.kind) {
    case "agent":
      return operation("invoke_agent", name, { "gen_ai.agent.name": name });
    case "handoff":
      return { name: `handoff ${name}`, attributes: {} };
    case "tool":
      return {
        ...operation("execute_tool", name, { "gen_ai.tool.name": name, "gen_ai.tool.type": "function" }),
        text: { "gen_ai.tool.call.arguments": span.input, "gen_ai.tool.call.result": span.output },
      };
    case "model":
      return {
        ...operation("chat", name, {
          "gen_ai.provider.name": "openai",
          "gen_ai.request.model": name,
          "gen_ai.usage.input_tokens": usage?.input,
          "gen_ai.usage.cache_read.input_tokens": usage?.cached,
          "gen_ai.usage.output_tokens": usage?.output,
        }),
        isRemote: true,
        text: messages(span),
      };
  }
}

function operation(kind: string, subject: string, attributes: Attributes): Description {
  return { name: `${kind} ${subject}`, attributes: { "gen_ai.operation.name": kind, ...attributes } };
}

function messages({ input, output }: Pick<Span, "input" | "output">): Attributes {
  const list = (role: string, content: string | undefined): string | undefined =>
    content ? JSON.stringify([{ role, parts: [{ type: "text", content }] }]) : undefined;
  return { "gen_ai.input.messages": list("user", input), "gen_ai.output.messages": list("assistant", output) };
}
