// One weather agent under both tool-use behaviours.
import { Agent, builtInTools, run } from "errand-bot";

const forecaster = new Agent({
  name: "forecaster",
  instructions: "Look the weather up, and answer in one sentence.",
  tools: [builtInTools().get_current_weather],
});
const question = "What's the weather like today in Jakarta?";

// By default the model reads the tool's result and words the answer: two model calls.
const worded = await run(forecaster, question);
console.log(`Worded: ${worded.finalOutput}`);

// Here the tool's result is the answer: one model call.
const raw = await run(forecaster.clone({ toolUseBehavior: "stop_on_first_tool" }), question);
console.log(`Raw: ${raw.finalOutput}`);

for (const { text, url } of raw.credits) console.log(`${text} (${url})`);
