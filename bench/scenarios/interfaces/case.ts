import type { Channel, User } from "../../../test/support/discord/index.ts";

export const WAYS = ["mention", "command", "playground", "terminal", "library"] as const;
export type Way = (typeof WAYS)[number];

/** Each try has a member and a thread of its own, so no limit or history carries over, and the next town. */
export interface Try {
  member: User;
  thread: Channel;
  town: string;
}

/** A row of the table: for each way in that offers it, a function that checks the result and gives the milliseconds. */
export interface Case {
  name: string;
  input: string;
  ways: Partial<Record<Way, (on: Try) => Promise<number>>>;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function expectText(text: string, expected: RegExp | string): void {
  const isRight = typeof expected === "string" ? text.includes(expected) : expected.test(text);
  if (!isRight) throw new Error(`Expected ${String(expected).slice(0, 80)}, and got: ${text.slice(0, 400)}`);
}
