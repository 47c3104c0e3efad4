import type { RunContext } from "./context.ts";
import type { Attachment, Credit } from "./tool.ts";

/** An answer that needs no model, in plain text that any surface can lay out. */
export interface Report {
  title: string;
  text: string;
  fields: { name: string; value: string }[];
  chart?: Attachment;
  credits: Credit[];
  /** What the matching tool would have returned, for the channel's history. */
  summary: string;
}

/** A tool's work as a command that a person types, such as `/weather Berlin`. Its errors are fit to show them. */
export interface Shortcut {
  name: string;
  /** Such as "place [days]". */
  usage: string;
  description: string;
  /** Takes all that was typed after the command's name. */
  run(text: string, context: RunContext, signal?: AbortSignal): Promise<Report>;
}
