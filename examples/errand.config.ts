// Copy this file to the directory that the bot starts in.
import { Agent, defineConfig, tool, z } from "errand-bot";

const splitBill = tool({
  name: "split_bill",
  description: "Split a bill evenly, with a tip.",
  parameters: z.object({ total: z.number(), people: z.number().int().min(1), tip_percent: z.number().default(0) }),
  execute: ({ total, people, tip_percent }) => `${((total * (1 + tip_percent / 100)) / people).toFixed(2)} each`,
});

export default defineConfig({
  tools: [splitBill],
  agents: ({ weather }) => [
    new Agent({
      name: "guide",
      description: "Plans a day out.",
      instructions: "Plan a day out in the place asked about, in five lines. Check the weather first.",
      tools: [weather.asTool()],
    }),
  ],
});
