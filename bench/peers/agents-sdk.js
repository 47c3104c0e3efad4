// A bot on OpenAI's Agents SDK.
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { isStreamed, serve } from "./bot.js";
import { instructions, tools } from "./tools.js";

// Its traces would go to OpenAI. Off, it does less work than Errand, which stores a trace of each run.
setTracingDisabled(true);

// Chat Completions, which is what Errand uses with a server other than OpenAI's.
const modelProvider = new OpenAIProvider({ baseURL: process.env.OPENAI_BASE_URL, apiKey: "none", useResponses: false });
const runner = new Runner({ modelProvider, tracingDisabled: true });
const agent = new Agent({
  name: "assistant",
  model: process.env.PEER_MODEL,
  instructions,
  // Strict mode would rewrite the schemas, and make every optional argument required.
  tools: tools.map((spec) => tool({ ...spec, strict: false })),
});

await serve(async (messages) => {
  const result = await runner.run(agent, messages, { stream: isStreamed });
  if (isStreamed) {
    await result.toTextStream().pipeTo(new WritableStream());
    await result.completed;
  }
  // Each call and each result is an item of its own here, so 40 of them hold fewer exchanges than in the AI SDK.
  return { text: result.finalOutput, history: result.history };
});
