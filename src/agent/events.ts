import type { ModelReply } from "./model.ts";
import type { Attachment } from "./tool.ts";
import type { Message, ToolCall, ToolMessage } from "./transcript.ts";

/** All that a run tells of itself. Progress, traces and the playground are readers of these. */
export type RunEvent = {
  /** The id of the call that started this agent, when it runs as a tool. */
  parent?: string;
} & (
  | { type: "agent_started"; agent: string }
  /** `input` holds only what is new since the model last spoke. */
  | { type: "model_started"; model: string; input: readonly Message[] }
  | { type: "text"; delta: string }
  /** The text so far is void: the model call starts over. */
  | { type: "text_restarted" }
  | { type: "model_finished"; reply: ModelReply }
  | { type: "tool_started"; call: ToolCall }
  | { type: "tool_finished"; result: ToolMessage }
  | { type: "attachment"; file: Attachment }
  | { type: "handoff"; from: string; to: string }
);
