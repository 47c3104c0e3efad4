import { z } from "zod";
import { type Tool, tool } from "../agent/tool.ts";
import type { Message } from "../agent/transcript.ts";
import { type Facts, preferencesOf, preferencesSchema } from "./facts.ts";

const MAX_FACT_CHARS = 200;

export function memoryTools(facts: Facts): Tool[] {
  const remember = tool({
    name: "remember",
    description: "Keep a fact that the user tells about themselves.",
    parameters: z.object({
      fact: z.string().trim().min(1).max(MAX_FACT_CHARS),
      home: z.string().max(100).optional().describe("town"),
      units: preferencesSchema.shape.units,
      timezone: z.string().optional().describe("IANA"),
    }),
    execute: async ({ fact, home, units, timezone }, { context }) => {
      const timeZone = timezone
        ? new Intl.DateTimeFormat("en", { timeZone: timezone }).resolvedOptions().timeZone
        : undefined;
      await facts.add(context, fact, { home: home || undefined, units, timeZone });
      Object.assign(context, preferencesOf(await facts.list(context)));
      return "Remembered.";
    },
  });

  const forget = tool({
    name: "forget",
    description: "Drop the user's facts that contain a text.",
    parameters: z.object({ fact: z.string().trim().min(1).optional(), all: z.boolean().optional() }),
    execute: async ({ fact, all }, { context }) => {
      if (fact === undefined && !all) throw new Error("Give words from the fact, or all: true.");
      const words = fact?.toLowerCase() ?? "";
      const removed = await facts.remove(context, ({ text }) => text.toLowerCase().includes(words));
      return removed > 0 ? `Forgot ${removed}.` : "No fact contains that text.";
    },
  });

  return [remember, forget];
}

export function isMemoryTool(name: string): boolean {
  return name === "remember" || name === "forget";
}

/** A run's messages for a history that others read: without the memory tools' arguments or the model's reasoning. */
export function withoutFacts(messages: readonly Message[]): Message[] {
  return messages.map((message) => {
    if (message.role !== "assistant") return message;
    const calls = message.calls?.map((call) =>
      isMemoryTool(call.name) ? { ...call, arguments: '{"fact":"(not shown)"}' } : call,
    );
    return { role: "assistant", text: message.text, calls };
  });
}
