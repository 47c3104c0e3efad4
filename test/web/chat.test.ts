import { expect, test } from "vitest";
import { SECRET, startPlayground } from "./support.ts";

const BOOK = { calls: [{ name: "book", arguments: { seats: 2 } }] };
const HALF = { text: "One two three four five six seven eight nine ten. ".repeat(4), stall: "midway" };
const heard = (model) =>
  model.requests
    .at(-1)
    .messages.map(({ text }) => text)
    .join("\n");

test("shows remarks, tool calls and handoffs in their order, then the answer", async () => {
  const { model, say, follow } = await startPlayground();
  model.queue(
    { text: "Let me see.", calls: [{ name: "echo" }] },
    { calls: [{ name: "transfer_to_spanish" }] },
    "Hola.",
  );
  const chat = await follow();
  expect(await chat.replied(await say("Hello"))).toMatchObject({
    text: "Hello",
    steps: [
      { kind: "remark", text: "Let me see." },
      { kind: "tool", name: "echo", output: "echoed" },
      { kind: "handoff", from: "assistant", to: "spanish" },
    ],
    reply: { text: "Hola.", agent: "spanish" },
  });
});

test("asks the chosen agent, and sends a page only what has changed", async () => {
  const { model, say, follow } = await startPlayground();
  const chat = await follow();
  await chat.replied(await say("First"));
  chat.updates.length = 0;
  await chat.replied(await say("Second", "spanish"));
  expect(model.requests[1].instructions).toBe("In Spanish.");
  expect(new Set(chat.updates.flatMap(({ changed }) => changed.map(({ text }) => text)))).toEqual(new Set(["Second"]));
});

test("a page that opens late sees the text so far, and Stop ends the run", async () => {
  const { model, say, press, follow } = await startPlayground();
  model.queue(HALF);
  const id = await say("Count");
  const chat = await follow();
  await chat.until(([turn]) => turn?.draft.startsWith("One two"));
  expect((await press(id, "stop")).status).toBe(200);
  expect(await chat.replied(id, "stopped")).toMatchObject({ draft: "", reply: { text: "Stopped." } });
  expect((await press(id, "stop")).body.error).toMatch(/Nothing is running/);
});

test("Retry goes on after a failure", async () => {
  const { model, say, press, follow } = await startPlayground();
  model.queue("", "Now it works.");
  const chat = await follow();
  const id = await say("Hello");
  await chat.replied(id, "failure");
  await press(id, "retry");
  expect((await chat.replied(id)).reply.text).toBe("Now it works.");
});

test("an approval request outlasts a restart, and two presses run it once", async () => {
  const { model, say, press, follow, restart, booked } = await startPlayground();
  model.queue(BOOK, "Booked.");
  const id = await say("A table for two");
  await (await follow()).replied(id, "approval");
  await restart();

  const chat = await follow();
  expect(chat.turns[0].reply.approvals).toMatchObject([{ tool: "book", input: { seats: 2 } }]);
  const presses = await Promise.all([press(id, "approve"), press(id, "approve")]);
  expect(new Set(presses.map(({ status }) => status))).toEqual(new Set([200, 400]));
  expect((await chat.replied(id)).steps).toMatchObject([{ kind: "decision", approved: true }, { output: "Booking 1" }]);
  expect(booked).toEqual([2]);
});

test("a denial goes back to the model", async () => {
  const { model, say, press, follow, booked } = await startPlayground();
  model.queue(BOOK, "As you wish.");
  const chat = await follow();
  const id = await say("A table for two");
  await chat.replied(id, "approval");
  await press(id, "deny");
  expect((await chat.replied(id)).steps[0]).toEqual({ kind: "decision", approved: false, tools: ["book"] });
  expect(heard(model)).toMatch(/denied/i);
  expect(booked).toEqual([]);
});

