import { lazy } from "../agent/lazy.ts";
import type { Model } from "../agent/model.ts";
import { readEnv, SettingsError } from "../env.ts";
import { createModels, modelEnvSchema, type ModelServerSettings, modelSettings } from "../model/index.ts";
import { keepSecret, log } from "./environment.ts";

export type ModelConnection = Omit<ModelServerSettings, "fallback">;

const configured = lazy(() => createModels(modelSettings(readEnv(modelEnvSchema).values), log));

/** A name, or no choice at all, means the server that the environment names. */
export function resolveModel(choice: string | Model | undefined): Model {
  return typeof choice === "object" ? choice : configured().get(choice);
}

/**
 * A model on a server that you name in code. It takes no setting from the environment, so `OPENAI_API_KEY` never
 * reaches that server. Make it once: it remembers what it learns of the server's ways.
 *
 * ```ts
 * const model = connectModel({ baseUrl: "http://localhost:11434/v1", model: "gpt-oss:20b" });
 * const agent = new Agent({ name: "local", model });
 * ```
 */
export function connectModel(connection: ModelConnection): Model {
  const { OPENAI_BASE_URL: address } = modelEnvSchema.shape;
  const problem = address.safeParse(connection.baseUrl).error?.issues[0];
  if (problem) throw new SettingsError(`baseUrl ${problem.message}`);
  keepSecret(connection.apiKey);
  return createModels(connection, log).get();
}
