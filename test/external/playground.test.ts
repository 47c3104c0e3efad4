import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../store/free-port.ts";
import { startRig } from "../support/bot.ts";
import { launchChromium } from "./support/chromium.ts";

vi.setConfig({ testTimeout: 90_000 });

const CONFIG = `
import { tool } from "errand-bot";
import { z } from "zod";
const book = tool({
  name: "book_table",
  description: "Book a table.",
  parameters: z.object({ note: z.string() }),
  needsApproval: true,
  execute: () => "Booked for eight.",
});
const note = tool({ name: "read_note", description: "Read the note.", execute: () => "<img src=/page/nothing.svg>" });
export default { tools: [book, note] };
`;
const HALF = { text: `The first half. ${"More words. ".repeat(30)}The end.`, stall: "midway" };

let browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

/** The real bot, with its page open. The test fails if the page throws, breaks its policy or leaves its origin. */
async function openPlayground({
  withDiscord = false,
  env = {},
  viewport = { width: 1100, height: 900 },
  ...options
} = {}) {
  const rig = await startRig({
    env: { WEB_PORT: "0", ...(!withDiscord && { DISCORD_TOKEN: undefined }), ...env },
    files: { "errand.config.ts": CONFIG },
    model: { cache: true },
    ...options,
  });
  const page = await browser.newPage({ viewport, locale: "en-GB", deviceScaleFactor: 1.5 });
  const faults = [];
  onTestFinished(async () => {
    await Promise.all([page.close(), rig.close()]);
    expect(faults).toEqual([]);
  });
  const link = await rig.bot.playground();
  page.setDefaultTimeout(25_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(new URL(link).origin) || faults.push(request.url()));
  await page.goto(link);
  await page.getByText("What is the errand?").waitFor();

  return {
    rig,
    page,
    model: rig.model,
    button: (name) => page.getByRole("button", { name, exact: true }),
    sees: (text) =>
      page.locator("#turns, #run, #composer, #connection").getByText(text).filter({ visible: true }).first().waitFor(),
    say: async (text) => {
      await page.getByLabel("Message").fill(text);
      await page.keyboard.press("Enter");
    },
  };
}

/** With SCREENSHOTS naming a folder, saves the pictures that the docs show. */
async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Presses Tab, or Shift+Tab, until the target has the focus. */
async function tabTo(target, key = "Tab") {
  await target.waitFor();
  for (let presses = 0; presses < 40; presses++) {
    if (await target.evaluate((element) => element.matches(":focus"))) return;
    await target.page().keyboard.press(key);
  }
  throw new Error(`The keyboard does not reach ${target}.`);
}

function briefing({ messages }) {
  const forecast = messages.findLast(({ name }) => name === "get_forecast").text;
  const degrees = [...forecast.matchAll(/(-?\d+) to (-?\d+)°C/g)].flatMap(([, low, high]) => [+low, +high]);
  const text = `## Weather Summary\nLisbon stays between **${Math.min(...degrees)} and ${Math.max(...degrees)} °C** over the next five days.\n\n## Suggestions\nTake a light jacket for the mornings, and save the museums for the wettest day.`;
  return { text, delayMs: 450 };
}

