import { join } from "node:path";
import { BIN, type Env, prepareRig } from "../../test/support/bot.ts";
import { UNLIMITED } from "../../test/support/errands.ts";
import { STAND_IN_MODEL, type SeenRequest } from "../../test/support/model.ts";

export const FAMILIES = { errand: "Errand", agents: "Agents SDK", ai: "AI SDK", bare: "Bare" };
export type Family = keyof typeof FAMILIES;

const FILES = { agents: "agents-sdk.js", ai: "ai-sdk.js", bare: "bare.js" };

export interface Contender {
  name: string;
  family: Family;
  args: string[];
  env: Env;
}

/** Only the budgets differ from the defaults. Like the peers it is told its model, and the playground listens on a free port. */
export const ERRAND: Contender = {
  name: FAMILIES.errand,
  family: "errand",
  args: [BIN, "start"],
  env: { ...UNLIMITED, WEB_PORT: "0", OPENAI_MODEL: STAND_IN_MODEL },
};

function peer(family: Exclude<Family, "errand">, variant: string, env: Env = {}): Contender {
  return {
    name: `${FAMILIES[family]}, ${variant}`,
    family,
    args: [join(import.meta.dirname, `../peers/${FILES[family]}`)],
    env: { PEER_MODEL: STAND_IN_MODEL, PEER_PROMPT: "prompt.json", OPENAI_AGENTS_DISABLE_TRACING: "1", ...env },
  };
}

export const PLAIN = [ERRAND, peer("agents", "plain"), peer("ai", "plain")];
export const STREAMED = [
  peer("agents", "streamed", { PEER_STREAM: "true" }),
  peer("ai", "streamed", { PEER_STREAM: "true" }),
];
export const CONTENDERS = [...PLAIN, ...STREAMED];
/** Shows how much of a figure any bot must pay. No target refers to it. */
export const BARE = peer("bare", "plain");
export const NEVER_TRIMS = peer("ai", "never trims", { PEER_WINDOW: "Infinity" });

type FixedPrompt = Pick<SeenRequest, "instructions" | "tools">;
let known: Promise<FixedPrompt> | undefined;

/** Errand's instructions and tools as it sends them, which the peers then use. */
export function fixedPrompt(): Promise<FixedPrompt> {
  return (known ??= overhear());
}

async function overhear(): Promise<FixedPrompt> {
  const rig = await prepareRig();
  try {
    const errand = rig.launch(["ask", "Hello"]);
    if ((await errand.exited) !== 0) throw new Error(`errand ask failed:\n${errand.output}`);
    const { instructions, tools } = rig.model.requests[0]!;
    return { instructions, tools };
  } finally {
    await rig.close();
  }
}
