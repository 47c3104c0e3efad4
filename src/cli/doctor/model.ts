import { type Model, ModelError, type ModelFailure, type ModelRequest } from "../../agent/model.ts";
import { SILENT } from "../../agent/log.ts";
import { messageOf } from "../../agent/text.ts";
import type { Message } from "../../agent/transcript.ts";
import { UNTRUSTED } from "../../model/failure.ts";
import { createModels, type ModelServerSettings } from "../../model/index.ts";
import { serverUrl } from "../../model/server.ts";
import { calculator } from "../../tools/calculator/index.ts";
import { failed, type Finding, passed } from "./finding.ts";

const QUESTION: Message = { role: "user", text: "What is 48271 * 9973? Use the calculator." };
const PRODUCT = String(48_271 * 9973);

/** `prefix` starts the names of that server's settings. */
const MENDS: Record<ModelFailure, (prefix: string) => string> = {
  key_refused: (prefix) => `Put a key that this server accepts in ${prefix}_API_KEY.`,
  out_of_credit: () => "Add credit to the account, or raise its spending limit.",
  model_unknown: (prefix) => `Set ${prefix}_MODEL to a model that the server lists. \`errand setup\` shows them.`,
  unreachable: (prefix) => `Start the server, or correct ${prefix}_BASE_URL.`,
  timed_out: () => "Try again once the model has loaded, or raise OPENAI_TIMEOUT_SECONDS.",
  rate_limited: () => "Try again in a minute, or raise the account's limits.",
  context_overflow: () => "Give the model a larger context window.",
  rejected: (prefix) => `Check ${prefix}_BASE_URL and OPENAI_API, and that the server has tool calls turned on.`,
  server_error: () => "Try again, and read the server's own log.",
};

export function modelFailure(error: unknown, prefix = "OPENAI"): Finding {
  if (!(error instanceof ModelError)) return failed("No model is chosen.", messageOf(error));
  if (error.detail.endsWith(UNTRUSTED))
    return failed(`${error.message} ${error.detail.replace(UNTRUSTED, "")}`, UNTRUSTED);
  return failed(`${error.message} ${error.detail}`, MENDS[error.kind](prefix));
}

/** Has the model call a tool and read its result. No fallback may answer for it. */
export async function checkModel(
  settings: ModelServerSettings,
  maxOutputTokens: number,
  prefix?: string,
): Promise<Finding> {
  const models = createModels({ ...settings, fallback: undefined }, SILENT);
  try {
    const name = await models.defaultName();
    const label = `${name} at ${serverUrl(settings.baseUrl).host}`;
    if (await callsTool(models.get(name), maxOutputTokens)) return passed(`${label} calls tools.`);
    return failed(
      `${label} answers, but did not call the tool that it was told to.`,
      "Choose a model that supports tool calls. Start llama.cpp with --jinja, and vLLM with --enable-auto-tool-choice.",
    );
  } catch (error) {
    return modelFailure(error, prefix);
  }
}

async function callsTool(model: Model, maxOutputTokens: number): Promise<boolean> {
  const request: ModelRequest = {
    instructions: "Get sums from tools, never by guessing.",
    messages: [QUESTION],
    tools: [calculator],
    settings: { maxOutputTokens },
    signal: new AbortController().signal,
  };
  const { message } = await model.respond(request);
  const calls = message.calls ?? [];
  if (!calls.some((call) => call.name === calculator.name && !call.cut && /48,?271/.test(call.arguments))) return false;
  // Some servers take the call, and then refuse its result.
  const results = calls.map(({ id, name }): Message => ({ role: "tool", callId: id, name, text: PRODUCT }));
  await model.respond({ ...request, messages: [QUESTION, message, ...results] });
  return true;
}
