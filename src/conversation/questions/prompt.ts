import { newRunState } from "../../agent/state.ts";
import { clip } from "../../agent/text.ts";
import type { UserMessage } from "../../agent/transcript.ts";
import { type Fact, preferencesOf } from "../facts.ts";
import type { History } from "../history/record.ts";
import type { Services } from "../services.ts";
import type { Quote } from "../surface.ts";
import type { Job, Run } from "./job.ts";

const MAX_QUOTED_CHARS = 60_000;

/**
 * Makes the run for a question. All that varies, from the speaker to the time, goes in its one message, so that what
 * comes before it stays the same for the server's prompt cache.
 */
export async function prepareRun(
  services: Services,
  job: Job,
  known: { agent: string; history: History; facts: readonly Fact[] },
  signal: AbortSignal,
): Promise<Run> {
  const { id, text, askedAt, visit } = job.question;
  const { quotes, notices } = await quotesFor(services, job, known.history, signal);
  const prompt = services.redact([...render(quotes, notices), speech(visit.asker.name, askedAt, text)].join("\n"));
  const message: UserMessage = { role: "user", text: prompt + services.redact(aside(known.facts, notices)) };
  const pictures = quotes.flatMap((quote) => quote.pictures ?? []);
  if (pictures.length > 0) message.pictures = pictures;

  const sources = quotes.flatMap(({ source }) => source ?? []);
  return {
    agent: known.agent,
    prompt,
    members: [...new Set([visit.asker.id, ...sources.map(({ author }) => author.id)])],
    sources: [...new Set([id, ...sources.map((source) => source.id)])],
    state: { ...newRunState([message]), notices },
    spans: [],
  };
}

export function speech(name: string, at: number, text: string): string {
  // "Sat, 02 Jan 2027 07:30": models get weekdays wrong unless told.
  return `[${plain(name)}, ${new Date(at).toUTCString().slice(0, 22)} UTC] ${text}`;
}

async function quotesFor(
  { privacy, policy }: Services,
  { surface, question }: Job,
  history: History,
  signal: AbortSignal,
): Promise<{ quotes: Quote[]; notices: string[] }> {
  if (!surface.gather) return { quotes: [], notices: [] };
  const since = Math.max(history.clearedAt, Date.now() - (policy.historyMs ?? Infinity));
  const knows = (id: string): boolean => history.exchanges.some(({ sources }) => sources.includes(id));
  const { quotes, notices } = await surface.gather(question, { since, knows, signal });

  const fresh = quotes.filter(
    ({ source, pointedAt }) => !source || pointedAt || (source.at > since && !knows(source.id)),
  );
  if (!fresh.some(({ source }) => source)) return { quotes: fresh, notices };
  const erasedAt = await privacy.erasedAt(fresh.map(({ source }) => source?.author.id ?? ""));
  const erased = fresh.filter(({ source }, index) => source && source.at <= (erasedAt[index] ?? 0));
  if (erased.some(({ pointedAt }) => pointedAt))
    notices.push("I left a message unread, because its author has had their data erased.");
  return { quotes: fresh.filter((quote) => !erased.includes(quote)), notices };
}

/** The newest quotes get the room first, since they are nearest to the question. */
function render(quotes: readonly Quote[], notices: string[]): string[] {
  let room = MAX_QUOTED_CHARS;
  const rendered = quotes.toReversed().map(({ label, text, source }) => {
    if (text.length > room) notices.push(`I read only the start of: ${plain(label)}.`);
    const body = clip(text, Math.max(room, 1)).replaceAll(/<(?=\/?quote\b)/gi, "‹");
    room -= body.length;
    return `<quote what="${plain(label)}"${source ? ` by="${plain(source.author.name)}"` : ""}>\n${body}\n</quote>`;
  });
  return rendered.reverse();
}

/** For this run's eyes only: the history is the whole channel's, and the facts are the asker's. */
function aside(facts: readonly Fact[], notices: readonly string[]): string {
  const preferences = Object.entries(preferencesOf(facts)).map(([name, value]) => `${name}: ${value}`);
  const about = [...facts.map(({ text }) => text), ...preferences];
  return (
    (about.length > 0 ? `\n[You remember about this user: ${about.join("; ")}]` : "") +
    (notices.length > 0 ? `\n[The user is told: ${notices.join(" ")}]` : "")
  );
}

/** A name cannot close the brackets or quotes that it stands in. */
function plain(name: string): string {
  return name.replaceAll(/[[\]<>"\s]+/g, " ").trim();
}
