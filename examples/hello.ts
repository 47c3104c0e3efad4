// An agent with no tools.
import { Agent, run } from "errand-bot";

const poet = new Agent({ name: "poet", instructions: "Answer in a haiku." });

const { finalOutput } = await run(poet, "What is recursion?");
console.log(finalOutput);
