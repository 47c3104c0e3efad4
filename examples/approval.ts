// A side effect that waits for a person at the terminal.
import { createInterface } from "node:readline/promises";
import { Agent, run, tool, z } from "errand-bot";

const bookTable = tool({
  name: "book_table",
  description: "Book a table at the restaurant.",
  parameters: z.object({ guests: z.number().int(), time: z.string() }),
  needsApproval: true,
  execute: ({ guests, time }) => `Booked for ${guests} at ${time}.`,
});

const host = new Agent({ name: "host", tools: [bookTable] });

const { finalOutput } = await run(host, "Book a table for two at 19:00.", {
  async approve(call) {
    const terminal = createInterface(process.stdin, process.stdout);
    const answer = await terminal.question(`Run ${call.tool} with ${JSON.stringify(call.input)}? [y/N] `);
    terminal.close();
    return answer === "y";
  },
});
console.log(finalOutput);
