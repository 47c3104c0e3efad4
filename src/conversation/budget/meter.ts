import type { Model, ModelReply, ModelRequest } from "../../agent/model.ts";
import { estimateRequest, type Usage } from "../../agent/usage.ts";
import { FairQueue } from "../fair-queue.ts";
import type { Policy } from "../options.ts";
import type { Visit } from "../visit.ts";
import type { Budget } from "./budget.ts";

/** Every model call passes through here, a summary's and a nested agent's too, to be queued, capped and charged. */
export class Meter {
  readonly #policy: Policy;
  readonly #budget: Budget;
  readonly #calls: FairQueue;

  constructor(policy: Policy, budget: Budget) {
    this.#policy = policy;
    this.#budget = budget;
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
    const hold = await this.#budget.hold(visit, input, output);
    let reply: ModelReply;
    try {
      reply = await model.respond({ ...request, settings: { ...settings, maxOutputTokens: hold.maxOutputTokens } });
    } catch (error) {
      // A server bills a call that we gave up on, so stopping or editing a question must not make it free.
      const usage = { input: signal.aborted ? input : 0, cached: 0, output: 0 };
      await hold.settle({ ...usage, cost: this.#cost(usage, model.name) });
      throw error;
    }
    await hold.settle({ ...reply.usage, cost: this.#cost(reply.usage, reply.model) });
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
