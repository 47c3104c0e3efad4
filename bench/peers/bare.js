// The floor: discord.js and a loop over plain HTTP, with no agent library. It checks, stores and traces nothing.
import { request } from "undici";
import { serve } from "./bot.js";
import { instructions, tools } from "./tools.js";

const specs = tools.map(({ name, description, parameters }) => ({
  type: "function",
  function: { name, description, parameters },
}));
const weather = new Map();

async function call({ name, arguments: json }) {
  const run = () => tools.find((tool) => tool.name === name).execute(JSON.parse(json));
  if (name !== "get_current_weather") return run();
  if (!weather.has(json)) weather.set(json, run().then(JSON.stringify));
  return weather.get(json);
}

await serve(async (history) => {
  for (;;) {
    const messages = [{ role: "system", content: instructions }, ...history];
    const { body } = await request(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: process.env.PEER_MODEL, messages, tools: specs }),
    });
    const { content, tool_calls } = (await body.json()).choices[0].message;
    history.push({ role: "assistant", content, tool_calls });
    if (!tool_calls) return { text: content, history };
    for (const { id, function: wanted } of tool_calls)
      history.push({ role: "tool", tool_call_id: id, content: await call(wanted) });
  }
});
