import type { Trace } from "../agent/trace.ts";
import type { CommandHelp } from "./chat/commands.ts";
import type { Turn } from "./chat/turn.ts";

export type { Attachment, Credit } from "../agent/tool.ts";
export type { Span, Trace } from "../agent/trace.ts";
export type { Usage } from "../agent/usage.ts";
export type { Reply } from "../conversation/surface.ts";
export type { CommandHelp } from "./chat/commands.ts";
export type { ShownReport, Step, Turn } from "./chat/turn.ts";

/** `GET /api/setup` */
export interface Setup {
  /** The first is the default. */
  agents: { name: string; description: string }[];
  commands: CommandHelp[];
}

/** An event of `GET /api/chat`. */
export interface ChatUpdate {
  /** Every turn of the chat, oldest first. */
  ids: string[];
  /** Those that this stream has not sent as they now stand. */
  changed: Turn[];
}

export type RunSummary = Omit<Trace, "spans" | "output">;

/** `GET /api/traces` */
export interface RunsPage {
  runs: RunSummary[];
  workflows: string[];
  /** The `before` of the next page, if there is one. */
  next?: number;
}
