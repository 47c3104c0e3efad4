// Measures the CPU that one model call costs this process: node bench/parts/model.ts
import { fork } from "node:child_process";
import { once } from "node:events";
import { SILENT } from "../../src/agent/log.ts";
import type { Message } from "../../src/agent/transcript.ts";
import { createModels } from "../../src/model/index.ts";
import { startModel } from "../../test/support/model.ts";

const WARM_UP = 200;
const CALLS = 800;
const [baseUrl, api, mode] = process.argv.slice(2) as [string?, ("chat" | "responses")?, string?];

if (baseUrl) {
  const model = createModels({ baseUrl, api, stream: mode === "streamed" }, SILENT).get();
  const text = "word ".repeat(95);
  const messages = Array.from({ length: 41 }, (_, at): Message => ({ role: at % 2 ? "assistant" : "user", text }));
  let start = process.cpuUsage();
  for (let call = -WARM_UP; call < CALLS; call++) {
    if (call === 0) start = process.cpuUsage();
    await model.respond({ instructions: "", messages, tools: [], settings: {}, signal: new AbortController().signal });
  }
  const { user, system } = process.cpuUsage(start);
  console.log(`${api}, ${mode}: ${((user + system) / CALLS / 1000).toFixed(2)} ms`);
} else {
  const server = await startModel({ record: false, script: () => "word ".repeat(120) });
  for (const each of ["chat", "responses"])
    for (const how of ["plain", "streamed"]) await once(fork(import.meta.filename, [server.url, each, how]), "exit");
  await server.close();
}
