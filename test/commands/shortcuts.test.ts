import { describe, expect, test } from "vitest";
import { createShortcuts } from "../../src/tools/shortcuts.ts";
import { createWeather } from "../../src/tools/weather/index.ts";
import { FAIR, STORM } from "../support/open-meteo.ts";
import { shown, useBot } from "./support.ts";

const { rig, discord, model, run, history, remember, newChannel, newMember } = await useBot({}, (rig) => {
  const { server } = rig.discord;
  const [regulars, players] = [server.addRole("Regulars"), server.addRole("Players")];
  server.setRoles(rig.discord.moderator, [regulars, players]);
  const toolRoles = { random_number: [players.id], get_forecast: [regulars.id] };
  rig.write("errand.config.mjs", `export default ${JSON.stringify({ toolRoles })};`);
  rig.weather.override("Berlin", FAIR);
  rig.weather.override("Oslo", STORM);
});
const { member, moderator: regular, channel, bot } = discord;

describe("/weather", () => {
  test("shows an embed with a chart, its alt text and the credit, and calls no model", async () => {
    const calls = model.requests.length;
    const { embeds, files, ephemeral } = await run(member, channel, "weather", { place: "berlin" });
    expect(embeds[0]).toMatchObject({
      title: "Weather in Berlin, Germany",
      description: expect.stringContaining("20°C"),
    });
    expect(embeds[0]?.description).toContain("](<https://open-meteo.com/>)");
    expect(embeds[0]?.image?.url).toContain(files[0]?.name);
    expect(files[0]?.data.subarray(1, 4).toString()).toBe("PNG");
    expect(files[0]?.description).toMatch(/^Chart of temperature.*Berlin/);
    expect([ephemeral, model.requests.length]).toEqual([false, calls]);
  });

  test("uses the remembered home and units, which the options beat", async () => {
    const local = newMember();
    expect((await run(local, channel, "weather")).text).toContain("Which place?");
    await remember(local, newChannel(), { fact: "Lives in Berlin", home: "Berlin", units: "imperial" });
    expect((await run(local, channel, "weather")).text).toMatch(/Berlin[^]*68°F/);
    expect((await run(local, channel, "weather", { units: "metric" })).text).toContain("20°C");
    expect(await local.autocomplete(channel, "weather", { place: "" }).choices()).toMatchObject([{ value: "Berlin" }]);
    expect((await run(local, local.dm, "weather")).text).toContain("Which place?");
  });

  test("finds again each place that it suggests", async () => {
    const choices = await member.autocomplete(channel, "weather", { place: "Portl" }).choices();
    expect(choices.length).toBeGreaterThan(1);
    for (const { name, value } of choices)
      expect((await run(member, channel, "weather", { place: value })).embeds[0]?.title).toBe(`Weather in ${name}`);
    expect(await member.autocomplete(channel, "weather", { place: "x".repeat(500) }).choices()).toEqual([]);
  });

  test("is text without Embed Links, and says what the chart needs without Attach Files", async () => {
    const [noEmbeds, noFiles] = [newChannel(), newChannel()];
    noEmbeds.overwrite(bot, { deny: ["EmbedLinks"] });
    noFiles.overwrite(bot, { deny: ["AttachFiles"] });
    const plain = await run(member, noEmbeds, "weather", { place: "Berlin" });
    expect(plain.content).toMatch(/Weather in Berlin[^]*Humidity[^]*open-meteo\.com/);
    expect([plain.embeds.length, plain.files.length]).toEqual([0, 1]);
    const bare = await run(member, noFiles, "weather", { place: "Berlin" });
    expect(bare.text).toContain("Attach Files");
    expect([bare.files, bare.embeds[0]?.image]).toEqual([[], undefined]);
  });

  test("tells the history, until its message is deleted", async () => {
    const here = newChannel();
    const result = await run(member, here, "weather", { place: "Berlin" });
    await expect
      .poll(() => history(member, here), { timeout: 20_000 })
      .toMatch(/\/weather place:Berlin\n.*Berlin, Germany/);
    result.delete();
    await expect.poll(() => history(member, here), { timeout: 20_000 }).not.toContain("Berlin");
  });

  test("says so when the provider is down", async () => {
    rig.weather.fail({ endpoint: "search", status: 503, times: 2 });
    expect((await run(member, channel, "weather", { place: "Nairobi" })).text).toContain("No weather data");
  });
});

