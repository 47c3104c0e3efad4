import { z } from "zod";
import type { ToolSpec } from "../../agent/model.ts";
import type { Usage } from "../../agent/usage.ts";
import type { SentMessage } from "../request/history.ts";
import type { Prompt } from "../request/prompt.ts";
import type { Receiver } from "../server.ts";

/** A call as it came. Any of its fields may be empty. */
export interface DraftCall {
  id: string;
  name: string;
  arguments: string;
}

/** What a reply holds besides its text, in the same shape for both APIs. */
export interface Draft {
  /** Absent until the server says that the reply is over. */
  end?: "stop" | "length" | "filtered";
  refusal: string;
  reasoning: string;
  calls: DraftCall[];
  usage?: Usage;
}

export interface Reader extends Receiver {
  readonly draft: Draft;
  /** What the server wants back with this reply, if anything. Asked once the reply is over. */
  state(hasCalls: boolean): unknown;
}

/** All that the form of a message may depend on, besides its neighbours. */
export type Ways = Pick<Prompt, "model" | "quirks">;

export interface Api {
  readonly path: string;
  /** The name of the request's list of messages. */
  readonly transcript: string;
  /** All of a request but that list and its tools. */
  fields(prompt: Prompt): Record<string, unknown>;
  /** What the list begins with. */
  opening(prompt: Prompt): object[];
  /** A stretch of the list. */
  items(messages: readonly SentMessage[], ways: Ways, isLast: boolean): object[];
  tool(tool: ToolSpec): object;
  /** `onText` gets the content as it comes, with any markup still in it. */
  reader(onText: (text: string) => void): Reader;
}

export const text = z.string().nullish();
export const count = z.number().nonnegative().nullish().catch(undefined);

/** Some builds of llama.cpp send arguments as an object. */
export function argumentText(given: unknown): string {
  if (given === undefined || given === null) return "";
  return typeof given === "string" ? given : JSON.stringify(given);
}
