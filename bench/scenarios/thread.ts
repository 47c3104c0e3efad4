import { setTimeout as sleep } from "node:timers/promises";
import { countTokens, promptText } from "../../test/support/model/tokens.ts";
import type { SeenRequest } from "../../test/support/model.ts";
import { type Contender, CONTENDERS, ERRAND, NEVER_TRIMS } from "../rig/contenders.ts";
import { weatherQuestion } from "../rig/questions.ts";
import { compare, contest, type Options, paragraph, sum, verdict } from "../rig/report.ts";
import type { Cue } from "../rig/script.ts";
import { isSummary } from "../../test/support/errands.ts";
import { Stage } from "../rig/stage.ts";
import { SETTLE_MS } from "../rig/traffic.ts";

export const QUESTIONS = 80;
export const TARGETS = { agents: 0.5, ai: 0.5 };
const CALL_MS = 400;
const SMALL_CONTEXT = 4096;

type Tokens = SeenRequest["tokens"];
const uncached = ({ input, cached }: Tokens): number => input - cached;
export const billed = (tokens: Tokens): number => uncached(tokens) + tokens.cached / 10;

/** Asks weather questions in one thread, one after another. Gives each with the model requests that followed it. */
export function converse(contender: Contender, questions: number): Promise<{ cue: Cue; requests: SeenRequest[] }[]> {
  return Stage.play(
    async (stage) => {
      const [thread] = stage.threads(1);
      const members = stage.members(4);
      await stage.start(contender);
      const turns = [];
      for (let n = 0; n < questions; n++) {
        const { cue } = await stage.mention(members[n % members.length]!, thread!, weatherQuestion(n));
        await sleep(SETTLE_MS);
        turns.push({ cue, requests: stage.rig.model.requests.splice(0) });
      }
      return turns;
    },
    { cache: true, record: true },
  );
}

/** Tokens do not vary between rounds, and a shorter thread would never be summarised, so this has one size. */
export async function run({ only }: Options): Promise<void> {
  const results = await contest([...CONTENDERS, NEVER_TRIMS], { only, rounds: 1 }, async (contender) => {
    const turns = await converse(contender, QUESTIONS);
    const all = turns.flatMap(({ requests }) => requests);
    // A summary that is asked for after the answer delays nobody.
    const awaited = turns.flatMap(({ requests }) => requests.slice(0, requests.findLastIndex(isForAnswer) + 1));
    const cues = turns.map(({ cue }) => cue);
    const held = turns.map(({ requests }, n) => heldIn(requests.find(isForAnswer)!, cues.slice(0, n)));
    return {
      billed: sum(all.map(({ tokens }) => billed(tokens))) / QUESTIONS,
      uncached: sum(all.map(({ tokens }) => uncached(tokens))) / QUESTIONS,
      wait: sum(awaited.map(({ tokens }) => CALL_MS + uncached(tokens))) / QUESTIONS,
      held: Math.min(QUESTIONS - 1, ...held.filter((count, n) => count < n)),
      summaries: all.filter(isSummary).length,
      largest: Math.max(...all.map(({ tokens }) => tokens.input)),
      fixed: countTokens(promptText({ ...all[0]!, messages: [] })),
      result:
        sum(turns.map(({ requests }) => countTokens(requests.findLast(isForAnswer)!.results[0]!.text))) / QUESTIONS,
    };
  });

  paragraph(
    `${QUESTIONS} weather questions in one thread, on a stand-in that caches prompt prefixes and counts four bytes a ` +
      `token. A cached token is billed at a tenth. The wait is modelled: ${CALL_MS} ms a call and 1 ms an uncached token.`,
  );
  compare(
    results,
    [
      { key: "billed", label: "Billed input per question, summaries included", targets: TARGETS },
      { key: "uncached", label: "Uncached tokens per question" },
      { key: "wait", label: "Modelled wait per question, ms", targets: TARGETS },
      { key: "held", label: "Fewest recent exchanges held word for word" },
      { key: "summaries", label: "Summaries" },
      { key: "largest", label: "Largest prompt, tokens" },
      { key: "fixed", label: "Instructions and tools, tokens" },
      { key: "result", label: "A weather result, tokens" },
    ],
    NEVER_TRIMS,
  );

  const errand = results.get(ERRAND);
  if (!errand) return;
  const windows = CONTENDERS.flatMap((one) => (one === ERRAND ? [] : (results.get(one)?.held ?? [])));
  if (windows.length > 0)
    paragraph(`Holds as many exchanges as a 40-message window: ${verdict(errand.held >= Math.max(...windows))}.`);
  paragraph(`The fixed prompt leaves half of ${SMALL_CONTEXT} tokens: ${verdict(errand.fixed <= SMALL_CONTEXT / 2)}.`);
}

function isForAnswer(request: SeenRequest): boolean {
  return !isSummary(request);
}

/** How many exchanges, counting back from the newest, have both their question and their answer in the prompt. */
function heldIn(request: SeenRequest, earlier: Cue[]): number {
  const prompt = promptText(request);
  const lost = earlier.findLastIndex(({ text, answer }) => !prompt.includes(text) || !prompt.includes(answer));
  return earlier.length - 1 - lost;
}
