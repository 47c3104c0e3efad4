import { z } from "zod";
import { type Tool, tool } from "../../agent/tool.ts";
import type { Schedules } from "./schedules.ts";
import { watchSchema } from "./watch.ts";

/** A misnamed argument is refused, not dropped. Saying so in the schema would only cost tokens. */
const UNSAID = { additionalProperties: undefined };

export function scheduleTools(schedules: Schedules): Tool[] {
  const setReminder = tool({
    name: "set_reminder",
    description: "Remind the user later, or with run do `what` then.",
    parameters: z
      .strictObject({
        when: z.string().describe("user's words: Friday 6pm, every day at 8 Oslo time"),
        what: z.string(),
        run: z.boolean().optional(),
      })
      .meta(UNSAID),
    sideEffects: true,
    execute: async ({ when, what, run }, { context, signal }) =>
      `${await schedules.set(context, { when, text: what, isPrompt: run }, signal)} Show <t:…> as is.`,
  });

  const watchWeather = tool({
    name: "watch_weather",
    description: "Alert the user whenever this is forecast.",
    parameters: z
      .strictObject({
        place: z.string(),
        condition: watchSchema.shape.condition,
        threshold: z.number().optional(),
        units: watchSchema.shape.units,
      })
      .meta(UNSAID),
    sideEffects: true,
    execute: (query, { context, signal }) => schedules.watch(context, query, signal),
  });

  return [setReminder, watchWeather];
}
