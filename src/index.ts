/**
 * Errand as a library, and the parts that `errand.config.ts` is written with. It loads no Discord, store or web code.
 *
 * ```ts
 * import { Agent, run } from "errand-bot";
 *
 * const poet = new Agent({ name: "poet", instructions: "Answer in a haiku." });
 * const { finalOutput } = await run(poet, "What is recursion?");
 * ```
 *
 * @module
 */
export { z } from "zod";

export { Agent, handoff } from "./agent/agent.ts";
export type { AgentOptions, AgentTool, Handoff, HistoryFilter, ToolSource, ToolUseBehavior } from "./agent/agent.ts";
export type { RunContext } from "./agent/context.ts";
export type { RunEvent } from "./agent/events.ts";
export { type Guardrail, GuardrailError } from "./agent/guardrails.ts";
export { ModelError } from "./agent/model.ts";
export type { Model, ModelFailure, ModelReply, ModelRequest, ModelSettings } from "./agent/model.ts";
export { OutputError } from "./agent/output.ts";
export type { Approval } from "./agent/state.ts";
export { type Attachment, type Credit, type Tool, tool, type ToolContext, type ToolOptions } from "./agent/tool.ts";
export type { Span, Trace } from "./agent/trace.ts";
export { type Message, type Picture, type ToolCall, withoutToolTraffic } from "./agent/transcript.ts";
export type { Usage } from "./agent/usage.ts";
export { type Config, defineConfig } from "./config.ts";
export { SettingsError } from "./env.ts";
export { type BuiltInTools, builtInTools } from "./library/built-in-tools.ts";
export { connectModel, type ModelConnection } from "./library/models.ts";
export { ApprovalError, type PausedRun, type RunResult } from "./library/results.ts";
export { type Decisions, resume, run } from "./library/run.ts";
export type { PausableOptions, RunOptions } from "./library/runner.ts";
export type { SavedRun } from "./library/saved-run.ts";
export { type RunStream, stream } from "./library/stream.ts";
export { flushTraces, trace } from "./library/tracing.ts";
