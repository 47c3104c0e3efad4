import { autocomplete, confirm, select, text } from "@clack/prompts";
import { SILENT } from "../../agent/log.ts";
import { ModelError } from "../../agent/model.ts";
import { createModels, type ModelServerSettings, modelSettings } from "../../model/index.ts";
import { serverUrl } from "../../model/server.ts";
import { checkModel, modelFailure } from "../doctor/model.ts";
import { say, whileShowing } from "../screen.ts";
import type { EnvValues } from "../settings.ts";
import { printable } from "../terminal.ts";
import { answer, askSecret, read, tell, whatNext } from "./prompts.ts";
import type { Changes } from "./save.ts";

interface Provider {
  label: string;
  hint: string;
  /** A hosted service's is fixed. Another's is a suggestion. */
  baseUrl?: string;
  /** Where a hosted service gives out keys. */
  keysAt?: string;
  advice?: string;
}

const PROVIDERS: Provider[] = [
  { label: "OpenAI", hint: "needs a key", keysAt: "https://platform.openai.com/api-keys" },
  {
    label: "Ollama",
    hint: "on your own machine",
    baseUrl: "http://localhost:11434/v1",
    advice: "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or it may cut long conversations short.",
  },
  {
    label: "LM Studio",
    hint: "on your own machine",
    baseUrl: "http://localhost:1234/v1",
    advice: "Load a model in LM Studio, and start its server.",
  },
  {
    label: "OpenRouter",
    hint: "needs a key",
    baseUrl: "https://openrouter.ai/api/v1",
    keysAt: "https://openrouter.ai/keys",
  },
  { label: "Another URL", hint: "llama.cpp, vLLM, or any OpenAI-compatible server" },
];
const NOT_FOR_CHAT = /embed|whisper|tts|dall-e|moderation|transcribe|realtime|rerank/i;
/** A longer list gets a search box. */
const SHORT_LIST = 10;

type Choice = Pick<ModelServerSettings, "baseUrl" | "apiKey" | "model">;

export async function setUpModel(env: EnvValues): Promise<Changes> {
  const now = modelSettings(env);
  const server = serverUrl(now.baseUrl);
  const message = `Keep ${printable(now.model ?? "the model")} at ${server.host}?`;
  const keeps = (now.baseUrl ?? now.apiKey) !== undefined && (await answer(confirm({ message })));
  let choice = keeps ? now : await choose(now);

  for (;;) {
    const settings = { ...now, ...choice };
    const finding = await whileShowing("Asking the model to call a tool", checkModel(settings, env.MAX_OUTPUT_TOKENS));
    tell(finding, variablesOf(choice));
    const next = finding.level === "error" ? await whatNext("Choose another model or server") : "keep";
    if (next === "keep") return choice === now ? {} : variablesOf(choice);
    if (next === "change") choice = await choose(settings);
  }
}

function variablesOf({ baseUrl, apiKey, model }: Choice): Changes {
  return { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, OPENAI_MODEL: model };
}

async function choose(now: ModelServerSettings): Promise<Choice> {
  let server = await askServer(now);
  for (;;) {
    const models = createModels({ ...server, timeoutMs: now.timeoutMs }, SILENT);
    const listed = await whileShowing("Asking for its models", models.list()).catch((error: unknown) => error);
    // Before it has chosen, the model layer knows a name only on OpenAI: that of its default.
    const likely = [now.model, models.get().name];
    if (Array.isArray(listed)) return { ...server, model: await askModel(listed as string[], likely) };

    tell({ ...modelFailure(listed), mend: undefined }, variablesOf(server));
    if (listed instanceof ModelError && listed.kind === "key_refused") {
      const apiKey = await askSecret("OPENAI_API_KEY", "The server's API key (Enter for other choices)");
      if (apiKey) {
        server = { ...server, apiKey };
        continue;
      }
    }
    const next = await whatNext("Choose another server");
    if (next === "keep") return { ...server, model: await askModel([], likely) };
    if (next === "change") server = await askServer(now);
  }
}

async function askServer(now: ModelServerSettings): Promise<Choice> {
  const options = PROVIDERS.map((value) => ({ value, label: value.label, hint: value.hint }));
  const provider = await answer(select({ message: "Where does the model run?", options }));
  if (provider.advice) say("info", provider.advice);
  const baseUrl = provider.keysAt ? provider.baseUrl : await askAddress(provider.baseUrl);
  // A key goes only to the server that it was given for.
  const known = serverUrl(baseUrl).origin === serverUrl(now.baseUrl).origin ? now.apiKey : undefined;
  if (provider.baseUrl && !provider.keysAt) return { baseUrl, apiKey: known };

  const source = provider.keysAt ? `, from ${provider.keysAt}` : "";
  const empty = known ? " (Enter keeps the current one)" : provider.keysAt ? "" : " (Enter if it needs none)";
  const refusal = empty ? undefined : `${provider.label} needs a key.`;
  return { baseUrl, apiKey: (await askSecret("OPENAI_API_KEY", `The API key${source}${empty}`, refusal)) ?? known };
}

function askAddress(initialValue: string | undefined): Promise<string> {
  return askText("OPENAI_BASE_URL", "The server's address, such as http://localhost:8080/v1", initialValue);
}

async function askModel(listed: readonly string[], likely: readonly (string | undefined)[]): Promise<string> {
  const names = listed.filter((name) => !NOT_FOR_CHAT.test(name) && !/\p{C}/u.test(name)).sort();
  if (names.length === 0) return askText("OPENAI_MODEL", "The server lists no model. Which one will it run?");
  const initialValue = likely.find((name) => name !== undefined && names.includes(name));
  const choices = { options: names.map((value) => ({ value })), initialValue, maxItems: SHORT_LIST };
  if (names.length <= SHORT_LIST) return answer(select({ ...choices, message: "Which model?" }));
  const validate = (name: unknown): string | undefined => (name ? undefined : "No model has that in its name.");
  return answer(autocomplete({ ...choices, message: "Which model? Type to search.", validate }));
}

async function askText(
  name: "OPENAI_BASE_URL" | "OPENAI_MODEL",
  message: string,
  initialValue?: string,
): Promise<string> {
  const validate = (typed: string | undefined): string | undefined => {
    const { value, problem } = read(name, typed);
    return problem ?? (value ? undefined : "It cannot be empty.");
  };
  return read(name, await answer(text({ message, initialValue, validate }))).value!;
}
