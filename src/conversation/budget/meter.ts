import type { Log } from "../../agent/log.ts";
import type { Model, ModelReply, ModelRequest } from "../../agent/model.ts";
import { estimateRequest, NO_USAGE, type Usage } from "../../agent/usage.ts";
import { FairQueue } from "../fair-queue.ts";
import type { Policy } from "../options.ts";
import type { Visit } from "../visit.ts";
import type { Budget } from "./budget.ts";

/** How fast a call that was stopped is taken to have written. */
const OUTPUT_TOKENS_PER_SECOND = 100;

/** Every model call passes through here, a summary's and a nested agent's too, to be queued, capped and charged. */
export class Meter {
  readonly #policy: Policy;
  readonly #budget: Budget;
  readonly #log: Log;
  readonly #calls: FairQueue;

  constructor(policy: Policy, budget: Budget, log: Log) {
    this.#policy = policy;
    this.#budget = budget;
    this.#log = log;
    this.#calls = new FairQueue(policy.modelConcurrency);
  }

  /** The same model, on this visit's account. */
  wrap(model: Model, visit: Visit): Model {
    return {
      name: model.name,
      respond: async (request) => {
        const release = await this.#calls.acquire(visit.asker.id, request.signal);
        try {
          return await this.#charge(model, request, visit);
        } finally {
          release();
        }
      },
    };
  }

  async #charge(model: Model, request: ModelRequest, visit: Visit): Promise<ModelReply> {
    const { settings, signal } = request;
    const input = estimateRequest(request);
    const output = Math.min(settings.maxOutputTokens ?? Infinity, this.#policy.maxOutputTokens);
    const hold = await this.#budget.hold(visit, input, output, signal);
    // The accounts in memory have it, and their next write takes it along. The reply is paid for, so it is kept.
    const settle = (usage: Usage, name: string): void =>
      void hold
        .settle({ ...usage, cost: this.#cost(usage, name) })
        .catch((err: unknown) => this.#log.error({ err }, "A model call's usage could not be saved."));
    const startedAt = performance.now();
    let reply: ModelReply;
    try {
      reply = await model.respond({ ...request, settings: { ...settings, maxOutputTokens: hold.maxOutputTokens } });
    } catch (error) {
      // A server bills a call that we gave up on, so stopping or editing a question must not make it free.
      const seconds = Math.floor((performance.now() - startedAt) / 1000);
      const written = Math.min(hold.maxOutputTokens, seconds * OUTPUT_TOKENS_PER_SECOND);
      settle(signal.aborted ? { input, cached: 0, output: written } : NO_USAGE, model.name);
      throw error;
    }
    settle(reply.usage, reply.model);
    return reply;
  }

  #cost({ input, cached, output }: Usage, model: string): number {
    const { prices } = this.#policy;
    // Servers answer with a dated name, such as "gpt-6-luna-2026-10-01", for the one that was asked for.
    const price = prices[model] ?? prices[model.replace(/-\d{4}-\d\d-\d\d$/, "")];
    if (!price) return 0;
    return ((input - cached) * price.input + cached * (price.cached ?? price.input) + output * price.output) / 1e6;
  }
}