test("a briefing shows its steps and its chart, and its trace a waterfall beside Discord's runs", async () => {
  const { rig, page, model, say, sees } = await openPlayground({ withDiscord: true, weather: { delayMs: 80 } });
  const { discord } = rig;
  for (const [question, name, input] of [
    ["What is 17.5% of 240?", "calculator", { expression: "0.175*240" }],
    ["Is it cold in Berlin?", "get_current_weather", { place: "Berlin" }],
  ] as const) {
    model.queue(
      { calls: [{ name, arguments: input }], delayMs: 200 },
      ({ messages }) => `Here: ${messages.at(-1).text}`,
    );
    await discord.replyTo(discord.member.say(discord.channel, `${discord.bot} ${question}`), { where: /Here/ });
  }

  const lookUps = ["get_forecast", "get_air_quality"].map((name, index) => ({
    name,
    arguments: { place: "Lisbon", ...(index === 0 && { days: 5 }) },
  }));
  model.queue({ calls: [{ name: "transfer_to_weather" }], delayMs: 250 }, { calls: lookUps, delayMs: 300 }, briefing);
  await say("Brief me on Lisbon for the next five days");
  const chart = page.getByRole("img", { name: /^Chart of temperature and precipitation by day in Lisbon/ });
  await expect.poll(() => chart.evaluate((image) => image.naturalWidth), { timeout: 25_000 }).toBeGreaterThan(400);
  await sees("assistant handed over to weather");
  expect(await page.locator(".call .name").allTextContents()).toEqual(["get_forecast", "get_air_quality"]);
  expect(await page.locator(".prose h3").allTextContents()).toEqual(["Weather Summary", "Suggestions"]);
  expect(await page.getByRole("link", { name: /Open-Meteo/ }).getAttribute("href")).toMatch(/^https:\/\/open-meteo/);
  await photograph(page, "playground");

  await page.getByRole("link", { name: "Details" }).click();
  await page.getByLabel("Waterfall").waitFor();
  expect(await page.locator(".span .kind").allTextContents()).toEqual(
    "agent model tool handoff agent model tool tool model".split(" "),
  );
  const bars = await Promise.all((await page.locator(".span.model .track i").all()).map((bar) => bar.boundingBox()));
  for (const index of [1, 2]) expect(bars[index].x).toBeGreaterThan(bars[index - 1].x + bars[index - 1].width - 1);
  await page.locator(".span.model summary").last().click();
  await sees(/Tokens: [\d,]+ in \([1-9][\d,]* cached\), \d+ out/);
  await expect.poll(() => page.locator("#runs a").count()).toBe(3);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.mouse.move(0, 0);
  await photograph(page, "traces");

  await page.getByLabel("Workflow").selectOption("Discord mention");
  await expect.poll(() => page.locator("#runs a").count()).toBe(2);
  await page.getByRole("link", { name: /17\.5% of 240/ }).click();
  await sees("Here: 42");
  await sees("Member A");
});

test("streams text and calls as they come, also after a reload; Stop and Retry work", async () => {
  const { page, model, say, sees, button } = await openPlayground();
  model.queue({ calls: [{ name: "calculator", arguments: { expression: "6*7" } }] }, HALF);
  await say("Count");
  await sees("The first half.");
  await page.reload();
  await sees("The first half.");
  await page.locator(".call summary").click();
  await sees("42");
  await button("Stop").click();
  await sees("Stopped.");
  expect(await page.locator(".call").getAttribute("open")).toBe("");
  expect(await page.locator("#turns").textContent()).not.toContain("The first half.");

  model.queue("", { text: "Hola.", cutOff: true });
  await page.getByLabel("Agent").selectOption("spanish");
  await say("Hello");
  await button("Retry").click();
  await sees("Hola.");
  await sees("cut off at its length limit");
  expect(model.requests.at(-1).instructions).toContain("only in Spanish");
});

test("an approval request and a running question outlast a kill", async () => {
  const { rig, page, model, say, sees, button } = await openPlayground({ env: { WEB_PORT: `${await freePort()}` } });
  model.queue({ calls: [{ name: "book_table", arguments: { note: "Terrace\u202E" } }] }, HALF, "All of it.", "Done.");
  await say("Book a table");
  await sees('"note": "Terrace\\u202e"');
  await say("Count");
  await sees("The first half.");

  await rig.bot.kill();
  await sees("The bot does not answer");
  await rig.start();
  await sees("Open the new link in its log");
  await page.reload();
  await page.getByText("This page needs its token").waitFor();

  await page.goto(await rig.bot.playground());
  await sees("All of it.");
  await button("Approve").click();
  await sees("Done.");
  await sees("You approved book_table");
  expect(model.requests.at(-1).messages.at(-1).text).toBe("Booked for eight.");
  expect(await page.locator(".asked").allTextContents()).toEqual(["Book a table", "Count"]);
});

test("markup from anyone stays text, in the chat and in its trace", async () => {
  const { page, model, say, sees } = await openPlayground();
  const answer = [
    "<script>document.title = 'ran'</script>",
    "A <u>tag</u>, [code](javascript:void(0)), [data](data:text/html,x), [here](/api/chat), 1 < 2 & \\*three\\*.",
    "![a picture](http://localhost/picture.png)",
    "| `<i>` | **b** |\n|--|--:|\n| 1 | 2 |",
    "3. three\n   - [x] done\n4. four",
  ];
  model.queue({ calls: [{ name: "read_note" }] }, answer.join("\n\n"), `${">".repeat(12_000)} deep`);
  await say("<u>Hello</u>");
  await page.getByRole("link", { name: "Details" }).waitFor();
  for (const text of [answer[0], "<u>Hello</u>", "A <u>tag</u>, code, data, here, 1 < 2 & *three*."]) await sees(text);
  expect(await page.locator(".prose a").evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    "http://localhost/picture.png",
  ]);
  expect(await page.locator(".prose th").allTextContents()).toEqual(["<i>", "b"]);
  expect(await page.locator(".prose ol[start='3'] ul li").textContent()).toBe("☑ done");
  await say("Nest");
  await sees("deep");

  await page.getByRole("link", { name: "Details" }).first().click();
  await page.locator(".span.tool summary").click();
  await sees("<img src=/page/nothing.svg>");
  expect(await page.locator(":is(#turns, #traces) :is(script, u, img)").count()).toBe(0);
});

