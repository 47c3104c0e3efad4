import { setTimeout as sleep } from "node:timers/promises";
import type { Interaction } from "../../../test/support/discord/index.ts";
import { everydayQuestion, prose } from "../../rig/questions.ts";
import { PATIENCE, shownAt } from "../../rig/stage.ts";
import { SETTLE_MS } from "../../rig/traffic.ts";
import { type Case, expectText, timed, type Try } from "./case.ts";
import type { Doors } from "./doors.ts";
import { HARD_SUM } from "./tools.ts";

type Values = Record<string, string | number>;
type Row = [command: string, input: string, options: (place: string) => Values, expect: RegExp];

const none = (): Values => ({});

/** These can be typed in the playground too. */
const SHORTCUTS: Row[] = [
  ["weather", "a town", (place) => ({ place }), /humidity/i],
  ["forecast", "1 day", (place) => ({ place, days: 1 }), /°/],
  ["forecast", "16 days", (place) => ({ place, days: 16 }), /°/],
  ["time", "a zone", () => ({ place: "Asia/Kathmandu" }), /UTC\+05:45/],
  ["time", "a town", (place) => ({ place }), /UTC[+-]/],
  ["calc", "15% of 80", () => ({ expression: "15% of 80" }), /12/],
  ["calc", "units", () => ({ expression: "5 mi to km" }), /8\.04672/],
  ["calc", "a hard sum", () => ({ expression: HARD_SUM }), /≈/],
  ["roll", "d6", () => ({ dice: "d6" }), /d6: [1-6]/],
  ["roll", "100 dice", () => ({ dice: "100d1000000000" }), /= \d+/],
  ["help", "", none, /\/calc/],
];

// prettier-ignore
const OTHERS: Row[] = [
  ["remind", "once", () => ({ when: "in 2 hours", what: "Tea" }), /<t:\d+/],
  ["remind", "a rule, 1,000 characters", (timezone) => ({ when: "every weekday at 8am", what: prose(1000), timezone }), /<t:\d+/],
  ["stop", "nothing running", none, /nothing|no question/i],
  ["status", "", none, /store/i],
  ["settings show", "", none, /agent/i],
  ["settings set", "one word", () => ({ units: "metric" }), /metric/i],
  ["settings set", "1,500 characters", () => ({ instructions: prose(1500) }), /instructions/i],
  ["settings clear", "", () => ({ setting: "instructions" }), /instructions/i],
];

/** These show or remove what a member has stored: what they say to a newcomer, and to a regular. */
const PERSONAL: [command: string, ofNewcomer: RegExp, ofRegular: RegExp][] = [
  ["memory", /nothing|no facts/i, /Fact 9/],
  ["reminders", /no |nothing/i, /Reminder 9/],
  ["usage", /token/i, /token/i],
  ["reset", /forg|clear/i, /forg|clear/i],
  ["privacy export", /what I store/, /what I store/],
  ["privacy delete", /erased|deleted/i, /erased|deleted/i],
];

export function commandCases(doors: Doors): Case[] {
  const { stage } = doors;

  async function answered(interaction: Interaction, expect: RegExp): Promise<number> {
    const first = await interaction.answer(PATIENCE);
    // Work that takes a while may say so first.
    const where = { where: expect, timeout: 20_000 };
    const reply = await interaction.answer(where).catch(() => first);
    expectText(reply.text, expect);
    return shownAt(reply) - interaction.at;
  }

  async function personal(name: string, { member, thread }: Try, expect: RegExp): Promise<number> {
    const interaction = member.command(thread, name);
    if (name !== "privacy delete") return answered(interaction, expect);
    return answered(member.click(await interaction.answer(PATIENCE), "Delete my data"), expect);
  }

  /** 30 questions, 10 facts and 10 reminders. */
  async function becomeRegular({ member, thread }: Try): Promise<void> {
    for (let n = 0; n < 10; n++) {
      await stage.mention(member, thread, everydayQuestion(n));
      for (const [name, input, expect] of [
        ["remember", { fact: `Fact ${n}: ${prose(150, n)}` }, /^Remembered/],
        ["set_reminder", { when: `in ${n + 2} hours`, what: `Reminder ${n}: ${prose(300, n)}` }, /<t:/],
      ] as const)
        await stage.mention(member, thread, { text: "Do this.", calls: [{ name, arguments: input, expect }] });
    }
    await sleep(SETTLE_MS);
  }

  const slash = ([name, input, options, expect]: Row): Case => ({
    name: `/${name}`,
    input,
    ways: { command: ({ member, thread, town }) => answered(member.command(thread, name, options(town)), expect) },
  });
  const menu = (input: string, text: string): Case => ({
    name: "Ask Errand",
    input,
    ways: {
      command: ({ member, thread }) =>
        doors.interact({ text, calls: [] }, (said) => member.menu(member.say(thread, said), "Ask Errand")),
    },
  });

  return [
    ...SHORTCUTS.map((row) => {
      const [name, , options, expect] = row;
      const playground = ({ town }: Try) => doors.type([`/${name}`, ...Object.values(options(town))].join(" "), expect);
      const { ways, ...labels } = slash(row);
      return { ...labels, ways: { ...ways, playground } };
    }),
    ...OTHERS.map(slash),
    ...PERSONAL.flatMap(([name, ofNewcomer, ofRegular]): Case[] => [
      { name: `/${name}`, input: "a newcomer", ways: { command: (on) => personal(name, on, ofNewcomer) } },
      {
        name: `/${name}`,
        input: "a regular",
        ways: { command: (on) => becomeRegular(on).then(() => personal(name, on, ofRegular)) },
      },
    ]),
    menu("a greeting", "Hello!"),
    menu("1,900 characters", prose(1900)),
    {
      name: "Autocomplete",
      input: "a town",
      ways: {
        command: ({ member, thread, town }) =>
          timed(async () => {
            const choices = await member.autocomplete(thread, "weather", { place: town }).choices(PATIENCE);
            expectText(JSON.stringify(choices), town);
          }),
      },
    },
    { name: "/reset", input: "a fresh chat", ways: { playground: () => doors.type("/reset", /forgotten/) } },
    { name: "The list of traces", input: "this run's", ways: { playground: () => doors.get("/api/traces") } },
  ];
}
