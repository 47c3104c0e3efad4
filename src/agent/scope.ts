import type { Agent } from "./agent.ts";
import type { RunContext } from "./context.ts";
import type { RunEvent } from "./events.ts";
import type { Model } from "./model.ts";
import type { Redact } from "./secrets.ts";
import type { Approval, Frame, RunState } from "./state.ts";
import type { Tool } from "./tool.ts";
import type { Message } from "./transcript.ts";

/** What a run needs from whoever starts it. */
export interface RunEnvironment {
  context: RunContext;
  /** What came before the input. */
  history: readonly Message[];
  signal: AbortSignal;
  /** Resolves an agent's `model` option. */
  model: (choice: string | Model | undefined) => Model;
  emit: (event: RunEvent) => void;
  /** Emit the answer's text as it forms. */
  stream?: boolean;
  /** Added to the instructions of every agent that speaks to the asker. */
  instructions?: string;
  /** A tool that is not allowed is not offered, and is refused if called. */
  allows?: (tool: Tool) => boolean;
  /** Cleans each tool result before the model sees it. */
  redact?: Redact;
  /** Makes the state durable. Awaited before and after a side effect, and after each other step. */
  save?: () => Promise<void>;
  /** Takes the place of `save` after those other steps, which can do no harm if they are taken again. */
  saveSoon?: () => void;
}

/** An environment, with the frame that is being worked on. */
export interface Scope extends RunEnvironment {
  state: RunState;
  frame: Frame;
  /** How many agents used as tools stand above this one. */
  depth: number;
}

export interface Answer {
  status: "answered";
  agent: Agent<unknown>;
  text: string;
  /** The parsed answer, when an `outputType` applies. */
  value?: unknown;
}

export interface Pause {
  status: "paused";
  agent: Agent<unknown>;
  approvals: Approval[];
}

export type Outcome = Answer | Pause;
