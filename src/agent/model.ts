import type { AssistantMessage, Message } from "./transcript.ts";
import type { Usage } from "./usage.ts";

export type JsonSchema = Record<string, unknown>;

/** What a model is told about a tool. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
}

export interface ModelSettings {
  temperature?: number;
  topP?: number;
  maxOutputTokens?: number;
  reasoningEffort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
}

export interface ModelRequest {
  instructions: string;
  /** Every call has its result. Two user or assistant messages may stand in a row. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** The answer must be JSON that fits this schema. */
  outputSchema?: JsonSchema;
  settings: ModelSettings;
  signal: AbortSignal;
  /** Present when somebody watches the answer form. `restart` voids the text so far, before a retry. */
  stream?: { text(delta: string): void; restart(): void };
}

export interface ModelReply {
  /** After a refusal, its text is the refusal. */
  message: AssistantMessage;
  finish: "stop" | "length" | "refusal";
  /** Estimated when the server reports none. */
  usage: Usage;
  /** The model that answered, which is the fallback when the first failed. */
  model: string;
  /** Sentences that the asker should read, such as that the model could not see their picture. */
  notices?: string[];
}

/** One language model. `respond` has already retried what can be retried when it throws a `ModelError`. */
export interface Model {
  readonly name: string;
  respond(request: ModelRequest): Promise<ModelReply>;
}

const FAILURES = {
  key_refused: "The model server refused the API key.",
  out_of_credit: "The model account is out of credit.",
  model_unknown: "The model server does not know the configured model.",
  unreachable: "The model server is unreachable.",
  timed_out: "The model server took too long to answer.",
  rate_limited: "The model server is limiting requests just now.",
  context_overflow: "That is more than the model can read at once.",
  rejected: "The model server rejected the request.",
  server_error: "The model server failed.",
} as const;

export type ModelFailure = keyof typeof FAILURES;

/** `message` is fit for a member to read. `detail` is the server's own account, for the log. */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly kind: ModelFailure;
  readonly detail: string;

  constructor(kind: ModelFailure, detail: string) {
    super(FAILURES[kind]);
    this.kind = kind;
    this.detail = detail;
  }
}
