import { isSummary } from "../../test/support/errands.ts";
import type { Reply, SeenRequest } from "../../test/support/model.ts";
import { prose, type Question } from "./questions.ts";

const ANSWER_CHARS = 600;
/** The 200 words that Errand allows a summary. */
export const SUMMARY = prose(1200);

export interface Cue {
  /** The question with its number, by which the model knows it. */
  text: string;
  /** Given only once every tool result was right. */
  answer: string;
  /** The model calls made for it. */
  calls: number;
}

/** The scripted model: it makes a question's calls, checks their results, and then gives 600 characters. */
export class Script {
  readonly faults: string[] = [];
  summaries = 0;
  readonly #cues: { question: Question; cue: Cue }[] = [];

  add(question: Question): Cue {
    const number = this.#cues.length;
    const lead = `Answer ${number}: `;
    const answer = lead + prose(ANSWER_CHARS - lead.length, number);
    const cue = { text: `${question.text} (Q${number})`, answer, calls: 0 };
    this.#cues.push({ question, cue });
    return cue;
  }

  reply(request: SeenRequest): Reply {
    if (isSummary(request)) {
      this.summaries++;
      return SUMMARY;
    }
    const { lastUser, results } = request;
    const known = this.#cues[Number([...lastUser.matchAll(/\(Q(\d+)\)/g)].at(-1)?.[1])];
    if (!known) return this.#fault(`Nobody asked: ${lastUser}`);
    const { question, cue } = known;
    cue.calls++;
    if (!lastUser.includes(question.reads ?? ""))
      return this.#fault(`The prompt lacks "${question.reads}": ${lastUser}`);
    if (results.length === 0 && question.calls.length > 0) return { calls: question.calls };
    for (const { name, expect } of question.calls) {
      const result = results.find((each) => each.name === name)?.text;
      if (result === undefined || !expect.test(result)) return this.#fault(`${name} must match ${expect}: ${result}`);
    }
    return cue.answer;
  }

  #fault(fault: string): string {
    this.faults.push(fault.slice(0, 400));
    return WRONG;
  }
}

/** Sent in place of an answer, so that nobody waits for one. */
export const WRONG = "Something was wrong.";
