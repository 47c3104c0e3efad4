import { EventEmitter, on } from "node:events";
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { styleText } from "node:util";
import { clip } from "../agent/text.ts";
import type { Reply, Surface, Ticket, Watcher } from "../conversation/surface.ts";

/** The exit status that shells give a command ended by Ctrl-C. */
export const INTERRUPTED = 130;

/** The answer goes to standard output and all else to standard error, so that the answer can be piped. */
export class Terminal implements Surface {
  readonly name = "terminal";
  readonly #events = new EventEmitter<{ reply: [Reply] }>();
  readonly #replies = on(this.#events, "reply");

  /** Nobody waits any more for a question whose terminal has gone. */
  owns(): boolean {
    return false;
  }

  watch(): Watcher {
    return {
      event(event) {
        if (event.type === "tool_started") aside(`→ ${event.call.name} ${clip(event.call.arguments, 200)}`);
      },
      end() {},
    };
  }

  async deliver(_ticket: Ticket, reply: Reply): Promise<string[]> {
    this.#events.emit("reply", reply);
    return [];
  }

  async nextReply(): Promise<Reply> {
    return ((await this.#replies.next()).value as [Reply])[0];
  }
}

export async function show({ kind, text, notices, credits, attachments, liftsAt }: Reply): Promise<void> {
  (kind === "answer" ? console.log : console.error)(printable(text));
  for (const notice of notices) aside(notice);
  if (liftsAt) aside(`The limit lifts at ${new Date(liftsAt).toLocaleString()}.`);
  for (const { name, base64 } of attachments) {
    const path = join(await mkdtemp(join(tmpdir(), "errand-")), basename(name));
    await writeFile(path, base64, "base64");
    aside(`Saved: ${path}`);
  }
  for (const credit of credits) aside(`${credit.text} (${credit.url})`);
}

/** With nobody at a terminal to ask, the answer is no. Ctrl-C and Ctrl-D give no answer. */
export async function askApproval({ approvals }: Reply, signal: AbortSignal): Promise<boolean | undefined> {
  for (const { tool, input } of approvals) console.error(printable(`${tool} ${JSON.stringify(input, undefined, 2)}`));
  if (!process.stdin.isTTY) {
    aside("Denied: that needs approval, and there is no terminal to ask at.");
    return false;
  }
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question("Approve? [y/N] ", { signal }).catch(() => console.error());
  prompt.close();
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer.trim());
}

function aside(text: string): void {
  console.error(styleText("dim", printable(text), { stream: process.stderr }));
}

/** The model's and the tools' text must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replaceAll(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, "\uFFFD");
}
