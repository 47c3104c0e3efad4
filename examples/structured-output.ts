// A typed, validated value instead of text.
import { Agent, run, z } from "errand-bot";

const extractor = new Agent({
  name: "extractor",
  instructions: "Extract the event from the text.",
  outputType: z.object({ title: z.string(), day: z.string(), guests: z.number().int() }),
});

const { finalOutput: event } = await run(extractor, "Picnic on Friday, and there will be twelve of us.");
console.log(`${event.title} on ${event.day}: bring ${event.guests * 2} sandwiches.`);