describe("/forecast", () => {
  test("has a field for each day", async () => {
    expect((await run(regular, channel, "forecast", { place: "Berlin" })).embeds[0]?.fields).toHaveLength(7);
    const { embeds, files } = await run(regular, channel, "forecast", { place: "Oslo", days: 16 });
    expect([embeds[0]?.fields?.length, files.length]).toEqual([16, 1]);
  });

  test("loses no day of a long, stormy one without Embed Links", async () => {
    const here = newChannel();
    here.overwrite(bot, { deny: ["EmbedLinks"] });
    const forecast = regular.command(here, "forecast", { place: "Oslo", days: 16 });
    await forecast.answer({ where: /open-meteo\.com/ });
    expect(forecast.messages.length).toBeGreaterThan(1);
    expect(forecast.messages.flatMap(({ content }) => content.match(/^\*\*.+:\*\*/gm) ?? [])).toHaveLength(16);
  });

  test.each([
    ["Berlin", "Berlin, Germany", 7],
    ["Berlin 3", "Berlin, Germany", 3],
    ["Portland, Maine, 2", "Portland, Maine, United States", 2],
    ["3", "Leeds, England, United Kingdom", 3],
    ["52.5, 13", "52.5, 13", 7],
    ["52.5 13", "52.5, 13", 7],
    ["52.5 13 2", "52.5, 13", 2],
  ])("typed as one line, reads %j", async (text, place, days) => {
    const weather = createWeather(rig.weather.settings);
    const { title, fields } = await createShortcuts(weather).forecast.run(text, { home: "Leeds" });
    expect([title, fields.length]).toEqual([`Forecast for ${place}`, days]);
  });
});

test.each([
  ["time", { place: "Tokyo" }, /\d\d:\d\d in Tokyo, Japan \(UTC\+09:00\)$/],
  ["time", { place: "america/new_york" }, /in America\/New_York/],
  ["time", {}, /\d\d:\d\d UTC$/],
  ["calc", { expression: "2*3*4" }, /^2\*3\*4 = 24$/],
  ["calc", { expression: "0.1 + 0.2" }, /= 0\.3$/],
  ["calc", { expression: "1/3" }, /^1\/3 ≈ 0\.333/],
  ["roll", {}, /^d6: [1-6]$/],
  ["roll", { dice: "3d1 + 2" }, /^3d1\+2: \[1, 1, 1\] \+ 2 = 5$/],
])("/%s %j", async (name, options, expected) => {
  const result = await run(regular, channel, name, options);
  expect(shown(result)).toMatch(expected);
  expect(result.ephemeral).toBe(false);
});

test("a sum's stars do not become italics", async () => {
  expect((await run(member, channel, "calc", { expression: "2*3*4" })).content).toBe("2\\*3\\*4 = 24");
});

test("a result longer than a message keeps every digit", async () => {
  const sum = member.command(channel, "calc", { expression: `${"1*".repeat(490)}2^3000` });
  expect((await sum.answer({ where: new RegExp(String(2n ** 3000n)) })).ephemeral).toBe(false);
});

test.each([
  ["weather", { place: "Nowhereville" }, 'No place called "Nowhereville"'],
  ["weather", { place: "x".repeat(6000) }, "at most 200 characters"],
  ["weather", { place: "91, 0" }, "Latitude runs from"],
  ["time", { place: "UTC+25" }, "No clock on Earth"],
  ["calc", { expression: "1/0" }, "Division by zero"],
  ["calc", { expression: "1+".repeat(3000) }, "at most 1000 characters"],
  ["calc", { expression: "5 kg to m" }, "The units do not fit"],
  ["roll", { dice: "1000d6" }, "Roll 1 to 100 dice"],
  ["roll", { dice: "lots" }, "Write a roll like"],
])("/%s explains bad input in private (%#)", async (name, options, expected) => {
  const here = newChannel();
  const error = await run(regular, here, name, options);
  expect(shown(error)).toContain(expected);
  expect([error.ephemeral, here.botMessages]).toEqual([true, []]);
});

test("typed text comes back as text, and stays out of the log", async () => {
  const error = await run(member, channel, "weather", { place: `**Zzyzx** @everyone ${regular}` });
  expect(error.content).toContain(`\\*\\*Zzyzx\\*\\* \\@everyone \\<@${regular.id}>`);
  expect(error.pinged).toEqual([]);
  await run(member, channel, "time");
  expect(rig.bot.output).not.toContain("Zzyzx");
});

test("a tool's role limit closes its command and its suggestions", async () => {
  expect((await run(member, channel, "roll")).text).toContain("roles that you do not have");
  const lookUps = rig.weather.requests.length;
  expect((await run(member, channel, "forecast", { place: "Madrid" })).text).toContain("roles that you do not have");
  expect(await member.autocomplete(channel, "forecast", { place: "Madr" }).choices()).toEqual([]);
  expect(rig.weather.requests).toHaveLength(lookUps);
  expect(await regular.autocomplete(channel, "forecast", { place: "Madr" }).choices()).toHaveLength(1);
});
