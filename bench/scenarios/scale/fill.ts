// A process that fills a store through Errand's own code, with copies of an exchange and a trace that Errand made.
import { SILENT } from "../../../src/agent/log.ts";
import { Histories } from "../../../src/conversation/history/histories.ts";
import { dueForSummary } from "../../../src/conversation/history/window.ts";
import { conversationEnvSchema } from "../../../src/conversation/options.ts";
import { Schedules } from "../../../src/conversation/schedules/index.ts";
import { DAY } from "../../../src/agent/durations.ts";
import { Traces } from "../../../src/conversation/traces.ts";
import type { Place } from "../../../src/conversation/visit.ts";
import { openStore } from "../../../src/store/index.ts";
import { storeEnvSchema, storeSettings } from "../../../src/store/settings.ts";
import { snowflake } from "../../../test/support/discord/world/snowflake.ts";
import { requests } from "../../rig/probe.js";
import { prose, seeded } from "../../rig/questions.ts";
import { SUMMARY } from "../../rig/script.ts";

export interface Order {
  /** A thread in which Errand has answered once. */
  sample: Place;
  /** Threads that will be asked in, and how many questions each has had. */
  threads: string[];
  questions: number;
  /** Other channels to store. */
  others: number;
  schedules: number;
}

// Records must be older than the questions that follow, as they are in a store that grew over time.
const realNow = Date.now;
Date.now = () => realNow() - DAY;

const { CONTEXT_TOKENS, HISTORY_DAYS } = conversationEnvSchema.parse({});
const store = await openStore(storeSettings(storeEnvSchema.parse({})));
const traces = new Traces(store, HISTORY_DAYS * DAY);
const histories = new Histories(store, traces, HISTORY_DAYS * DAY);
const members = Array.from({ length: 5000 }, () => snowflake());
const pick = seeded(0);

async function historyWriter(
  sample: Place,
): Promise<(channel: string, count: number, traced: boolean) => Promise<void>> {
  const [exchange] = (await histories.read(sample.channel)).exchanges;
  const trace = exchange && (await traces.get(exchange.id));
  if (!trace) throw new Error("The sample thread has no exchange with a trace.");

  return async (channel, count, traced) => {
    for (let n = 0; n < count; n++) {
      const [id, member, startedAt] = [snowflake(), members[pick(members.length)]!, Date.now()];
      const run = { id, members: [member], sources: [id, snowflake()], startedAt, messages: exchange.messages };
      await histories.record({ ...sample, channel }, run);
      if (traced) await traces.save({ ...trace, id, groupId: channel, startedAt, endedAt: startedAt });
      const { summary, exchanges } = await histories.read(channel);
      const due = dueForSummary(exchanges, CONTEXT_TOKENS);
      if (due.length > 0) await histories.condense(channel, summary, due, SUMMARY);
    }
  };
}

async function setReminders(place: Place, count: number): Promise<void> {
  const unused = (): Promise<never> => Promise.reject(new Error("These reminders name no place."));
  const schedules = new Schedules({ store, log: SILENT, weather: { locate: unused, findSpells: unused } });
  for (let n = 0; n < count; n++) {
    const asker = { id: members[n % members.length]!, name: "Member" };
    await schedules.set({ asker, place }, { when: `in ${48 + pick(2000)} hours`, text: prose(60, n) });
  }
  await schedules.close();
}

Object.assign(requests, {
  async fill({ sample, threads, questions, others, schedules }: Order) {
    const write = await historyWriter(sample);
    for (const thread of threads) await write(thread, questions, true);
    // Most threads end after a question or three. Traces last a week and histories a month, so a quarter have them.
    for (let n = 0; n < others; n++) await write(snowflake(), n % 100 ? 1 + pick(3) : 30, pick(4) === 0);
    await setReminders(sample, schedules);
    await store.close();
  },
});
console.log("Waiting for an order.");
