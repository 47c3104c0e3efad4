// Four runs in one trace. Each gets the history of the one before, and the last hands off.
import { Agent, builtInTools, handoff, type Message, run, trace, withoutToolTraffic } from "errand-bot";

const spanish = new Agent({
  name: "spanish",
  description: "Answers whatever is asked in Spanish.",
  instructions: "Answer briefly, in Spanish only.",
});

const assistant = new Agent({
  name: "assistant",
  instructions: "Be brief. When the user writes in Spanish, hand off.",
  tools: [builtInTools().random_number],
  handoffs: [handoff(spanish, { filter: withoutToolTraffic })],
});

await trace("Getting acquainted", async () => {
  let history: Message[] = [];
  for (const text of [
    "Hi, my name is Sora.",
    "Pick a random number from 1 to 100.",
    "I live in Lisbon.",
    "¿Cómo me llamo y dónde vivo?",
  ]) {
    const result = await run(assistant, [...history, { role: "user", text }]);
    console.log(`> ${text}\n${result.lastAgent.name}: ${result.finalOutput}`);
    history = result.history;
  }
});
