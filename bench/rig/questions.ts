import { TOWNS } from "../../test/support/open-meteo/towns.ts";

/** A question, with the calls that the scripted model makes for it and what each result must match. */
export interface Question {
  text: string;
  calls: { name: string; arguments: object; expect: RegExp }[];
  /** What the first prompt must hold, such as the words of a file. */
  reads?: string;
}

const WORDS = (
  "the a with and by light steady mild cold warm wind cloud rain sun morning evening later coat umbrella walk " +
  "outside clear dry breeze should stay bring expect around today tonight north south hours good chance before"
).split(" ");

/** The largest town of each name, which is the one that a search finds first. */
const PLACES = TOWNS.filter((town) => TOWNS.find(({ name }) => name === town.name) === town);

/** The same seed gives the same whole numbers, so every bot gets the same questions. */
export function seeded(seed: number): (below: number) => number {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (below) => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x297a2d39;
    return (state >>> 8) % below;
  };
}

export function prose(characters: number, seed = 0): string {
  const pick = seeded(seed);
  let text = "";
  while (text.length < characters) text += WORDS[pick(WORDS.length)] + (pick(12) ? " " : ". ");
  return text.slice(0, characters).replace(/.$/, ".");
}

export function townAt(index: number): (typeof PLACES)[number] {
  return PLACES[index % PLACES.length]!;
}

export function weatherQuestion(seed: number): Question {
  const { name } = townAt(seeded(seed)(PLACES.length));
  return {
    text: `What is the weather like in ${name} right now?`,
    calls: [{ name: "get_current_weather", arguments: { place: name }, expect: RegExp(`${name}.*humidity`, "s") }],
  };
}

/** The weather, the time and a sum. */
export function everydayQuestion(seed: number): Question {
  const weather = weatherQuestion(seed);
  const pick = seeded(~seed);
  const { timezone } = townAt(pick(PLACES.length));
  const [a, b, c] = [pick(9000) + 2, pick(90) + 2, pick(500)];
  const [expression, result] = [
    [`${a} * ${b} + ${c}`, a * b + c],
    [`(${a} + ${c}) * ${b}`, (a + c) * b],
    [`${a * b} / ${b} - ${c}`, a - c],
    [`${b}^3 - ${a}`, b ** 3 - a],
  ][pick(4)]!;
  return {
    text: `${weather.text} What time is it in ${timezone}, and what is ${expression}?`,
    calls: [
      ...weather.calls,
      { name: "get_current_time", arguments: { timezone }, expect: RegExp(`\\d:\\d\\d.* in ${timezone}`) },
      { name: "calculator", arguments: { expression }, expect: RegExp(`^${result}$`) },
    ],
  };
}
