import { skipUnreadable } from "../../store/table.ts";
import type { Erasure, Holder } from "../privacy.ts";
import type { Docket } from "./docket.ts";
import type { Job, Saved } from "./job.ts";

/**
 * What a deletion does to open questions: it cancels those that it covers, and disowns those that quote what it covers.
 * When a method resolves, no open question will write the deleted text to a history or a trace.
 */
export class Forgetting implements Holder {
  readonly name = "openQuestions";
  readonly #docket: Docket;

  constructor(docket: Docket) {
    this.#docket = docket;
  }

  async export(member: string): Promise<unknown[]> {
    const open: unknown[] = [];
    for await (const [, { question }] of this.#docket.table.entries(skipUnreadable))
      if (question.visit.asker.id === member) open.push({ channel: question.visit.place.channel, text: question.text });
    return open;
  }

  async forgetMessages(channel: string, ids: ReadonlySet<string>): Promise<void> {
    // One that is still reading, or sending its answer, does not know all its messages yet.
    const underWay = this.#docket.find(
      ({ question: { visit }, attempt, saved }) =>
        (visit.place.channel === channel || visit.place.parent === channel) &&
        (attempt !== undefined || (saved.reply !== undefined && !saved.parked)),
    );
    for (const job of underWay) for (const id of ids) job.deletedMeanwhile.add(id);
    await Promise.all([
      ...underWay.map((job) => job.recording),
      this.#forget(
        ({ question }) => ids.has(question.id),
        ({ run }) => run?.sources.some((id) => ids.has(id)) ?? false,
      ),
    ]);
  }

  async erase(covers: Erasure): Promise<void> {
    const isCovered = ({ question, admittedAt: at }: Saved, member = question.visit.asker.id): boolean =>
      covers({ ...question.visit.place, member, at });
    const quotes = (saved: Saved): boolean => saved.run?.members.some((member) => isCovered(saved, member)) ?? false;
    await this.#forget(isCovered, quotes);

    // Those that an earlier process left, when their surface is not attached yet.
    const { table } = this.#docket;
    for await (const [id, saved] of table.entries(skipUnreadable))
      if (isCovered(saved)) await table.delete(id);
      else if (quotes(saved)) await table.update(id, (current) => current && { ...current, unrecorded: true });
  }

  eraseThreads(threads: readonly string[]): Promise<void> {
    return this.#forget(({ question }) => threads.includes(question.visit.place.channel));
  }

  async #forget(isCovered: (saved: Saved) => boolean, quotes?: (saved: Saved) => boolean): Promise<void> {
    const forget = (job: Job): Promise<void> =>
      isCovered(job.saved) ? this.#docket.withdraw(job) : this.#docket.disown(job);
    await Promise.all(this.#docket.find(({ saved }) => isCovered(saved) || !!quotes?.(saved)).map(forget));
  }
}