test("all of it works by keyboard", async () => {
  const { page, model, sees, button } = await openPlayground();
  const { keyboard } = page;
  const message = page.getByLabel("Message");
  const enter = async (text) => {
    await keyboard.type(text);
    await keyboard.press("Enter");
  };

  await enter("/ca");
  await enter("1/0");
  await sees(/zero/i);
  expect(await message.inputValue()).toBe("/calc 1/0");
  await keyboard.press("Backspace");
  await enter("4");
  await sees("0.25");

  model.queue(HALF, { calls: [{ name: "book_table", arguments: { note: "Terrace" } }] }, "As you wish.");
  await keyboard.type("Two");
  await keyboard.press("Shift+Enter");
  await enter("lines");
  await sees("The first half.");
  expect(model.requests[0].messages.at(-1).text).toContain("Two\nlines");
  await keyboard.press("Escape");
  await sees("Stopped.");

  await enter("Book a table");
  await tabTo(button("Deny"), "Shift+Tab");
  await keyboard.press("Enter");
  await sees("As you wish.");

  await tabTo(page.getByRole("link", { name: "Traces" }), "Shift+Tab");
  await keyboard.press("Enter");
  await tabTo(page.getByRole("link", { name: /Book a table/ }));
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await page.getByRole("heading", { name: "Two lines" }).waitFor();
  for (const key of ["Tab", "ArrowDown", "Enter"]) await keyboard.press(key);
  await page.locator(".span.model[open]").waitFor();

  await tabTo(page.getByRole("link", { name: "Chat" }), "Shift+Tab");
  await keyboard.press("Enter");
  await tabTo(button("New chat"), "Shift+Tab");
  await keyboard.press("Enter");
  await keyboard.press("Enter");
  await page.getByText("What is the errand?").waitFor();
  await enter("/help");
  await sees("These use no model.");
});

test("fits a phone, and follows the system's theme", async () => {
  const { page, model, say, sees } = await openPlayground({ viewport: { width: 340, height: 640 } });
  const overflow = () =>
    page
      .locator("html, #scroller, #run, .rows")
      .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
  await say("/forecast Berlin");
  await sees("Forecast for Berlin");
  model.queue(`${"long".repeat(60)}\n\n\`\`\`\n${"wide ".repeat(60)}\n\`\`\``);
  await say("x".repeat(200));
  const details = page.getByRole("link", { name: "Details" });
  await expect.poll(async () => (await details.boundingBox()).y, { timeout: 25_000 }).toBeLessThan(560);
  expect(await overflow()).toEqual([0, 0, 0, 0]);

  await details.click();
  await page.getByLabel("Waterfall").waitFor();
  expect(await overflow()).toEqual([0, 0, 0, 0]);
  await page.getByRole("link", { name: "All runs" }).click();
  await page.locator("#runs a").waitFor();
  expect(await overflow()).toEqual([0, 0, 0, 0]);

  const red = () => page.locator("body").evaluate((body) => +/\d+/.exec(getComputedStyle(body).backgroundColor));
  expect(await red()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await red()).toBeLessThan(50);
});

test("the list of runs goes back a page at a time", async () => {
  const { page, say, button } = await openPlayground();
  for (let count = 1; count <= 52; count++) {
    await say(`Question ${count}`);
    await page
      .getByRole("link", { name: "Details" })
      .nth(count - 1)
      .waitFor();
  }
  await page.getByRole("link", { name: "Traces" }).click();
  await button("Older runs").click();
  await page.locator("#runs a:focus", { hasText: "Question 2" }).waitFor();
  expect(await page.locator("#runs b").allTextContents()).toEqual(
    Array.from({ length: 52 }, (_, at) => `Question ${52 - at}`),
  );
  expect(await button("Older runs").count()).toBe(0);
});
