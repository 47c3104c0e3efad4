// A bot on Vercel's AI SDK.
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, isStepCount, jsonSchema, streamText, tool } from "ai";
import { isStreamed, serve } from "./bot.js";
import { instructions, tools } from "./tools.js";

const settings = {
  // Chat Completions, which is what Errand uses with a server other than OpenAI's.
  model: createOpenAI({ baseURL: process.env.OPENAI_BASE_URL, apiKey: "none" }).chat(process.env.PEER_MODEL),
  instructions,
  tools: Object.fromEntries(
    tools.map(({ name, description, parameters, execute }) => [
      name,
      tool({ description, inputSchema: jsonSchema(parameters), execute }),
    ]),
  ),
  stopWhen: isStepCount(10),
  telemetry: { isEnabled: false },
};

await serve(async (messages) => {
  // Awaiting a streamed result's text reads the stream to its end.
  const result = isStreamed ? streamText({ ...settings, messages }) : await generateText({ ...settings, messages });
  return { text: await result.text, history: [...messages, ...(await result.responseMessages)] };
});
