/** `npm run demo`: the built bot holds a conversation on the tests' stand-ins, with no account and no network. */
import { styleText } from "node:util";
import { prepareRig } from "../test/support/bot.ts";
import type { SeenRequest } from "../test/support/model.ts";
import { script } from "./script.ts";

const INTRODUCTION = `This is the real bot, with its real tools and store, on local stand-ins for Discord, the model and Open-Meteo.
The model is scripted: patterns choose the tools, and it builds each answer from their results and the history.
The weather is synthetic. Nothing leaves this machine.`;

const QUESTIONS = [
  "What's the weather like today in Jakarta?",
  "What time is it? Also calculate (10+20)*3",
  "Is it warmer there than in Berlin? And what is that result divided by 4?",
];

console.log(`${styleText("bold", "Errand demo")}\n${INTRODUCTION}`);

const rig = await prepareRig({ model: { script }, env: { WEB_PORT: "0", USER_RUNS_PER_HOUR: "0" } });
const interrupted = new Promise((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
});
try {
  await Promise.race([demonstrate(), interrupted]);
} finally {
  await rig.close();
}
process.exit();

async function demonstrate(): Promise<void> {
  const { bot, channel, member } = rig.discord;
  const errand = await rig.start();
  for (const question of QUESTIONS) {
    print("cyan", member.name, `@Errand ${question}`);
    const message = member.say(channel, `${bot} ${question}`);
    // On a slow machine, a progress message with a Stop button comes first.
    const reply = await rig.discord.replyTo(message, {
      where: ({ buttons }) => !buttons.some(({ label }) => label === "Stop"),
    });
    printToolCalls(rig.model.requests.at(-1)!);
    print("green", "Errand", reply.text);
  }
  if (!process.stdout.isTTY) return;

  console.log(`\nThe playground is open, with a chat and the traces of these runs:\n  ${await errand.playground()}`);
  console.log("Try “Show the 5-day forecast for Tokyo”. Press Ctrl+C to stop.");
  if ((await errand.exited) !== 0) throw new Error(`The bot ended early. It wrote:\n${errand.output}`);
}

function print(colour: "cyan" | "green", speaker: string, text: string): void {
  console.log(`\n${styleText(["bold", colour], `${speaker}:`)} ${text.replaceAll("\n", "\n  ")}`);
}

/** The calls and their results, as the bot sent them back to the model. */
function printToolCalls({ messages, results }: SeenRequest): void {
  const calls = messages.flatMap((message) => message.calls);
  for (const { callId, text } of results) {
    const call = calls.findLast(({ id }) => id === callId)!;
    console.log(styleText("yellow", `  → ${call.name} ${call.arguments}`));
    console.log(styleText("dim", `  ← ${text.replaceAll("\n", "\n    ")}`));
  }
}
