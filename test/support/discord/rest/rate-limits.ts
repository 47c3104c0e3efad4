import type { RecordedRequest } from "../world/world.ts";

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export function tooManyRequests(seconds: number, global: boolean): Reply {
  return {
    status: 429,
    body: { message: "You are being rate limited.", retry_after: seconds, global, code: 0 },
    headers: {
      "retry-after": String(seconds),
      "x-ratelimit-scope": global ? "global" : "user",
      ...(global && { "x-ratelimit-global": "true" }),
    },
  };
}

/** 50 requests a second in all, and 5 sends or 5 edits in 5 seconds for each channel. */
export class RateLimits {
  readonly #windows = new Map<string, { used: number; endsAt: number }>();

  /** Counts a request made with the bot's token. Gives a 429, or else the headers for its reply. */
  take({ method, route }: RecordedRequest, channelId = ""): Partial<Reply> {
    const overall = this.#count("global", 1000);
    if (overall.used > 50) return tooManyRequests(Math.ceil(overall.seconds), true);
    if (!/^(POST|PATCH) \/channels\/:channel\/messages(\/:message)?$/.test(route)) return {};
    const { used, seconds, endsAt } = this.#count(`${method} ${channelId}`, 5000);
    const refusal = used > 5 ? tooManyRequests(Math.ceil(seconds), false) : undefined;
    const headers = {
      "x-ratelimit-bucket": `${method}-message`,
      "x-ratelimit-limit": "5",
      "x-ratelimit-remaining": String(Math.max(0, 5 - used)),
      "x-ratelimit-reset": String(endsAt / 1000),
      "x-ratelimit-reset-after": String(seconds),
    };
    return { ...refusal, headers: { ...headers, ...refusal?.headers } };
  }

  #count(key: string, ms: number) {
    const at = Date.now();
    let window = this.#windows.get(key);
    if (!window || window.endsAt <= at) this.#windows.set(key, (window = { used: 0, endsAt: at + ms }));
    return { used: ++window.used, endsAt: window.endsAt, seconds: (window.endsAt - at) / 1000 };
  }
}
