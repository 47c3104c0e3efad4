// npm run chaos [-- --seed N --questions N --kills N]: counts what kills and outages do to a stream of questions.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { prepareRig } from "../support/bot.ts";
import type { Fault, Interaction, Message } from "../support/discord/index.ts";
import { audit, DISPATCH_CONFIG, type Errand, errandScript, questionFor, UNLIMITED } from "../support/errands.ts";
import type { ReplyFields } from "../support/model.ts";
import { seededRandom } from "../support/random.ts";
import { lockStore } from "./store-outage.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    questions: { type: "string", default: "2000" },
    kills: { type: "string", default: "50" },
  },
});
const [questions, kills] = [Number(values.questions), Number(values.kills)];
const QUESTION_EVERY_MS = 100;
const FAULT_RATE = 0.05;
const DRAIN_MS = 60_000;

const DISCORD_FAULTS: Record<string, Fault> = {
  "Discord 429": { kind: "rate-limit", seconds: 0.2 },
  "Discord 502": { kind: "error" },
  "Discord 502 after the effect": { kind: "error", after: true },
  "Discord reply lost": { kind: "lost-reply" },
  "Discord request lost": { kind: "lost-request" },
  "Discord slow": { kind: "delay", ms: 500, after: true },
};
const MODEL_FAULTS: Record<string, ReplyFields> = {
  "model 429": { error: { status: 429, code: "rate_limit_exceeded" } },
  "model 503": { error: { status: 503 } },
  "model stall": { stall: true },
  "model reply cut": { text: "Half of an answer. ".repeat(20), cutStream: true },
};

const random = seededRandom(values.seed);
const pick = <T>(choices: T[]) => choices[Math.floor(random() * choices.length)]!;
const injected = new Map<string, number>();
const count = (name: string) => injected.set(name, (injected.get(name) ?? 0) + 1);
let isStormy = true;

function maybe<T>(faults: Record<string, T>): T | undefined {
  if (!isStormy || random() >= FAULT_RATE) return undefined;
  const [name, fault] = pick(Object.entries(faults));
  count(name);
  return fault;
}

const rig = await prepareRig({
  files: DISPATCH_CONFIG,
  nodeArgs: ["--import", join(import.meta.dirname, "save-hook.ts")],
  env: { ...UNLIMITED, OPENAI_MODEL: "scripted", OPENAI_TIMEOUT_SECONDS: "1" },
  model: {
    record: false,
    async script(request) {
      await sleep(random() * 300);
      return maybe(MODEL_FAULTS) ?? errandScript(request);
    },
  },
});
const { discord } = rig;
const members = Array.from({ length: 40 }, (_, at) => discord.server.addMember(`Member ${at}`));
const threads = Array.from({ length: 16 }, (_, at) => discord.channel.addThread(`Thread ${at}`));
const seats = [
  ...[discord.channel, ...threads].map((channel) => () => ({ member: pick(members), channel })),
  ...members.slice(0, 3).map((member) => () => ({ member, channel: member.dm })),
];
await rig.start();

// The bot catches up only in channels that it knows.
for (const seat of seats) {
  const { member, channel } = seat();
  await discord.replyTo(member.say(channel, `${discord.bot} errand 0 in 1 parts`), { where: /Done/ });
}
discord.failWhen(() => maybe(DISCORD_FAULTS));

const asked: { errand: Errand; event: Message | Interaction }[] = [];
const killAt = new Set<number>();
while (killAt.size < kills) killAt.add(1 + Math.floor(((killAt.size + random() * 0.6) * questions) / kills));
let restarting: Promise<unknown> = Promise.resolve();
const startedAt = Date.now();

for (let number = 1; number <= questions; number++) {
  const errand = { number, parts: random() < 0.15 ? 3 : 1, dispatches: random() < 0.3 };
  const { member, channel } = pick(seats)();
  const prompt = questionFor(errand);
  const isCommand = random() < 0.1;
  const event = isCommand
    ? member.command(channel, "ask", { prompt })
    : member.say(channel, `${discord.bot} ${prompt}`);
  asked.push({ errand, event });

  const mishaps: [name: string, chance: number, happen: () => unknown][] = [
    ["event delivered twice", 0.03, () => setTimeout(() => event.deliverAgain(), random() * 2000)],
    ["gateway dropped", 0.006, () => discord.gateway.drop()],
    ["gateway session lost", 0.002, () => discord.gateway.drop({ resumable: false })],
    ["store locked for a second", 0.003, () => lockStore(rig.dir, 1000)],
  ];
  for (const [name, , happen] of mishaps.filter(([, chance]) => random() < chance)) {
    count(name);
    happen();
  }

  await sleep(random() * 2 * QUESTION_EVERY_MS);
  if (!killAt.has(number)) continue;
  await restarting;
  await rig.bot.kill();
  count("kill -9");
  if (random() < 0.5) {
    count("nonces forgotten");
    discord.endNonceWindow();
  }
  restarting = rig.start();
  if (injected.get("kill -9")! % 10 === 0) console.error(`${number} of ${questions} questions sent`);
}

await restarting;
isStormy = false;
await sleep(3000);
// Discord never sends a command again, so one that found no bot, or whose bot died before saving it, cannot be answered.
const saved = readFileSync(join(rig.dir, "saved.txt"), "utf8");
const unsaved = asked.flatMap(({ event }) => ("callback" in event && !saved.includes(event.id) ? event : []));
const errands = asked.filter(({ event }) => !unsaved.includes(event as Interaction)).map(({ errand }) => errand);
for (const deadline = Date.now() + DRAIN_MS; audit(rig, errands).lost.length > 0 && Date.now() < deadline;)
  await sleep(500);
// One more start, so that anything still saved gets its chance to be sent twice.
await rig.restart();
await sleep(3000);

const { lost } = audit(rig, errands);
const { doubled, repeated, parcels } = audit(
  rig,
  asked.map(({ errand }) => errand),
);
const shown = [...discord.channels.values()].flatMap(({ botMessages }) => botMessages);
// A command that was cut off leaves its loading message, and has a row of its own.
const cutOff = unsaved.flatMap(({ messages }) => messages);
const strays = shown
  .filter((message) => !cutOff.includes(message))
  .filter(({ text }) => !/Done \d/.test(text) || text.includes("Half of an answer"));
const seconds = Math.round((Date.now() - startedAt) / 1000);
console.log(`\n${questions} questions, seed ${values.seed}, ${seconds} s`);
console.table(Object.fromEntries([...injected].sort(([a], [b]) => a.localeCompare(b))));
console.table({
  "lost answers": lost.length,
  "doubled answers": doubled.length,
  "repeated side effects": repeated.length,
  "other messages left behind": strays.length,
  "commands that found no bot": unsaved.filter(({ callback }) => !callback).length,
  "commands acknowledged, then cut off unsaved": unsaved.filter(({ callback }) => callback).length,
  "side effects done": parcels.length,
  "side effects reported as unknown": shown.filter(({ text }) => text.includes("outcome is unknown")).length,
});
const hasFailed = lost.length + doubled.length + repeated.length + strays.length > 0;
if (hasFailed)
  console.log({ lost, doubled, repeated, strays: strays.slice(0, 10).map(({ text }) => text.slice(0, 200)) });
await rig.close();
process.exit(hasFailed ? 1 : 0);
