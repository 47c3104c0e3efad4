import type { Agent } from "../agent/agent.ts";
import type { Approval } from "../agent/state.ts";
import type { Attachment, Credit } from "../agent/tool.ts";
import type { Trace } from "../agent/trace.ts";
import type { Message } from "../agent/transcript.ts";
import type { Usage } from "../agent/usage.ts";
import type { SavedRun } from "./saved-run.ts";

interface Progress {
  /** The agent that spoke last, which after a handoff is not the one that was run. */
  lastAgent: Agent<unknown>;
  /** The tokens of every model call so far, those before a pause included. */
  usage: Usage;
  /** What the asker should be told beside the answer, such as that a side effect's outcome is unknown. */
  notices: string[];
  trace: Trace;
}

export interface RunResult<Output = string> extends Progress {
  status: "answered";
  /** A value of the `outputType` of the agent that was run, or else text. */
  finalOutput: Output;
  /** The input and all that followed. Add a user message to make it the next run's input. */
  history: Message[];
  /** Files that tools made, such as a forecast's chart. */
  attachments: Attachment[];
  /** Sources that must be named wherever the answer is shown. */
  credits: Credit[];
}

/** A run that waits for a person. Keep `state` for as long as you like, and give it to `resume`. */
export interface PausedRun extends Progress {
  status: "paused";
  approvals: Approval[];
  state: SavedRun;
}

/** A call needs approval, and the run had no `approve` option. The call did not run, and `paused` can be resumed. */
export class ApprovalError extends Error {
  override readonly name = "ApprovalError";
  readonly #paused: PausedRun;

  constructor(paused: PausedRun) {
    const tools = paused.approvals.map(({ tool }) => tool).join(", ");
    super(`Approval is needed for ${tools}. Pass \`approve\` to the run: a function, or "later" to pause.`);
    this.#paused = paused;
  }

  /** Not a field, lest the conversation be logged with the error. */
  get paused(): PausedRun {
    return this.#paused;
  }
}
