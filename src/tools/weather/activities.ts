import { HOUR } from "../../agent/durations.ts";
import { timeSpan, wallClock } from "./clock.ts";
import { hazards, inWords } from "./conditions.ts";
import { atLeast, highest, mean, WeatherError, type Hour, type Place } from "./data.ts";
import { stretchInWords, stretchOf } from "./summaries.ts";
import type { Scales } from "./units.ts";

interface Activity {
  name: string;
  pattern: RegExp;
  /** The felt temperatures at which it is pleasant, in °C. */
  comfort: [number, number];
  /** The wind above which it suffers, in km/h. */
  wind: number;
  /** How much rain spoils it, against a walk's 1. */
  rain: number;
  indoors: string;
  /** The local hour before which nobody wants to do it. */
  from?: number;
  night?: true;
}

const WALK: Activity = {
  name: "a walk",
  pattern: /walk|hik/,
  comfort: [8, 25],
  wind: 30,
  rain: 1,
  indoors: "a museum or a café",
};

/** The choosier come first, so that they are the ones proposed on a day that suits all. */
const ACTIVITIES: Activity[] = [
  {
    name: "a swim",
    pattern: /swim|beach|sunbath/,
    comfort: [25, 35],
    wind: 22,
    rain: 1.3,
    from: 9,
    indoors: "an indoor pool",
  },
  {
    name: "a picnic",
    pattern: /picnic|bbq|barbe|grill|dinner|dining|lunch/,
    comfort: [18, 28],
    wind: 20,
    rain: 2,
    from: 11,
    indoors: "a market hall or cooking together",
  },
  {
    name: "cycling",
    pattern: /cycl|bik/,
    comfort: [11, 26],
    wind: 20,
    rain: 1.3,
    indoors: "a spin class or a climbing gym",
  },
  WALK,
  {
    name: "a run",
    pattern: /\brun|jog/,
    comfort: [3, 18],
    wind: 28,
    rain: 0.6,
    indoors: "a treadmill or an indoor pool",
  },
];

const ON_REQUEST: Activity[] = [
  {
    name: "stargazing",
    pattern: /star.?gaz|\bstars\b|astro|meteor|aurora/,
    comfort: [-5, 28],
    wind: 30,
    rain: 2,
    indoors: "a planetarium",
    night: true,
  },
  {
    name: "winter sport",
    pattern: /\bski(s|ing)?\b|snowboard|sled|ice.?skat/,
    comfort: [-14, 3],
    wind: 30,
    rain: 0.5,
    indoors: "an ice rink",
  },
  {
    name: "outdoor sport",
    pattern: /tennis|golf|ball|soccer|cricket/,
    comfort: [9, 25],
    wind: 22,
    rain: 1.3,
    indoors: "a sports hall",
  },
];

const SLOT_HOURS = 2;
const FIRST_HOUR = 6;
const WORTH_GOING = 55;

interface Slot {
  hours: Hour[];
  activity: Activity;
  score: number;
  /** What costs it the most points. */
  drawback?: string;
}

/** Scores some hours out of 100. Severe weather rules them out. */
function rate(hours: Hour[], activity: Activity): Slot {
  const felt = mean(hours.map((hour) => hour.feelsLike ?? hour.temperature))!;
  const { code, precipitation, chance } = stretchOf(hours);
  const wind = highest(hours.map((hour) => hour.wind)) ?? 0;
  const wetness = (precipitation ? 25 + precipitation * 15 : 0) + (chance ?? 0) / 4;
  const [hazard] = hours.flatMap(hazards);
  const costs: [string, number][] = [
    [`severe weather (${hazard})`, hazard ? 1000 : 0],
    ["too wet", wetness * activity.rain],
    ["too cold", (activity.comfort[0] - felt) * 4],
    ["too hot", (felt - activity.comfort[1]) * 5],
    ["too windy", (wind - activity.wind) * 2],
    [inWords(code), (atLeast(code, 3) ? 3 : (code ?? 0)) * (activity.night ? 25 : 2)],
  ];
  const [drawback, worst] = costs.toSorted((a, b) => b[1] - a[1])[0]!;
  const score = Math.round(costs.reduce((left, [, cost]) => left - Math.max(0, cost), 100));
  return { hours, activity, score, ...(worst >= 10 && { drawback }) };
}

/** Ranks the given hours for an activity, or for whatever suits them, and proposes going indoors when none will do. */
export function suggestActivity(place: Place, hours: Hour[], wish: string | undefined, scales: Scales): string {
  const named = [...ON_REQUEST, ...ACTIVITIES].find(({ pattern }) => pattern.test(wish?.toLowerCase() ?? ""));
  const activities = named ? [named] : wish ? [{ ...WALK, name: wish.slice(0, 60) }] : ACTIVITIES;
  const indoors = `Indoors instead: ${(named ?? WALK).indoors}.`;

  const known = hours.filter((hour) => hour.temperature !== null && hour.precipitation !== null);
  if (known.length === 0) throw new WeatherError(`No weather data for those hours in ${place.label}.`);
  const usable = known.filter(({ at, isDay }) => {
    const { hour } = wallClock(at, place.timeZone);
    return named?.night ? isDay === false : isDay !== false && hour >= FIRST_HOUR && hour < 22;
  });
  const slots = usable
    .map((_, index) => usable.slice(index, index + SLOT_HOURS))
    .filter((run) => run.at(-1)!.at - run[0]!.at === (SLOT_HOURS - 1) * HOUR)
    .flatMap((run) =>
      activities
        .filter(({ from = 0 }) => wallClock(run[0]!.at, place.timeZone).hour >= from)
        .map((activity) => rate(run, activity)),
    )
    .sort((a, b) => b.score - a.score);
  if (!slots[0]) return `${place.label}: too little ${named?.night ? "darkness" : "daylight"} is left. ${indoors}`;

  const describe = ({ hours: run, activity, score, drawback }: Slot): string =>
    `${timeSpan(run[0]!.at, run.at(-1)!.at + HOUR, place.timeZone)} ${activity.name}, ${Math.max(0, score)}/100: ` +
    `${stretchInWords(stretchOf(run), scales)}, ${drawback ? `but ${drawback}` : "comfortable"}`;
  const dangers = [...new Set(hours.flatMap(hazards))];
  const warning = dangers.length > 0 ? [`SEVERE at times: ${dangers.join(", ")}`] : [];
  if (slots[0].score < WORTH_GOING) {
    const verdict = `${place.label}: no good time outdoors, ${slots[0].drawback}. ${indoors}`;
    return [verdict, ...(slots[0].score > 0 ? [`Least bad: ${describe(slots[0])}`] : []), ...warning].join("\n");
  }

  const best: Slot[] = [];
  for (const slot of slots.filter(({ score }) => score >= WORTH_GOING))
    if (best.length < 3 && !best.some((taken) => taken.hours.some((hour) => slot.hours.includes(hour))))
      best.push(slot);
  return [`${place.label}, best local times first`, ...best.map(describe), ...warning].join("\n");
}
