import { expect, test } from "vitest";
import { startPlayground } from "./support.ts";

test("pages through every run, newest first, of all workflows or of one", async () => {
  const { conversation, send } = await startPlayground();
  const usage = { input: 9, cached: 4, output: 2 };
  const runs = Array.from({ length: 130 }, (_, index) => ({
    id: `run/${index}`,
    workflow: index === 0 ? "Schedule" : index % 2 ? "Discord mention" : "Playground",
    startedAt: 1000.5 + index,
  }));
  for (const run of runs) {
    const rest = { groupId: "1", agent: "assistant", status: "answered", endedAt: 2000, usage, spans: [] };
    await conversation.services.traces.save({ ...run, ...rest, input: "q".repeat(1000), output: "a" });
  }

  async function ids(filter = {}) {
    const { body } = await send("GET", `/api/traces?${new URLSearchParams(filter)}`);
    expect(body.workflows).toEqual(["Discord mention", "Playground", "Schedule"]);
    return [...body.runs.map(({ id }) => id), ...(body.next ? await ids({ ...filter, before: body.next }) : [])];
  }
  const newestFirst = (name) => runs.flatMap(({ id, workflow }) => (!name || name === workflow ? id : [])).reverse();
  expect(await ids()).toEqual(newestFirst());
  for (const workflow of ["Discord mention", "Schedule"])
    expect(await ids({ workflow })).toEqual(newestFirst(workflow));

  expect((await send("GET", "/api/traces/run%2F7")).body).toMatchObject({ ...runs[7], usage, output: "a" });
  for (const id of ["gone", "%00", "x".repeat(600)]) expect((await send("GET", `/api/traces/${id}`)).status).toBe(404);
  expect((await send("GET", "/api/traces?before=soon")).status).toBe(400);
});
