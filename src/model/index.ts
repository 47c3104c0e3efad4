import type { Log } from "../agent/log.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest } from "../agent/model.ts";
import { Endpoint } from "./endpoint.ts";
import { Failure, isTransient } from "./failure.ts";
import { withRetries } from "./retries.ts";
import { Server, serverUrl } from "./server.ts";
import type { ModelServerSettings } from "./settings.ts";
import { truncationIn } from "./truncation.ts";

export { modelEnvSchema, type ModelServerSettings, modelSettings } from "./settings.ts";

export interface Models {
  /** The same `Model` for the same name. With no name, the default model, which is looked up on first use. */
  get(name?: string): Model;
  /** Rejects with the mend when the settings name no model that can be used, and with a `ModelError` when the server fails. */
  defaultName(): Promise<string>;
  /** Loads the `openai` package, which the first call would otherwise wait for. */
  preload(): Promise<void>;
  /** Asks the server, once, with no retry. */
  list(): Promise<string[]>;
  /** Judged from the latest calls, for the owner to read. Makes no request. */
  health(): { ok: boolean; problem?: string };
}

const OPENAI_DEFAULT = "gpt-6-luna";
/** After an outage the fallback goes first for this long, so that not every turn sits through the retries. */
const REST_MS = 30_000;
/** Short prompts pass whole, so they do not show that a truncation was mended. */
const TRUNCATION_MEMORY_MS = 3_600_000;

export function createModels(settings: ModelServerSettings, log: Log): Models {
  const server = new Server(settings);
  const second = fallbackSettings(settings);
  const fallback = second && new Endpoint(new Server(second), second.model, second.stream, log);
  const models = new Map<string | undefined, Model>();
  const endpoints = new Map<string, Endpoint>();
  let chosen = settings.model ?? (server.isOpenAI ? OPENAI_DEFAULT : undefined);
  let problem: string | undefined;
  let truncation: { problem: string; until: number } | undefined;

  async function choose(signal?: AbortSignal): Promise<string> {
    if (chosen) return chosen;
    const names = (await server.list(signal)).filter((name) => !/embed/i.test(name));
    if (names.length === 1) return (chosen = names[0]!);
    const mend = names.length
      ? `Set OPENAI_MODEL to one of: ${names.join(", ")}`
      : "Load a model on it, or set OPENAI_MODEL";
    throw new Failure("model_unknown", `The model server offers ${names.length} models. ${mend}`);
  }

  async function ask(endpoint: Endpoint, request: ModelRequest): Promise<ModelReply> {
    const reply = await endpoint.respond(request);
    const found = endpoint.server.isOpenAI ? undefined : truncationIn(request, reply);
    if (found && !currentTruncation()) log.warn({ model: endpoint.name }, found);
    if (found) truncation = { problem: found, until: Date.now() + TRUNCATION_MEMORY_MS };
    return reply;
  }

  function currentTruncation(): string | undefined {
    return truncation && truncation.until > Date.now() ? truncation.problem : undefined;
  }

  async function askFirst(given: string | undefined, request: ModelRequest): Promise<ModelReply> {
    const name = given ?? chosen ?? (await withRetries(() => choose(request.signal), request.signal, log));
    const endpoint = endpoints.get(name) ?? new Endpoint(server, name, settings.stream, log);
    endpoints.set(name, endpoint);
    const reply = await ask(endpoint, request);
    problem = undefined;
    return reply;
  }

  /** The fallback's reply, or nothing when it fails too: the first model's failure is the one to tell. */
  async function askFallback(request: ModelRequest): Promise<ModelReply | undefined> {
    try {
      return fallback && (await ask(fallback, request));
    } catch (error) {
      if (!isOutage(error)) throw error;
      log.warn({ model: fallback?.name, kind: error.kind, detail: error.detail }, "The fallback model failed");
      return undefined;
    }
  }

  function createModel(name: string | undefined): Model {
    let restsUntil = 0;
    return {
      get name(): string {
        return name ?? chosen ?? "default";
      },
      async respond(request) {
        const isResting = Date.now() < restsUntil;
        const early = isResting ? await askFallback(request) : undefined;
        if (early) return early;
        if (isResting) restsUntil = 0;
        try {
          return await askFirst(name, request);
        } catch (error) {
          if (!isOutage(error)) throw error;
          problem = `${error.message} ${error.detail}`;
          const reply = isResting ? undefined : await askFallback(request);
          if (!reply) throw error;
          log.warn({ model: reply.model, kind: error.kind, detail: error.detail }, "The fallback model answered");
          problem = `The fallback model is answering. ${error.message} ${error.detail}`;
          if (isTransient(error)) restsUntil = Date.now() + REST_MS;
          return reply;
        }
      },
    };
  }

  return {
    get(name = settings.model) {
      const model = models.get(name) ?? createModel(name);
      models.set(name, model);
      return model;
    },
    async defaultName() {
      if (server.lacksKey) throw new Error("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server other than OpenAI's.");
      return choose().catch((error: unknown) => {
        throw error instanceof ModelError && error.kind === "model_unknown" ? new Error(error.detail) : error;
      });
    },
    preload: () => server.preload(),
    list: () => server.list(),
    health() {
      const found = problem ?? currentTruncation();
      return found ? { ok: false, problem: found } : { ok: true };
    },
  };
}

/** An overflow is the caller's to mend, by shortening the history. */
function isOutage(error: unknown): error is ModelError {
  return error instanceof ModelError && error.kind !== "context_overflow";
}

/** The fallback model as settings of its own. A key goes to no server but the one that it was given for. */
export function fallbackSettings(first: ModelServerSettings): (ModelServerSettings & { model: string }) | undefined {
  if (!first.fallback) return undefined;
  const { model, baseUrl = first.baseUrl, apiKey, api } = first.fallback;
  const shared = serverUrl(baseUrl).href === serverUrl(first.baseUrl).href ? first : {};
  const { stream, timeoutMs } = first;
  return { model, baseUrl, apiKey: apiKey ?? shared.apiKey, api: api ?? shared.api, stream, timeoutMs };
}
