import { z } from "zod";

export type ApiName = "chat" | "responses";

export interface ModelServerSettings {
  /** OpenAI's when absent. */
  baseUrl?: string;
  apiKey?: string;
  /** When absent: `gpt-6-luna` on OpenAI, and elsewhere the server's only model. */
  model?: string;
  /** When absent: `responses` on OpenAI, else `chat`. */
  api?: ApiName;
  /** When absent, a reply is streamed only while somebody watches it form. */
  stream?: boolean;
  /** The longest wait for a plain reply, or between two pieces of a streamed one. */
  timeoutMs?: number;
  /** Answers when the first model cannot. It shares the first one's key and API only on the same server. */
  fallback?: { model: string; baseUrl?: string; apiKey?: string; api?: ApiName };
}

const address = z.url({
  protocol: /^https?$/,
  error: "must be an http or https address, such as http://localhost:11434/v1",
});
const key = z
  .string()
  .trim()
  .regex(/^[!-~]+$/, "must be the key alone, with no spaces or special characters: copy it again");
const name = z.string().trim().min(1, "must be the name of a model, as the server lists it");
const SECONDS = "must be a number of seconds, above 0 and at most 3600";

/** The environment variables of the model layer. The caller removes empty ones first. */
export const modelEnvSchema = z.object({
  OPENAI_API_KEY: key.optional().describe("The model server's key. A server other than OpenAI's may need none."),
  OPENAI_BASE_URL: address.optional().describe("The address of an OpenAI-compatible server. Default: OpenAI."),
  OPENAI_MODEL: name
    .optional()
    .describe("The model. Default: gpt-6-luna on OpenAI, elsewhere the server's only model."),
  OPENAI_API: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["chat", "responses"], { error: 'must be "chat" or "responses"' }))
    .optional()
    .describe("chat or responses. Default: responses on OpenAI, else chat."),
  OPENAI_STREAM: z
    .stringbool({ error: 'must be "true" or "false"' })
    .optional()
    .describe("true or false forces streaming. Default: stream only while somebody watches the answer form."),
  OPENAI_TIMEOUT_SECONDS: z.coerce
    .number({ error: SECONDS })
    .positive(SECONDS)
    .max(3600, SECONDS)
    .optional()
    .describe("The longest wait for a reply, or between two pieces of a streamed one. Default: 120."),
  FALLBACK_MODEL: name.optional().describe("A model that answers when the first cannot. Default: none."),
  FALLBACK_BASE_URL: address.optional().describe("The fallback model's server. Default: the first model's."),
  FALLBACK_API_KEY: key.optional().describe("That server's key. OPENAI_API_KEY never goes to another server."),
});

/** Throws when the variables do not fit together. */
export function modelSettings(env: z.output<typeof modelEnvSchema>): ModelServerSettings {
  const { FALLBACK_MODEL: model, FALLBACK_BASE_URL: baseUrl, FALLBACK_API_KEY: apiKey } = env;
  if (!model && (baseUrl || apiKey))
    throw new Error("FALLBACK_MODEL is missing: name the fallback model, or remove the other FALLBACK_ settings.");
  return {
    baseUrl: env.OPENAI_BASE_URL,
    apiKey: env.OPENAI_API_KEY,
    model: env.OPENAI_MODEL,
    api: env.OPENAI_API,
    stream: env.OPENAI_STREAM,
    timeoutMs: env.OPENAI_TIMEOUT_SECONDS && Math.ceil(env.OPENAI_TIMEOUT_SECONDS * 1000),
    fallback: model ? { model, baseUrl, apiKey } : undefined,
  };
}
