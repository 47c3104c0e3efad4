import type { Log } from "../../agent/log.ts";
import type { Table } from "../../store/table.ts";
import type { Budget } from "../budget/budget.ts";
import type { Surface } from "../surface.ts";
import type { Saved } from "./job.ts";

/** What an earlier process left of a surface's questions, in the order of admission, with its crash counted. */
export async function leftBehind(table: Table<Saved>, surface: Surface, log: Log): Promise<Saved[]> {
  const found: Saved[] = [];
  const skip = (question: string, err: unknown): void =>
    log.error({ err, question }, "A saved question is unreadable.");
  for await (const [, saved] of table.entries(skip))
    if (saved.question.surface === surface.name && surface.owns(saved.question.visit.place)) found.push(saved);
  found.sort((a, b) => a.admittedAt - b.admittedAt);

  const seenChannels = new Set<string>();
  for (const saved of found.filter(({ parked }) => !parked)) {
    // Only a channel's first question was in progress. Those behind it merely waited, and are not to blame.
    const { channel } = saved.question.visit.place;
    if (!saved.suspended && (saved.run || !seenChannels.has(channel))) saved.crashes += 1;
    seenChannels.add(channel);
    saved.suspended = undefined;
  }
  return found;
}

/** Makes up for counts that a crash kept from the store. */
export async function recount(found: readonly Saved[], budget: Budget, log: Log): Promise<void> {
  for (const saved of found.toSorted((a, b) => (a.receipt?.serial ?? 0) - (b.receipt?.serial ?? 0)))
    try {
      saved.receipt &&= await budget.recount(saved.question.visit, saved.receipt);
    } catch (err) {
      log.error({ err, question: saved.question.id }, "A run could not be counted.");
    }
}
