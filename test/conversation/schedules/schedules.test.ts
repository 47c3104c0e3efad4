import { describe, expect, test, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/agent/durations.ts";
import type { Place } from "../../../src/conversation/visit.ts";
import { MEMBER, openStage, PLACE, START } from "./stage.ts";

const OTHER = "100000000000000002";
const SOUTH: Place = { kind: "channel", channel: "lobby", server: "south" };
const DM: Place = { kind: "dm", channel: "dm" };
const FROST = { startsAt: START + 10 * HOUR, endsAt: START + 16 * HOUR, description: "Frost, down to -3°C" };
const LEEDS_FROST = { place: "Leeds", condition: "frost" } as const;
const texts = (stage) => stage.posts.map(({ text }) => text.replace(/ for <t:\d+:f>/, ""));

function down() {
  throw new Error("Down.");
}

describe("a reminder", () => {
  test("comes once, on time, to its owner", async () => {
    const stage = await openStage();
    const bot = await stage.start();
    const due = START + 20 * MINUTE;
    expect(await bot.set("in 20 minutes", "tea, hunter2")).toContain(`<t:${due / 1000}:F>`);
    await stage.goTo(due - 1);
    expect(stage.posts).toEqual([]);
    await stage.goTo(due + 30_000);
    await stage.goTo(due + DAY);
    expect(stage.posts).toMatchObject([
      { text: `Reminder for <t:${due / 1000}:f>: tea, [secret]`, ping: MEMBER, place: PLACE, maybeSent: false },
    ]);
    expect(await bot.list()).toEqual([]);
  });

  test("that fell due many times while the bot was down comes once, late, and goes on across a clock change", async () => {
    const stage = await openStage();
    const first = await stage.start();
    await first.set("every day at 8", "pills");
    await first.stop();
    vi.setSystemTime(Date.parse("2027-03-13T20:00Z"));
    const second = await stage.start();
    await stage.wait(5000);
    expect(stage.posts).toMatchObject([
      { text: `Reminder for <t:${Date.parse("2027-03-11T13:00Z") / 1000}:f> (late): pills` },
    ]);
    expect(await second.list()).toMatchObject([{ dueAt: Date.parse("2027-03-14T12:00Z") }]);
  });

  test("is not taken for an earlier one with the same words after an outage", async () => {
    const stage = await openStage();
    const bot = await stage.start();
    for (const when of ["in 10 minutes", "in 20 minutes"]) await bot.set(when, "tea");
    stage.onStep = (step) => step === "before post" && down();
    for (const minutes of [10, 20]) await stage.goTo(START + minutes * MINUTE + 30_000);
    stage.onStep = () => {};
    await stage.goTo(START + HOUR);
    expect(texts(stage)).toEqual(["Reminder: tea", "Reminder: tea"]);
  });

  test("is not repeated when the machine's clock is set back", async () => {
    const stage = await openStage();
    await (await stage.start()).set("every hour", "stretch");
    for (const at of [START + HOUR, START, START + HOUR]) await stage.goTo(at + 30_000);
    expect(stage.posts).toHaveLength(1);
  });

  test("can be cancelled by its owner alone, even in the middle of an outage", async () => {
    const stage = await openStage();
    const bot = await stage.start();
    await bot.set("every hour", "stretch");
    const ids = (await bot.list()).map(({ id }) => id);
    stage.onStep = (step) => step === "before post" && down();
    await stage.goTo(START + HOUR + 30_000);
    expect(await bot.schedules.cancel({ member: OTHER, place: PLACE }, ids)).toBe(0);
    expect(await bot.schedules.cancel({ member: MEMBER, place: PLACE }, ids)).toBe(1);
    stage.onStep = () => {};
    await stage.goTo(START + 3 * HOUR);
    expect(stage.posts).toEqual([]);
  });

  test("takes its zone from the phrase, the option, the member or their home, in that order", async () => {
    const { schedules, context } = await (await openStage()).start();
    const own = { ...(await context()), home: "Leeds" };
    const confirm = (who, when, zone?) => schedules.set(who, { when, text: "tea", zone });
    expect(await confirm(own, "6pm JST", "PST")).toContain("Asia/Tokyo");
    expect(await confirm(own, "6pm", "PST")).toContain("America/Los_Angeles");
    expect(await confirm(own, "6pm")).toContain("America/New_York");
    expect(await confirm({ ...own, timeZone: undefined }, "6pm")).toContain("Leeds");
    await expect(confirm(own, "6pm", "Atlantis")).rejects.toThrow('time zone of "Atlantis"');
  });
});

describe("limits", () => {
  test("hold under a burst, for each member in each server", async () => {
    const bot = await (await openStage()).start();
    const results = await Promise.allSettled(Array.from({ length: 40 }, () => bot.set("in 1 hour", "tea")));
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(15);
    await expect(bot.set("in 1 hour", "tea")).rejects.toThrow("limit of 15 reminders");
    await bot.set("in 1 hour", "tea", { place: SOUTH });
    for (let count = 0; count < 5; count++) await bot.set("in 1 hour", "news", { isPrompt: true });
    await expect(bot.set("in 1 hour", "news", { isPrompt: true })).rejects.toThrow("limit of 5 scheduled prompts");
  });

  test.each([
    ["every 14 minutes", "tea", false, "15 minutes"],
    ["every 0 minutes", "tea", false, "15 minutes"],
    ["daily at 23:55 and 00:05", "tea", false, "15 minutes"],
    ["every 30 minutes", "news", true, "60 minutes"],
    ["in 6 years", "tea", false, "5 years"],
    ["in 1 hour", " ", false, "Say what"],
    ["in 1 hour", "x".repeat(1001), false, "1000 characters"],
    ["x".repeat(121), "tea", false, "120 characters"],
  ])("refuse case %#", async (when, text, isPrompt, message) => {
    const bot = await (await openStage()).start();
    await expect(bot.set(when, text, { isPrompt })).rejects.toThrow(message);
    expect(await bot.list()).toEqual([]);
  });

  test("nothing is scheduled where it cannot be posted, or would make the private public", async () => {
    const { schedules, context } = await (await openStage()).start();
    const request = { when: "in 1 hour", text: "tea" };
    for (const [who, message] of [
      [{}, "cannot post here"],
      [await context(MEMBER, { kind: "local", channel: "web" }), "cannot post here"],
      [await context(MEMBER, { kind: "personal", channel: "group" }), "cannot post here"],
      [{ ...(await context()), isPrivate: true }, "asked privately"],
    ] as const) {
      await expect(schedules.set(who, request)).rejects.toThrow(message);
      await expect(schedules.watch(who, LEEDS_FROST)).rejects.toThrow(message);
    }
    expect(await schedules.set({ ...(await context(MEMBER, DM)), isPrivate: true }, request)).toContain("Reminder set");
  });
});

describe("a scheduled prompt", () => {
  test("runs the agent, and cannot set another schedule", async () => {
    const stage = await openStage();
    const bot = await stage.start();
    await bot.set("in 1 hour", "post the forecast", { isPrompt: true });
    stage.calls.push({ id: "1", name: "set_reminder", arguments: '{"when":"in 1 hour","what":"again","run":true}' });
    await stage.goTo(START + HOUR + 30_000);
    expect(stage.answers).toMatchObject([
      { lead: `Scheduled prompt for <t:${(START + HOUR) / 1000}:f>: \`post the forecast\``, text: "Sunny." },
    ]);
    expect(stage.requests.at(-1)!.messages.at(-1)!.text).toContain("cannot set schedules");
    expect(await bot.list()).toEqual([]);
  });

  test("keeps to its creator's budget, says so once, and resumes", async () => {
    const stage = await openStage();
    const bot = await stage.start({ env: { USER_TOKENS_PER_DAY: "50000" } });
    await bot.set("every hour", "news", { isPrompt: true });
    for (const hours of [1, 2, 3]) await stage.goTo(START + hours * HOUR + 30_000);
    expect(stage.requests).toHaveLength(1);
    expect(texts(stage)).toEqual([expect.stringMatching(/did not run: `news`\n.*limit.*lifts <t:/)]);
    expect(stage.logs.filter((line) => line.startsWith("Turned away"))).toHaveLength(2);
    await stage.goTo(START + DAY + 30_000);
    expect(stage.answers).toHaveLength(2);
    expect((await bot.list())[0]!.trouble).toBeUndefined();
  });
});

describe("a watch", () => {
  test("reads a threshold in the units asked for, else the member's, and says which", async () => {
    const bot = await (await openStage()).start();
    const context = { ...(await bot.context()), units: "imperial" } as const;
    const query = { ...LEEDS_FROST, threshold: 5 };
    expect(await bot.schedules.watch(context, { ...query, units: "metric" })).toContain("threshold 5 °C");
    expect(await bot.schedules.watch(context, query)).toContain("threshold 5 °F");
  });

  test("speaks once for each event, across a restart, with no model call", async () => {
    const stage = await openStage();
    const bot = await stage.start();
    expect(await bot.schedules.watch(await bot.context(), LEEDS_FROST)).toContain("frost in Leeds");
    await expect(bot.schedules.watch(await bot.context(), LEEDS_FROST)).rejects.toThrow("already");
    await stage.wait(15_000);
    expect(stage.posts).toEqual([]);

    stage.spells = [FROST];
    await stage.goTo(START + 4 * HOUR);
    await bot.stop();
    await stage.start();
    await stage.goTo(START + 8 * HOUR);
    expect(stage.posts).toMatchObject([{ text: `Weather watch for Leeds:\n- ${FROST.description}`, credits: [{}] }]);

    stage.spells = [FROST, { startsAt: START + 34 * HOUR, endsAt: START + 40 * HOUR, description: "More frost" }];
    await stage.goTo(START + 12 * HOUR);
    expect(texts(stage).slice(1)).toEqual(["Weather watch for Leeds:\n- More frost"]);
    expect(stage.requests).toEqual([]);
  });
});

const KINDS = {
  reminder: (bot) => bot.set("every 2 hours", "tea"),
  prompt: (bot) => bot.set("every 2 hours", "news", { isPrompt: true }),
  watch: async (bot) => bot.schedules.watch(await bot.context(), LEEDS_FROST),
};

describe.each(Object.keys(KINDS))("a %s", (kind) => {
  const steps = { reminder: 7, prompt: 5, watch: 8 }[kind]!;
  const faults = Array.from({ length: steps }, (_, step) => ["an outage", "a crash"].map((fault) => [fault, step]));

  test.each(faults.flat())("is sent once through %s at step %i", async (fault, step) => {
    const stage = await openStage();
    const bot = await stage.start();
    await KINDS[kind](bot);
    stage.spells = [FROST];
    let taken = 0;
    stage.onStep = () => {
      if (taken++ >= Number(step)) down();
    };
    await stage.goTo(START + 2 * HOUR + 30_000);
    expect(stage.logs).toContain("A schedule failed, and will be tried again.");
    if (fault === "a crash") await bot.stop();
    stage.onStep = () => {};
    const after = fault === "a crash" ? await stage.start() : bot;
    await stage.goTo(START + 3 * HOUR);
    expect([...stage.posts, ...stage.answers]).toHaveLength(1);
    const [schedule] = await after.list();
    expect(schedule!.firing).toBeUndefined();
    expect(schedule!.dueAt).toBeGreaterThan(Date.now());
  });

  test.each(["blocked", "gone"])("is silent when its owner is %s, and removed after a week", async (why) => {
    const stage = await openStage();
    const first = await stage.start();
    await KINDS[kind](first);
    await first.stop();
    stage.spells = [FROST];
    if (why === "gone") stage.gone.add(MEMBER);
    const bot = await stage.start({ env: why === "blocked" ? { BLOCKED_MEMBERS: MEMBER } : {} });
    await stage.goTo(START + 3 * HOUR);
    expect((await bot.list())[0]!.trouble!.message).toMatch(/blocked|could not see/);
    await stage.goTo(START + 8 * DAY);
    expect(await bot.list()).toEqual([]);
    expect([...stage.posts, ...stage.requests]).toEqual([]);
    expect(stage.logs.filter((line) => line.startsWith("Turned away"))).toHaveLength(2);
  });
});

test("a store that is down at the start is read once it is back", async () => {
  const stage = await openStage();
  const first = await stage.start();
  await first.set("in 1 minute", "tea");
  await first.stop();
  stage.onStep = down;
  await stage.start();
  stage.onStep = () => {};
  await stage.wait(70_000);
  expect(texts(stage)).toEqual(["Reminder: tea"]);
});

test("each process fires its own servers' schedules, also after the shards are dealt anew", async () => {
  const stage = await openStage();
  const all = await stage.start();
  for (const place of [PLACE, SOUTH, DM]) await all.set("every hour", place.channel, { place });
  await all.stop();
  await stage.start({ identity: { name: "1/2", owns: (server) => server === "south" } });
  await stage.goTo(START + HOUR + 30_000);
  expect(texts(stage)).toEqual(["Reminder: lobby"]);
  await stage.start({ identity: { name: "0/2", owns: (server) => server !== "south" } });
  await stage.wait(5000);
  await stage.goTo(START + 2 * HOUR + 30_000);
  expect(
    stage.posts
      .map(({ place }) => place.channel)
      .sort()
      .join(),
  ).toBe("dm,dm,general,general,lobby,lobby");
});

test("privacy exports a member's schedules, and erases by channel, server and member in every process", async () => {
  const stage = await openStage();
  const north = await stage.start({ identity: { name: "0/2", owns: (server) => server !== "south" } });
  const south = await stage.start({ identity: { name: "1/2", owns: (server) => server === "south" } });
  await north.set("in 1 hour", "thread", { place: { ...PLACE, kind: "thread", channel: "plans", parent: "old" } });
  await north.set("in 1 hour", "east", { place: { ...PLACE, server: "east", channel: "east" } });
  await north.set("in 1 hour", "dm", { place: DM });
  await south.set("in 1 hour", "south", { place: SOUTH });
  await north.set("in 1 hour", "theirs", { member: OTHER });
  const exported = async () =>
    ((await north.privacy.export(MEMBER)).schedules as { text: string }[]).map(({ text }) => text).sort();
  expect(await exported()).toEqual(["dm", "east", "south", "thread"]);

  await north.privacy.erasePlace({ channel: "old" });
  await north.privacy.erasePlace({ server: "east" });
  expect(await exported()).toEqual(["dm", "south"]);
  await stage.wait(1000);
  await north.privacy.eraseMember(MEMBER);
  await stage.wait(10_000);
  expect(await exported()).toEqual([]);
  await stage.goTo(START + HOUR + 30_000);
  expect(texts(stage)).toEqual(["Reminder: theirs"]);
});
