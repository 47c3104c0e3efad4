import { isCancel, password, select } from "@clack/prompts";
import { redactor } from "../../agent/secrets.ts";
import { isPlaceholder } from "../../env/faults.ts";
import { statementsIn } from "../../env/file.ts";
import { secretsIn } from "../../env/secrets.ts";
import type { Finding } from "../doctor/finding.ts";
import { say } from "../screen.ts";
import { envSchema } from "../settings.ts";
import type { Changes } from "./save.ts";

type Name = "DISCORD_TOKEN" | "OPENAI_API_KEY" | "OPENAI_BASE_URL" | "OPENAI_MODEL";

/** The owner pressed Ctrl-C or Escape. */
export class Cancelled extends Error {}

export async function answer<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const value = await prompt;
  if (isCancel(value)) throw new Cancelled();
  return value as Exclude<T, symbol>;
}

/** What was pasted, less any quotes round it or name before it, as the setting's own schema reads it. */
export function read(name: Name, typed = ""): { value?: string; problem?: string } {
  const text = typed.trim().replace(new RegExp(`^(export +)?${name} *=`), "");
  const bare = /^\s*["'“‘]/.test(text)
    ? statementsIn(`${name}=${text}`)[0]?.value
    : text.replaceAll(/\p{Cf}/gu, "").trim();
  if (!bare) return {};
  if (isPlaceholder(bare)) return { problem: "That is a placeholder, or was cut short. Copy the whole value." };
  const { data, error } = envSchema.shape[name].safeParse(bare);
  return error ? { problem: `It ${error.issues[0]?.message}.` } : { value: data };
}

/** Shows one mark for each character. Gives nothing for an empty answer, which `whenEmpty` may refuse. */
export async function askSecret(name: Name, message: string, whenEmpty?: string): Promise<string | undefined> {
  const validate = (typed: string | undefined): string | undefined => {
    const { value, problem } = read(name, typed);
    return problem ?? (value === undefined ? whenEmpty : undefined);
  };
  return read(name, await answer(password({ message, validate, clearOnError: true }))).value;
}

/** `variables` are those whose secrets a server's reply might repeat. */
export function tell({ level, text, mend }: Finding, variables: Changes): void {
  say(level, redactor(secretsIn(variables))(mend ? `${text}\n${mend}` : text));
}

/** After a failed check. The service may merely be down just now, so the owner can overrule it. */
export function whatNext(change: string): Promise<"change" | "retry" | "keep"> {
  const options = [
    { value: "change" as const, label: change },
    { value: "retry" as const, label: "Check again" },
    { value: "keep" as const, label: "Keep it anyway" },
  ];
  return answer(select({ message: "What now?", options }));
}
