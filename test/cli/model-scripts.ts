import type { Reply, Script } from "../support/model.ts";

export const callsTheCalculator: Script = ({ results }) =>
  results[0]?.text ?? { calls: [{ name: "calculator", arguments: { expression: "48271 * 9973" } }] };

export const calls = (...made: [name: string, given?: object | string][]): Reply => ({
  calls: made.map(([name, given]) => ({ name, arguments: given })),
});

/** A right reply to each question of `doctor --model`, by a word in it. */
const RIGHT_REPLIES: Record<string, Reply> = {
  Jakarta: calls(["get_current_weather", { place: "Jakarta, Indonesia" }]),
  portland: calls(["get_current_weather", { place: "Portland, ME" }]),
  Oslo: calls(["get_current_weather", { place: "Oslo", units: "imperial" }]),
  Cairo: calls(["get_current_weather", { place: "Madrid" }], ["get_current_weather", { place: "Cairo" }]),
  Hamburg: calls(["get_current_weather", { place: "Hamburg", units: null }]),
  Tokyo: calls(["get_forecast", { place: "Tokyo", days: "5" }]),
  London: calls(["get_forecast", { place: "London" }]),
  Paris: calls(["get_weather_history", { place: "Paris", start_date: "2026-06-09" }]),
  Delhi: calls(["get_air_quality", { place: "New Delhi" }]),
  Berlin: calls(["suggest_activity", { place: "Berlin", activity: "running" }]),
  Sydney: calls(["get_current_time", { timezone: "Australia/Sydney" }]),
  "17.5%": calls(["calculator", { expression: "2340 * 0.175" }]),
  miles: calls(["calculator", { expression: "26.2 mi to km" }]),
  Lisbon: calls(["get_current_time", { timezone: "Lisbon" }], ["calculator", { expression: "(137+286)*49" }]),
  "20-sided": calls(["random_number", { max: 20 }]),
  pizza: calls(["set_reminder", { when: "in 20 minutes", what: "Take the pizza out" }]),
  Denver: calls(["watch_weather", { place: "Denver", condition: "frost" }]),
  vegetarian: calls(["remember", { fact: "Is vegetarian" }]),
  Summarise: calls(["read_page", { url: "https://example.com/news/42" }]),
  Chicago: calls(["transfer_to_weather"]),
  capital: "Canberra.",
  Tempest: "William Shakespeare.",
};

export function sitsTheExam(mistakes: Record<string, Reply> = {}): Script {
  return ({ lastUser }) =>
    Object.entries({ ...RIGHT_REPLIES, ...mistakes }).find(([word]) => lastUser.includes(word))![1];
}
