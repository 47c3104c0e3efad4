import { z } from "zod";
import type { RunContext } from "./context.ts";
import type { Guardrail } from "./guardrails.ts";
import type { Model, ModelSettings } from "./model.ts";
import { type Tool, tool } from "./tool.ts";
import type { Message } from "./transcript.ts";

/** What follows a tool's result: another model call, or the result itself as the answer. */
export type ToolUseBehavior = "run_llm_again" | "stop_on_first_tool" | readonly string[];

/** Tools that come and go, as an MCP server's do. Called on each turn. */
export type ToolSource = () => readonly Tool[];

export type HistoryFilter = (messages: readonly Message[]) => Message[];

export interface AgentOptions<Output> {
  name: string;
  /** Tells members, and agents that may hand off to this one, what it is for. */
  description?: string;
  /** Keep the text the same from run to run where you can: a change costs the server's prompt cache. */
  instructions?: string | ((context: RunContext) => string | Promise<string>);
  /** A model's name on the configured server, or a model of your own. The configured model unless given. */
  model?: string | Model;
  modelSettings?: ModelSettings;
  tools?: readonly (Tool | ToolSource)[];
  /** Agents that may take the conversation over. Wrap one in `handoff()` to filter the history that it gets. */
  handoffs?: readonly (Agent<unknown> | Handoff)[];
  toolUseBehavior?: ToolUseBehavior;
  /** Makes the answer a validated value instead of text. */
  outputType?: z.ZodType<Output>;
  inputGuardrails?: readonly Guardrail[];
  outputGuardrails?: readonly Guardrail[];
}

/** A tool whose call passes the conversation to another agent. */
export interface Handoff extends Tool {
  readonly target: Agent<unknown>;
  readonly filter?: HistoryFilter;
}

/** A tool whose call runs another agent, whose answer is the result. */
export interface AgentTool extends Tool {
  readonly delegate: Agent<unknown>;
}

const DELEGATE_TIMEOUT_MS = 300_000;

/**
 * A model with instructions and tools. `Output` is the type of its final answer, which follows from `outputType`.
 * An agent holds no conversation, so one agent serves any number of runs at once.
 *
 * ```ts
 * const poet = new Agent({ name: "poet", instructions: "Answer in a haiku." });
 * ```
 */
export class Agent<Output = string> {
  readonly name: string;
  readonly description: string;
  readonly options: Readonly<AgentOptions<Output>>;
  readonly #handoffs: Handoff[] = [];

  constructor(options: AgentOptions<Output>) {
    if (!options.name.trim()) throw new Error("An agent needs a name.");
    this.name = options.name;
    this.description = options.description ?? "";
    this.options = options;
    this.#checkNames(this.tools());
    for (const target of options.handoffs ?? []) this.addHandoff(target);
  }

  /** For two agents that hand off to each other, since one of them has to be made first. */
  addHandoff(target: Agent<unknown> | Handoff): void {
    // Not `instanceof`: a configuration file may import another copy of the package.
    const added = "target" in target ? target : handoff(target);
    this.#checkNames([...this.tools(), added]);
    this.#handoffs.push(added);
  }

  /** Everything that the agent can call just now, handoffs included. */
  tools(): Tool[] {
    const own = (this.options.tools ?? []).flatMap((entry) => (typeof entry === "function" ? entry() : [entry]));
    return [...own, ...this.#handoffs];
  }

  /** Lets another agent put a question to this one. It sees that question alone, and its answer returns to the caller. */
  asTool(options: Partial<Pick<Tool, "name" | "description" | "needsApproval">> = {}): AgentTool {
    const base = tool({
      name: options.name ?? `ask_${slug(this.name)}`,
      description: options.description ?? (this.description || `Put a question to ${this.name}.`),
      needsApproval: options.needsApproval,
      parameters: z.object({ input: z.string() }),
      timeoutMs: DELEGATE_TIMEOUT_MS,
      execute: ({ input }) => input,
    });
    return { ...base, delegate: this };
  }

  /** A copy with some options changed. */
  clone(changes: Partial<AgentOptions<Output>>): Agent<Output> {
    return new Agent({ ...this.options, handoffs: this.#handoffs, ...changes });
  }

  #checkNames(tools: readonly Tool[]): void {
    const names = tools.map(({ name }) => name);
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    if (twice) throw new Error(`The agent "${this.name}" has two tools named "${twice}".`);
  }
}

/** Offers `target` to the model as `transfer_to_<name>`. */
export function handoff(
  target: Agent<unknown>,
  options: { description?: string; filter?: HistoryFilter } = {},
): Handoff {
  const base = tool({
    name: `transfer_to_${slug(target.name)}`,
    description: options.description ?? (target.description || `Hand over to ${target.name}.`),
    execute: () => `Transferred to ${target.name}.`,
  });
  return { ...base, target, filter: options.filter };
}

export function isHandoff(candidate: Tool | undefined): candidate is Handoff {
  return candidate !== undefined && "target" in candidate;
}

export function isAgentTool(candidate: Tool): candidate is AgentTool {
  return "delegate" in candidate;
}

/** Letters of other scripts become their code points, so that such names stay apart. */
function slug(name: string): string {
  const unaccented = name.normalize("NFKD").replaceAll(/\p{M}/gu, "");
  return unaccented
    .toLowerCase()
    .replaceAll(/[^\P{L}a-z]/gu, (letter) => letter.codePointAt(0)!.toString(36))
    .replaceAll(/[^a-z0-9]+/g, "_")
    .slice(0, 52);
}