test("a restart keeps the chat with its charts, and finishes a running question with no page open", async () => {
  const { model, say, follow, restart } = await startPlayground();
  await say("/forecast Berlin 3");
  model.queue(HALF, "Done at last.");
  const id = await say("Count");
  await (await follow()).until((turns) => turns[1]?.draft);
  await restart();
  await expect.poll(() => model.requests.length, { timeout: 20_000 }).toBe(2);

  const chat = await follow();
  await chat.replied(id);
  expect(chat.turns).toMatchObject([
    { report: { chart: { mediaType: "image/png" } } },
    { reply: { text: "Done at last." } },
  ]);
});

test("commands need no model, and the history learns of them until /reset", async () => {
  const { model, say, follow } = await startPlayground();
  const chat = await follow();
  for (const command of ["/calc 6*7", "/ROLL 2d6", "/weather Berlin", "/time Asia/Tokyo", "/help"]) await say(command);
  await chat.until((turns) => turns.length === 5);
  expect(chat.turns[0].report.text).toBe("6*7 = 42");
  expect(chat.turns[4].report.fields.map(({ name }) => name.split(" ")[0]).join(" ")).toBe(
    "/weather /forecast /time /calc /roll /reset /help",
  );
  expect(model.requests).toEqual([]);

  await chat.replied(await say("/etc/hosts, and twice that?"));
  expect(heard(model)).toContain("6*7 = 42");
  await say("/reset");
  await chat.replied(await say("And now?"));
  expect(model.requests.at(-1).messages).toHaveLength(1);
  expect(chat.turns).toHaveLength(8);
});

test.each([
  ["/wether Berlin", /no such command.*\/weather/],
  ["/weather Nowhereville", /Nowhereville/],
  ["/calc 1/0", /zero/i],
])("%s says what is wrong, and leaves no turn", async (text, why) => {
  const { send, follow } = await startPlayground();
  expect(await send("POST", "/api/chat", { body: { text } })).toMatchObject({
    status: 400,
    body: { error: expect.stringMatching(why) },
  });
  expect((await follow()).turns).toEqual([]);
});

test("a new chat stops what is open, and nothing of the old one comes back", async () => {
  const { model, say, send, press, follow, restart, booked } = await startPlayground();
  model.queue(BOOK, HALF);
  const chat = await follow();
  const request = await say("A table for two");
  await chat.replied(request, "approval");
  await say("Count");
  await say("Wait behind it");
  await chat.until((turns) => turns[1]?.draft);
  await send("DELETE", "/api/chat");

  await chat.replied(await say("Fresh"));
  expect(model.requests.at(-1).messages).toHaveLength(1);
  expect((await press(request, "approve")).status).toBe(400);
  expect(booked).toEqual([]);
  await restart();
  expect((await follow()).turns.map(({ text }) => text)).toEqual(["Fresh"]);
});

test("keeps the newest hundred turns, and any that is still open", async () => {
  const { model, say, follow } = await startPlayground();
  model.queue(BOOK);
  const chat = await follow();
  await chat.replied(await say("A table for two"), "approval");
  for (let sides = 2; sides < 105; sides++) await say(`/roll d${sides}`);
  const { turns } = await follow();
  expect([turns.length, turns[0].text, turns[1].text]).toEqual([101, "A table for two", "/roll d5"]);
});

test("the bot's secrets are blotted out of what is shown and kept", async () => {
  const { model, say, press, follow } = await startPlayground();
  const text = `It is ${SECRET}. ${HALF.text}`;
  model.queue({ text, calls: [{ name: "echo", arguments: { key: SECRET } }] }, { ...HALF, text });
  const chat = await follow();
  const id = await say(`Is it ${SECRET}?`);
  await chat.until(([turn]) => turn?.steps.length === 2 && turn.draft.includes("One two"));
  await press(id, "stop");
  await chat.replied(id, "stopped");
  expect(JSON.stringify(chat.updates)).not.toContain(SECRET);
});

test("questions wait until the tools are ready", async () => {
  const ready = Promise.withResolvers();
  const { model, say, send } = await startPlayground({ ready: ready.promise });
  const asking = say("Hello");
  await send("GET", "/api/setup");
  expect(model.requests).toEqual([]);
  ready.resolve();
  await asking;
  await expect.poll(() => model.requests.length, { timeout: 20_000 }).toBe(1);
});
