import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { ChatUpdate, Turn } from "../../../src/web/protocol.ts";
import { PATIENCE } from "../../rig/stage.ts";
import type { Subject } from "../../rig/subject.ts";

/** Uses the playground's API as its page does. */
export class Playground {
  readonly #link: URL;
  readonly #ended = new Map<string, Turn>();
  readonly #updates = new EventEmitter();

  private constructor(link: string) {
    this.#link = new URL(link);
  }

  static async open(bot: Subject): Promise<Playground> {
    const [, link] = await bot.printed(/Playground: (http[^"\s]+)/);
    const playground = new Playground(link!);
    const { body } = await playground.send("GET", "/api/chat");
    createInterface(Readable.fromWeb(body!))
      // The stream ends with the process.
      .on("error", () => {})
      .on("line", (line) => playground.#read(line));
    return playground;
  }

  async send(method: string, path: string, json?: object): Promise<Response> {
    const headers = { authorization: `Bearer ${this.#link.searchParams.get("token")}` };
    const response = await fetch(new URL(path, this.#link), { method, headers, body: JSON.stringify(json) });
    if (!response.ok) throw new Error(`The playground refused ${method} ${path}: ${await response.text()}`);
    return response;
  }

  /** Gives the reply or the report, once the page would show it. */
  async type(text: string): Promise<string> {
    const { id } = (await (await this.send("POST", "/api/chat", { text })).json()) as { id: string };
    const signal = AbortSignal.timeout(PATIENCE.timeout);
    while (!this.#ended.has(id)) await once(this.#updates, "update", { signal });
    const { reply, report } = this.#ended.get(id)!;
    return (
      reply?.text ??
      [report!.title, report!.text, ...report!.fields.map(({ name, value }) => `${name} ${value}`)].join("\n")
    );
  }

  #read(line: string): void {
    if (!line.startsWith("data: ")) return;
    const { changed } = JSON.parse(line.slice("data: ".length)) as ChatUpdate;
    for (const turn of changed) if (turn.reply ?? turn.report) this.#ended.set(turn.id, turn);
    this.#updates.emit("update");
  }
}
