/** The demo's stand-in for a model: patterns choose the tools, and the answer is put together from their results. */
import type { ReplyFields, SeenMessage, SeenRequest } from "../test/support/model.ts";

type Call = NonNullable<ReplyFields["calls"]>[number];

const SCRIPTED =
  "I am a script and not a language model, so I know only a few questions. Try “What's the weather in Lisbon?”, " +
  "“Show the 5-day forecast for Tokyo”, “What time is it in Sydney?” or “Calculate 5 mi to km”.";

export function script({ lastUser, messages, results, toolNames }: SeenRequest): ReplyFields {
  // Errand puts "[name, time]" before a member's words.
  const question = lastUser.replace(/^\[.*?] */, "");
  if (results.length > 0) return { text: answer(question, results) };
  const calls = question
    .split(/[?!;]|\.\s|,?\s+(?:and|also)\s/i)
    .flatMap((clause) => callsFor(clause.trim().replace(/\.$/, ""), messages))
    .filter(({ name }) => toolNames.includes(name));
  return calls.length > 0 ? { calls } : { text: SCRIPTED };
}

function callsFor(clause: string, history: SeenMessage[]): Call[] {
  const named = /\b(?:in|for|at) (?!the\b)(\p{L}.*?)(?= (?:today|tomorrow|now|right|this|next|for|than)\b|$)/iu;
  const place = named.exec(clause)?.[1];
  const there = latest(history, "get_current_weather", "get_forecast")?.split(",")[0];
  const now = (where?: string): Call => ({ name: "get_current_weather", arguments: { place: where } });

  if (/\b(warmer|colder)\b/i.test(clause) && place && there) return [now(there), now(place)];
  if (/\b(forecast|chart|tomorrow|week|weekend)\b/i.test(clause)) {
    const days = Number(/(\d+)[- ]day/i.exec(clause)?.[1] ?? (/tomorrow/i.test(clause) ? 2 : 7));
    return [{ name: "get_forecast", arguments: { place: place ?? there, days } }];
  }
  if (/\b(weather|temperature|raining)\b/i.test(clause)) return [now(place ?? there)];
  if (/\b(time|date)\b/i.test(clause))
    return [{ name: "get_current_time", arguments: { timezone: /\bthere\b/i.test(clause) ? there : place } }];

  const expression = clause
    .replace(/^.*?\b(calculate|convert|what is|what['’]s)\s+/i, "")
    .replace(/\bthat( result)?\b/i, (words) => latest(history, "calculator")?.replace("≈ ", "") ?? words)
    .replaceAll(/\bdivided by\b/gi, "/")
    .replaceAll(/\btimes\b/gi, "*");
  return /^[-(]*(\d|[a-z]+\()/i.test(expression) ? [{ name: "calculator", arguments: { expression } }] : [];
}

const hasFailed = ({ text }: SeenMessage): boolean => /^(Error|Not run): /.test(text);

/** The newest result of one of these tools in the history that Errand sent. */
function latest(history: SeenMessage[], ...tools: string[]): string | undefined {
  return history.findLast((message) => tools.includes(message.name ?? "") && !hasFailed(message))?.text;
}

function answer(question: string, results: SeenMessage[]): string {
  const readings = results.filter((result) => result.name === "get_current_weather" && !hasFailed(result));
  const isComparison = /\b(warmer|colder)\b/i.test(question) && readings.length === 2;
  const sentences = results.filter((result) => !isComparison || !readings.includes(result)).map(sentence);
  return [...(isComparison ? [comparison(readings)] : []), ...sentences].join("\n");
}

function sentence(result: SeenMessage): string {
  const { name, text } = result;
  if (hasFailed(result)) return `That did not work. ${text.replace(/^.*?: /, "")}`;
  if (name === "get_current_time") return `It is ${text}.`;
  if (name === "calculator") return `That comes to **${text}**.`;
  const [heading = "", ...lines] = text.split("\n");
  const place = heading.split(",")[0];
  if (name === "get_forecast") {
    const days = lines.filter((line) => /^\w+ \d{4}-/.test(line));
    return [`The forecast for ${place}:`, ...days.map((day) => `- ${day}`)].join("\n");
  }
  const today = lines.find((line) => line.startsWith("today "))?.replace("today", " Today:");
  return `In ${place} now: ${lines[0]}.${today ? `${today}.` : ""}`;
}

function comparison(readings: SeenMessage[]): string {
  const [warmer, colder] = readings
    .map(({ text }) => {
      const [shown, degrees, scale] = /(-?[\d.]+)°([CF])/.exec(text)!;
      const celsius = scale === "F" ? (Number(degrees) - 32) / 1.8 : Number(degrees);
      return { label: `${text.split(",")[0]} (${shown})`, celsius };
    })
    .sort((a, b) => b.celsius - a.celsius);
  return `${warmer.label} is ${warmer.celsius === colder.celsius ? "as warm as" : "warmer than"} ${colder.label}.`;
}
