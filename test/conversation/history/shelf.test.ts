import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { type History, NO_HISTORY } from "../../../src/conversation/history/record.ts";
import { Shelf } from "../../../src/conversation/history/shelf.ts";
import { openStore } from "../../../src/store/index.ts";

const entry = (id: number) => ({ id: `${id}`, startedAt: id, at: id, members: [], sources: [], remembered: true });

const CHANGES: Record<string, (history: History, step: number) => History | undefined> = {
  add: (history, step) => ({
    ...history,
    exchanges: [...history.exchanges, { ...entry(step), messages: [], tokens: 1 }],
    entries: [...history.entries, entry(step)],
  }),
  dropNewest: (history) => ({ ...history, exchanges: history.exchanges.slice(0, -1) }),
  dropOldest: (history) => ({ ...history, exchanges: history.exchanges.slice(1) }),
  summarise: (history, step) => ({ ...history, summary: { text: `${step}`, from: 0, to: step, members: [] } }),
  turnPage: (history) => ({ ...history, entries: [], pages: history.pages + 1 }),
  remove: () => undefined,
};

test("after any run of changes, another process reads what one record would hold", async () => {
  const store = await openStore({ url: "sqlite::memory:" });
  onTestFinished(() => store.close());
  const shelf = new Shelf(store, undefined);
  const change = fc.oneof({ weight: 3, arbitrary: fc.constant("add") }, fc.constantFrom(...Object.keys(CHANGES)));
  let channels = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(change, { maxLength: 25, size: "max" }), async (names) => {
      const channel = `${channels++}`;
      let expected: History | undefined;
      for (const [step, name] of names.entries()) {
        expected = CHANGES[name]!(expected ?? NO_HISTORY, step);
        await shelf.update(channel, (history) => CHANGES[name]!(history ?? NO_HISTORY, step));
        const read = await new Shelf(store, undefined).get(channel);
        expect(read && { ...read, writtenAt: undefined }).toEqual(expected);
      }
    }),
    { seed: 7, numRuns: 40 },
  );
});

test("a tail that a crash left behind a newer base is not read, and goes at the next update", async () => {
  const store = await openStore({ url: "sqlite::memory:" });
  onTestFinished(() => store.close());
  const tails = store.table({ name: "tails", schema: z.unknown() });
  const shelf = new Shelf(store, undefined);
  for (const step of [0, 1]) await shelf.update("general", (history) => CHANGES.add!(history ?? NO_HISTORY, step));
  const tail = await tails.get("general");
  expect(tail).toMatchObject({ exchanges: [{ id: "1" }] });
  await shelf.update("general", (history) => ({ ...history!, exchanges: [] }));
  await tails.set("general", tail);

  expect((await shelf.get("general"))!.exchanges).toEqual([]);
  await shelf.update("general", (history) => history);
  expect(await tails.get("general")).toBeUndefined();
});
