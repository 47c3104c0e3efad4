import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { ModelError } from "../../src/agent/model.ts";
import { tool } from "../../src/agent/tool.ts";
import { Refusal } from "../../src/conversation/gate.ts";
import type { Visit } from "../../src/conversation/visit.ts";
import { eventually, lastOf, setUp, storeUrl, visitOf } from "./support.ts";

const STEPS = 150;

/** Does everything that people can do to questions, at random and without waiting, on a slow store that may fail. */
async function play(seed: number, failuresPerThousand: number) {
  const dice = await fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 5000 });
  let throws = 0;
  const roll = (sides: number) => dice[throws++ % dice.length]! % sides;
  const dawdle = async () => {
    for (let turns = roll(4); turns > 0; turns--) await new Promise(setImmediate);
  };

  const booked: string[] = [];
  const book = tool({
    name: "book",
    description: "",
    needsApproval: true,
    parameters: z.object({ mark: z.string() }),
    execute: ({ mark }) => booked.push(mark),
  });
  const options: Parameters<typeof setUp>[0] = {
    url: storeUrl(),
    env: { USER_RUNS_PER_HOUR: "0", USER_TOKENS_PER_DAY: "100000", APPROVAL_MINUTES: "0.002" },
    tools: [book],
    async script(request) {
      await dawdle();
      const { role, text } = lastOf(request);
      if (roll(6) === 0) throw new ModelError("unreachable", "");
      const mayBook = role === "user" && !text.includes("I edited") && roll(3) === 0;
      return mayBook ? { call: ["book", { mark: /mark\d+x/.exec(text)?.[0] }] } : "OK.";
    },
  };
  const first = await setUp(options);
  const { conversation, delivered, faults, surface } = first;
  const deliver = surface.deliver.bind(surface);
  surface.deliver = (ticket, reply) => dawdle().then(() => deliver(ticket, reply));
  faults.hinder = () => dawdle().then(() => roll(1000) < failuresPerThousand);

  const asked: { id: string; mark: string; visit: Visit; status?: string; isDeleted?: boolean }[] = [];
  const acts: Promise<unknown>[] = [];
  const ask = async () => {
    const [mark, visit] = [`mark${asked.length}x`, visitOf(`m${roll(4)}`, { channel: `c${roll(6)}` })];
    const { id, admission } = first.send(mark, visit);
    const question: (typeof asked)[number] = { id, mark, visit };
    asked.push(question);
    question.status = (await admission).status;
  };
  const act = async () => {
    const question = asked.at(-1 - roll(8));
    if (!question || roll(3) === 0) return ask();
    const { id, mark, visit } = question;
    const press = { visit, questionId: id, round: delivered.findLast((reply) => reply.id === id)?.round ?? 0 };
    const { controls } = conversation;
    const forget = () => {
      question.isDeleted = true;
      return conversation.forgetMessages(visit.place.channel, [{ id, at: 0 }]);
    };
    const [decide, retry] = [() => controls.decide(press, roll(4) > 0), () => controls.retry(press)];
    const edit = () => controls.edit(id, `${mark} ${roll(100)}`);
    return [() => controls.stop(visit, id), edit, forget, decide, decide, decide, retry, retry][roll(8)]!();
  };
  for (let step = 0; step < STEPS; step++) {
    acts.push(
      act().catch((error: Error) => error instanceof Refusal || error.name === "StoreError" || Promise.reject(error)),
    );
    await (roll(4) === 0 ? sleep(2) : dawdle());
  }
  faults.hinder = undefined;
  await Promise.all(acts);
  // Odd seeds stop in the thick of it.
  if (seed % 2 === 1) await first.close();
  const last = seed % 2 === 1 ? await setUp(options) : first;

  const replies = () => [...new Set([...delivered, ...last.delivered])];
  await eventually(async () => {
    const isWrong = ({ id, status, isDeleted }: (typeof asked)[number]) => {
      const kind = replies().findLast((reply) => reply.id === id)?.kind;
      return status === "refused" ? kind !== undefined : !isDeleted && (kind === undefined || kind === "approval");
    };
    expect(asked.filter(isWrong)).toEqual([]);
    const stored = await last.dump();
    for (const { mark } of asked.filter(({ isDeleted }) => isDeleted)) expect(stored).not.toContain(mark);
    const saved = await Array.fromAsync(last.store.table({ name: "questions", schema: z.any() }).entries());
    expect(saved.filter(([, { parked, reply }]) => reply?.kind !== "failure" || !parked)).toEqual([]);
  });

  const sent = replies().flatMap(({ id, round, maybeSent }) => (maybeSent ? [] : `${id} ${round}`));
  expect(sent).toEqual([...new Set(sent)]);
  expect(booked).toEqual([...new Set(booked)]);
  // A question that is over is no longer held in memory, where its id would count as a duplicate.
  for (const { id } of asked.filter(({ id }) => replies().findLast((reply) => reply.id === id)?.kind === "answer"))
    expect((await last.send("again", visitOf(id, { channel: id }), { id }).admission).status).toBe("accepted");
}

test.each(Array.from({ length: 8 }, (_, seed) => [seed, seed < 4 ? 0 : 15]))(
  "no reply is lost or doubled and nothing is left behind: seed %i, %i store failures in 1,000",
  play,
);
