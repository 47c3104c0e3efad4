// A local model, with no key, and its answer streamed.
// Usage: node examples/local-model.ts [server address] [model]
import { Agent, connectModel, stream } from "errand-bot";

const [baseUrl = "http://localhost:11434/v1", model = "gpt-oss:20b"] = process.argv.slice(2);

const tutor = new Agent({
  name: "tutor",
  instructions: "Explain in two sentences.",
  model: connectModel({ baseUrl, model }),
});

for await (const event of stream(tutor, "Why is the sky blue?")) {
  if (event.type === "text") process.stdout.write(event.delta);
  if (event.type === "text_restarted") console.log(" [starting over]");
}
console.log();
