import { randomBytes } from "node:crypto";
import { parseArgs } from "node:util";
import { cancel, confirm, intro, log, outro } from "@clack/prompts";
import { environment } from "../../env.ts";
import { faultsIn, isPlaceholder } from "../../env/faults.ts";
import { readEnvFile, statementsIn, valuesOf } from "../../env/file.ts";
import { locate } from "../../store/location.ts";
import { say } from "../screen.ts";
import { type EnvValues, envSchema, readVariables } from "../settings.ts";
import { INTERRUPTED } from "../terminal.ts";
import { setUpDiscord } from "./discord.ts";
import { setUpModel } from "./model.ts";
import { answer, Cancelled } from "./prompts.ts";
import { type Changes, saveEnv } from "./save.ts";

const NAMES = Object.keys(envSchema.shape);
const KEY = "STORE_ENCRYPTION_KEY";
/** A wrong value of one of these does not stop setup, which asks for a new one. */
const ASKED = ["DISCORD_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"] as const;

export async function main(args: string[]): Promise<number> {
  parseArgs({ args });
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new Error(
      "setup asks questions, so it needs a terminal (with Docker, add -it; with ssh, -t).\n" +
        "Or copy .env.example to .env, fill it in, and run `errand doctor`.",
    );
  return converse(() => setUp(`Done. Start Errand with \`${process.env.npm_command ? "npx " : ""}errand start\`.`));
}

/** For a first start. Resolves to 0 when the start should go on. */
export function offer(): Promise<number> {
  return converse(async () => {
    if (await answer(confirm({ message: "Nothing is configured yet. Set Errand up now?" })))
      await setUp("Starting Errand.");
    else outro("Run `errand setup` when you are ready.");
  });
}

async function converse(dialogue: () => Promise<void>): Promise<number> {
  intro("errand setup");
  try {
    await dialogue();
    return 0;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    cancel("Stopped. Run `errand setup` to go on.");
    return INTERRUPTED;
  }
}

async function setUp(farewell: string): Promise<void> {
  const { env, unusable } = readLeniently();
  const { token, invite } = await setUpDiscord(env);
  // The portal shows a token only once, so it is saved before anything else can go wrong.
  if (token !== env.DISCORD_TOKEN) {
    save({ DISCORD_TOKEN: token });
    log.success("Saved the token in .env.");
    delete unusable.DISCORD_TOKEN;
  }

  const model = await setUpModel(env);
  const key = await newKey(env);
  save({ ...unusable, ...model, ...(key && { [KEY]: key }) });
  log.success("Saved .env, which only you can read.");
  if (key) say("info", `It has a new ${KEY}. Keep a copy: the bot's data cannot be read without it.`);
  readVariables();
  // On a line of its own and in no box, so that a terminal can open it whole.
  if (invite) log.step(`Invite the bot to your server:\n${invite}`);
  outro(farewell);
}

function save(changes: Changes): void {
  saveEnv(changes);
  const given = environment(NAMES);
  for (const [name, value] of Object.entries(changes))
    if (name in given && given[name] !== value)
      say(
        "warn",
        `${name} is also set in your environment, which overrides .env. Before you start, run: unset ${name}`,
      );
}

/** The settings, less those that setup is about to replace. Any other fault stops it before the first question. */
function readLeniently(): { env: EnvValues; unusable: Changes } {
  const statements = statementsIn(readEnvFile());
  const saved = valuesOf(statements);
  const faulty = faultsIn(statements, NAMES).map(({ name }) => name);
  const unusable: string[] = ASKED.filter(
    (name) => faulty.includes(name) || !envSchema.shape[name].safeParse(saved[name]).success,
  );
  // Without its server's address, the key would go to OpenAI.
  if (unusable.includes("OPENAI_BASE_URL")) unusable.push("OPENAI_API_KEY");
  // A key that is wrong in any other way may be all that is left of the real one.
  if (isPlaceholder(saved[KEY] ?? "")) unusable.push(KEY);
  return {
    env: readVariables(unusable).values,
    unusable: Object.fromEntries(unusable.map((name) => [name, undefined])),
  };
}

async function newKey(env: EnvValues): Promise<string | undefined> {
  if (env[KEY]) return undefined;
  const { kind, label } = locate(env.STORE_URL);
  const message = `Encrypt the store (${label})? Every process that shares it will need the key.`;
  return kind === "sqlite" || (await answer(confirm({ message }))) ? randomBytes(32).toString("hex") : undefined;
}
