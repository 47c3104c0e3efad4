import type { Log } from "../agent/log.ts";
import type { ModelReply, ModelRequest } from "../agent/model.ts";
import { chat } from "./api/chat.ts";
import { responses } from "./api/responses.ts";
import { Failure } from "./failure.ts";
import { defaultEffort, isLasting, mendFor, type Quirk } from "./quirks.ts";
import { LiveText } from "./reply/live-text.ts";
import { Markup } from "./reply/markup.ts";
import { replyFrom } from "./reply/reply.ts";
import { bodyOf } from "./request/body.ts";
import { portableId } from "./request/history.ts";
import { type Prompt, promptFor } from "./request/prompt.ts";
import { withRetries } from "./retries.ts";
import type { Server } from "./server.ts";

const APIS = { chat, responses };

/** Families whose chat templates write the opening `<think>` themselves. */
const MAY_BEGIN_IN_THOUGHT = /\br1\b|qwq|qwen-?3|think|reason|glm|minimax|nemotron|deepseek/i;

/** One model on one server, with what has been learned of its ways. */
export class Endpoint {
  readonly name: string;
  readonly server: Server;
  readonly #origin: string;
  readonly #stream: boolean | undefined;
  readonly #log: Log;
  readonly #learned = new Set<Quirk>();
  /** Whether its content begins as reasoning with no tag to say so. Unless "no", a stream waits for `</think>`. */
  #beginsInThought: "no" | "maybe" | "yes";

  constructor(server: Server, name: string, stream: boolean | undefined, log: Log) {
    this.name = name;
    this.server = server;
    this.#origin = portableId(`${server.api} ${server.url.origin}${server.url.pathname} ${name}`);
    this.#stream = stream;
    this.#log = log;
    this.#beginsInThought = MAY_BEGIN_IN_THOUGHT.test(name) ? "maybe" : "no";
  }

  respond(given: ModelRequest): Promise<ModelReply> {
    const reasoningEffort = given.settings.reasoningEffort ?? defaultEffort(this.name);
    const request = { ...given, settings: { ...given.settings, reasoningEffort } };
    const quirks = new Set(this.#learned);
    return withRetries(() => this.#negotiate(request, quirks), request.signal, this.#log);
  }

  /** Changes the request for as long as the server names something that can be changed. Each mend is tried once. */
  async #negotiate(request: ModelRequest, quirks: Set<Quirk>): Promise<ModelReply> {
    const stream = this.#stream ?? request.stream !== undefined;
    const target = { model: this.name, origin: this.#origin, isOpenAI: this.server.isOpenAI, stream };
    for (;;) {
      const prompt = promptFor(request, target, quirks);
      const fields = APIS[this.server.api].fields(prompt);
      const live = new LiveText(request.stream);
      try {
        const reply = await this.#ask(request, prompt, fields, live);
        live.settle(reply.message.text);
        this.#remember(quirks);
        return reply;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        live.void();
        const mend = mendFor(error, request, fields, quirks);
        if (!mend) throw error;
        quirks.add(mend);
      }
    }
  }

  async #ask(
    request: ModelRequest,
    prompt: Prompt,
    fields: Record<string, unknown>,
    live: LiveText,
  ): Promise<ModelReply> {
    const api = APIS[this.server.api];
    const mayBeThought = (): boolean => this.#beginsInThought !== "no" && !markup.hasThought && !reader.draft.reasoning;
    const markup: Markup = new Markup(
      (text) => live.add(text, !prompt.stream || mayBeThought()),
      () => live.void(),
    );
    const reader = api.reader((text) => markup.push(text));
    await this.server.post(api.path, bodyOf(api, prompt, fields), reader, request.signal);
    const { end, calls } = reader.draft;
    if (!end) throw new Failure("server_error", "The reply ended before it was complete.");
    markup.end(end === "length");

    const isAllThought = end === "length" && this.#beginsInThought === "yes" && mayBeThought();
    if (markup.beganInThought) this.#beginsInThought = "yes";
    else if (end === "stop" && !calls.length) this.#beginsInThought = this.#beginsInThought === "yes" ? "maybe" : "no";
    return replyFrom(reader, markup, request, prompt, isAllThought);
  }

  /** Only a mend that worked is kept, so a misread complaint changes no later request. */
  #remember(quirks: Set<Quirk>): void {
    for (const quirk of quirks) {
      if (!isLasting(quirk) || this.#learned.has(quirk)) continue;
      this.#learned.add(quirk);
      this.#log.info({ model: this.name, quirk }, "Adapted requests to what the model server takes");
    }
  }
}
