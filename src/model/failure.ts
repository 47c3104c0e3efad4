import { ModelError, type ModelFailure } from "../agent/model.ts";
import type { Redact } from "../agent/secrets.ts";
import { isObject } from "./json.ts";

/** One failed attempt, with what is needed to choose the next step. */
export class Failure extends ModelError {
  /** The server's code, parameter and message, for matching. It may hold secrets or members' words: never log it. */
  readonly #account: string;
  readonly retryAfterMs: number | undefined;

  constructor(kind: ModelFailure, detail: string, account = detail, retryAfterMs?: number) {
    super(kind, detail);
    this.#account = account;
    this.retryAfterMs = retryAfterMs;
  }

  says(pattern: RegExp): boolean {
    return pattern.test(this.#account);
  }
}

const TRANSIENT = new Set<ModelFailure>(["unreachable", "timed_out", "rate_limited", "server_error"]);

export const UNTRUSTED = "To trust a private authority, name its certificate file in NODE_EXTRA_CA_CERTS.";

export function isTransient({ kind, detail }: ModelError): boolean {
  return TRANSIENT.has(kind) && !detail.endsWith(UNTRUSTED);
}

const any = (...phrases: string[]): RegExp => new RegExp(phrases.join("|"), "i");

export const MALFORMED_CALL = any(
  "tool_use_failed",
  "error parsing tool call",
  "failed to parse (tool call|input at pos)",
  "malformed_function_call",
);
export const NO_VISION = any(
  "image input is not supported",
  "unknown variant .image_url",
  "support (image|vision)",
  "image_url is only supported",
  "not a multimodal model",
  "content must be a string",
);
export const BAD_PICTURE = any(
  "(invalid|unsupported)[ _](base64[ _])?image",
  "image_parse_error",
  "(load|decode|process) (the )?(input )?image",
  "valid image",
  "image.{0,40}(too large|exceeds)",
  "too many images",
  "at most \\d+ image",
);
export const BAD_SCHEMA = any(
  "schema conversion failed",
  "invalid (json )?schema",
  "invalid_function_parameters",
  "(parse|compile|initialize) (the )?(grammar|samplers)",
  "function_declarations",
  "tools\\W{1,2}\\d+\\W{1,2}(function\\W)?parameters",
);
const NO_TOOLS = any("--jinja", "--enable-auto-tool-choice", "does not support tools", "support tool use");
const OUT_OF_CREDIT = any(
  "insufficient[_ ](quota|balance|credits)",
  "credit[_ ]balance",
  "(spend|usage)_limit_exceeded",
);
const OVERFLOW = any(
  "context_length_exceeded",
  "exceeds the (context window|available context size)",
  "maximum (context|prompt) length",
  "exceeded max context length",
  "prompt (is )?too long",
  "greater than the context length",
  "input token count.{0,20}exceeds the maximum",
  "reduce the length of the messages",
);
const UNKNOWN_MODEL = any(
  "model_not_found",
  "invalid[_ ]model",
  "unknown model",
  "not a valid model",
  "\\bmodels?[ /]\\S{0,200} ?(is |was )?(not found|does not exist|not exist)",
);
const BAD_KEY = any("invalid_api_key", "api key not valid", "incorrect api key", "pass a valid api key");
/** Servers report these with a 5xx too, but the same request would fail again. */
const LASTING = [MALFORMED_CALL, NO_VISION, BAD_PICTURE, BAD_SCHEMA, NO_TOOLS];

const ADVICE: [RegExp, string][] = [
  [
    NO_TOOLS,
    "Choose a model that takes tools. Start llama.cpp with --jinja, vLLM with --enable-auto-tool-choice and --tool-call-parser.",
  ],
  [/function tools with reasoning_effort/i, "Set OPENAI_API=responses."],
];

const LONGEST_ACCOUNT = 4000;
const LONGEST_DETAIL = 400;

/** An error as a server reports it. Inside a stream or a 200 reply it has no status. */
export interface ErrorReport {
  status?: number | undefined;
  error: unknown;
  headers?: Pick<Headers, "get"> | undefined;
}

export function failureFrom({ status: sent, error, headers }: ErrorReport, redact: Redact): Failure {
  const fields = unwrap(error);
  const status = sent ?? [fields.status_code, fields.code].find((each) => typeof each === "number");
  const labels = [status, fields.type, fields.code, fields.param].filter((each) => typeof each === "string");
  // OpenRouter passes on the provider's own error in `metadata.raw`.
  const said = [fields.message ?? fields.detail, isObject(fields.metadata) && fields.metadata.raw].filter(Boolean);
  const account = [...labels, ...said.map(inWords)].join(" ").slice(0, LONGEST_ACCOUNT);
  const location = headers?.get("location");
  const detail = [
    status && `HTTP ${status}:`,
    // The server's account of a malformed call quotes what the model wrote.
    MALFORMED_CALL.test(account) ? "The model wrote a malformed tool call." : redact(account).slice(0, LONGEST_DETAIL),
    location && `The server redirects to ${redact(location)}: correct the base URL.`,
    ADVICE.find(([pattern]) => pattern.test(account))?.[1],
  ];
  return new Failure(kindOf(status, account), detail.filter(Boolean).join(" "), account, retryAfter(headers));
}

/** Gemini wraps its error in an array, Mistral in nothing, and LM Studio's is a string. */
function unwrap(error: unknown): Record<string, unknown> {
  const first: unknown = Array.isArray(error) ? error[0] : error;
  const inner = isObject(first) && isObject(first.error) ? first.error : first;
  return isObject(inner) ? { message: inner.error, ...inner } : { message: inner };
}

/** A validation error echoes the request in `input`, which is left out. */
function inWords(said: unknown): string {
  return typeof said === "string" ? said : JSON.stringify(said, (key, value) => (key === "input" ? undefined : value));
}

function kindOf(status: number | undefined, account: string): ModelFailure {
  if (MALFORMED_CALL.test(account)) return "rejected";
  if (status === 402 || OUT_OF_CREDIT.test(account)) return "out_of_credit";
  if (status === 401 || BAD_KEY.test(account)) return "key_refused";
  if (status === 429 || /rate_limit_exceeded|slow_down/.test(account))
    return exceedsWholeAllowance(account) ? "context_overflow" : "rate_limited";
  if (OVERFLOW.test(account)) return "context_overflow";
  if (LASTING.some((pattern) => pattern.test(account))) return "rejected";
  if (UNKNOWN_MODEL.test(account)) return "model_unknown";
  if (status === 413) return "context_overflow";
  if (status === 403) return /moderation|flagged/i.test(account) ? "rejected" : "key_refused";
  if (status === 408 || status === 504) return "timed_out";
  if (status === undefined) return /invalid_(request|prompt)/.test(account) ? "rejected" : "server_error";
  return status >= 500 || status === 409 ? "server_error" : "rejected";
}

/** A request larger than a whole minute's tokens never passes, however long it waits. A shorter history does. */
function exceedsWholeAllowance(account: string): boolean {
  const [, limit, requested] = /Limit:? (\d+), Requested:? (\d+)/.exec(account) ?? [];
  return Number(requested) > Number(limit);
}

function retryAfter(headers: ErrorReport["headers"]): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Math.max(0, Date.parse(after) - Date.now()),
  ];
  return readings.find((ms) => ms >= 0);
}
