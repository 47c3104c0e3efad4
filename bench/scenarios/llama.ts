import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../test/store/free-port.ts";
import type { SeenRequest } from "../../test/support/model.ts";
import { PLAIN } from "../rig/contenders.ts";
import { compare, contest, type Options, paragraph, sum } from "../rig/report.ts";
import { billed, converse, QUESTIONS, TARGETS } from "./thread.ts";

/** Room for Errand's longest prompt on a model that counts one token a byte. */
const CONTEXT_TOKENS = 65_536;
const START_MS = 120_000;

type Tokens = SeenRequest["tokens"];

/** Any model will do, since the requests are replayed: it need not call a tool, and writes one token for each. */
export async function run({ quick, only, llamaModel }: Options): Promise<void> {
  const questions = quick ? 14 : QUESTIONS;
  const results = await contest(PLAIN, { only, rounds: 1 }, async (contender) => {
    const requests = (await converse(contender, questions)).flatMap((turn) => turn.requests);
    const real = await withLlama(llamaModel!, async (url) => {
      const counts = [];
      for (const request of requests) counts.push(await replay(url, request));
      return counts;
    });
    if (real.every(({ cached }) => cached === 0)) throw new Error("llama-server reported no cache hit at all.");
    return {
      billed: sum(real.map(billed)) / questions,
      uncached: sum(real.map(({ input, cached }) => input - cached)) / questions,
      hits: percentCached(real),
      modelled: percentCached(requests.map(({ tokens }) => tokens)),
    };
  });

  paragraph(
    `The requests that each bot made for ${questions} questions of the thread scenario, sent again in order to a ` +
      "fresh llama-server with one slot. Tokens are the model's own, as the server reports them.",
  );
  compare(results, [
    { key: "billed", label: "Billed input per question", targets: TARGETS },
    { key: "uncached", label: "Uncached tokens per question" },
    { key: "hits", label: "Cached on llama.cpp, %", digits: 1 },
    { key: "modelled", label: "Cached on the stand-in, %", digits: 1 },
  ]);
}

function percentCached(counts: Tokens[]): number {
  return (100 * sum(counts.map(({ cached }) => cached))) / sum(counts.map(({ input }) => input));
}

async function replay(url: string, { body }: SeenRequest): Promise<Tokens> {
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    body: JSON.stringify({
      ...body,
      stream: false,
      stream_options: undefined,
      max_tokens: 1,
      max_completion_tokens: 1,
    }),
  });
  if (!response.ok) throw new Error(`llama-server refused a request: ${await response.text()}`);
  const { timings } = (await response.json()) as { timings: { cache_n: number; prompt_n: number } };
  return { input: timings.cache_n + timings.prompt_n, cached: timings.cache_n };
}

async function withLlama<Result>(model: string, work: (url: string) => Promise<Result>): Promise<Result> {
  const port = await freePort();
  const flags = `--jinja --offline --host 127.0.0.1 --port ${port} -c ${CONTEXT_TOKENS} -np 1`;
  const server = spawn("llama-server", ["-m", model, ...flags.split(" ")], { stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  server.stderr.on("data", (chunk) => (output = (output + chunk).slice(-2000)));
  await once(server, "spawn").catch(() => Promise.reject(new Error("llama-server is not on PATH.")));
  const closed = once(server, "close");
  try {
    const url = `http://127.0.0.1:${port}`;
    const deadline = Date.now() + START_MS;
    while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error(`llama-server did not start:\n${output}`);
      await sleep(100);
    }
    return await work(url);
  } finally {
    server.kill("SIGKILL");
    await closed;
  }
}
