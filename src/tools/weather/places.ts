import { WeatherError, type Coordinates, type Place } from "./data.ts";
import { COUNTRY_ALIASES, fold, REGION_ALIASES } from "./regions.ts";
import type { Town } from "./sources/open-meteo-replies.ts";

export type Search = (name: string, count: number) => Promise<Town[]>;

const LONGEST_QUERY = 200;
/** "New Mexico United States". Each word more costs a request when nothing matches. */
const MOST_REGION_WORDS = 4;
const FEW = 10;
const MANY = 100;

const COORDINATES = /^([+-]?\d+(?:\.\d+)?) ?°? ?([NS])?(?: ?[,;] ?| )([+-]?\d+(?:\.\d+)?) ?°? ?([EW])?$/i;

const OWN_PLACE =
  /^(here|home|local( time)?|near me|unknown|none|null|(my|current|(the )?(user|asker)('s)?)[ _](current )?(location|home|city|town|area|time ?zone))$/i;

/** None for the words that people and models put in place of a name. Some of them are villages too. */
export function namedPlace(typed: string | undefined): string | undefined {
  return typed?.trim().replace(OWN_PLACE, "") || undefined;
}

/** Tidies what was typed, and reads it as coordinates where it is a pair of numbers. */
export function parseQuery(typed: string): Coordinates | string {
  if (typed.length > LONGEST_QUERY) throw new WeatherError(`A place name has at most ${LONGEST_QUERY} characters.`);
  const query = typed
    .normalize("NFKC")
    .replaceAll("−", "-")
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")
    .replace(/^[ ,"“(]+|[ ,"”)?!.]+$/g, "")
    .replace(/ ?\(/, ", ");
  if (!query) throw new WeatherError("Name a place, such as Lisbon or Portland, Maine.");
  const [, latitude, north = "", longitude, east = ""] = COORDINATES.exec(query) ?? [];
  // "114 55" is a Swedish postcode.
  if (!latitude || !longitude || /^\d+ \d+$/.test(query)) return query;
  const signed = (degrees: string, side: string): number => Number(degrees) * (/[SW]/i.test(side) ? -1 : 1);
  return { latitude: signed(latitude, north), longitude: signed(longitude, east) };
}

/** Finds the place that a name means, with or without a region or country after it. */
export async function findPlace(query: string, search: Search): Promise<Place> {
  let elsewhere: Town[] = [];
  for (const [name, region] of readings(query)) {
    const towns = await search(name, region ? MANY : FEW);
    const [best, ...others] = region ? within(towns, region) : ranked(towns, name);
    if (best) {
      const rival = others.find((town) => town.name === best.name && town.population * 12 > best.population);
      return { ...toPlace(best), ...(rival && !region && { namesake: label(rival) }) };
    }
    if (elsewhere.length === 0) elsewhere = towns;
  }
  // A common name has more towns than one search gives, and the server can narrow it down itself.
  const [narrowed] = query.includes(",") ? await search(query, FEW) : [];
  if (narrowed) return toPlace(narrowed);

  const known = [...new Set(elsewhere.slice(0, 3).map(label))].join("; ");
  const advice = known ? `Did you mean: ${known}?` : "Check the spelling, or name a larger town nearby.";
  throw new WeatherError(`No place called "${query}" was found. ${advice}`);
}

/** Places for a half-typed name, or a whole name and a half-typed region. */
export async function suggestPlaces(prefix: string, search: Search): Promise<Place[]> {
  for (const [name, region] of readings(prefix).slice(0, 3)) {
    const towns = await search(name, region ? MANY : FEW);
    const fitting = towns.filter((town) => spells(region, allNames(town), true)).map(toPlace);
    const distinct = fitting.filter((place, index) => fitting.findIndex((p) => p.label === place.label) === index);
    if (distinct.length > 0) return distinct.slice(0, FEW);
  }
  return [];
}

/** The ways to split a query into a name and a folded region, likeliest first. */
function readings(query: string): [name: string, region: string][] {
  const [head = "", ...rest] = query.split(",");
  const words = head.trim().split(" ");
  return Array.from({ length: Math.min(words.length, rest.length > 0 ? 2 : MOST_REGION_WORDS + 1) }, (_, moved) => {
    const cut = words.length - moved;
    return [words.slice(0, cut).join(" "), fold([...words.slice(cut), ...rest].join(" "))];
  });
}

/** The server ranks well, except for names in other scripts, where villages can come before the capital. */
function ranked(towns: Town[], name: string): Town[] {
  return /[a-z\d]/i.test(name) ? towns : towns.toSorted((a, b) => b.population - a.population);
}

function within(towns: Town[], region: string): Town[] {
  const matches = towns.filter((town) => spells(region, allNames(town)));
  // "Richmond, CA" is in California, but "London, CA", where that reading is a hamlet, is in Canada.
  const largest = matches[0]?.population ?? 0;
  const inRegion = matches.filter((town) => town.population * 20 >= largest && spells(region, regionNames(town)));
  return inRegion.length > 0 ? inRegion : matches;
}

const GENERIC_WORDS =
  /\b(the|state|land|province|region|county|prefecture|department|departamento|provincia|estado|district|city|greater|of|de)\b/g;

function regionNames(town: Town): string[] {
  const areas = [town.admin1, town.admin2, town.admin3, town.admin4].filter((area) => area !== undefined).map(fold);
  const bare = areas.map((area) => fold(area.replace(GENERIC_WORDS, "")));
  return [...areas, ...bare, ...(REGION_ALIASES.get(areas[0] ?? "") ?? [])];
}

const countryNames: Record<string, Intl.DisplayNames> = {};

function allNames(town: Town): string[] {
  const code = town.country_code ?? "";
  // Spanish too, since an agent that is shipped speaks it.
  const translated = (/^[A-Z]{2}$/.test(code) ? ["en", "es"] : []).map(
    (language) => (countryNames[language] ??= new Intl.DisplayNames(language, { type: "region" })).of(code) ?? "",
  );
  const countries = [code, town.country ?? "", ...translated].map(fold);
  return [...regionNames(town), ...countries, ...(COUNTRY_ALIASES.get(fold(code)) ?? []), "the"];
}

/** Whether the text is some of the names in a row, as "maine usa" is. The last may be `unfinished`. */
function spells(text: string, names: string[], unfinished = false): boolean {
  const starts = new Set([0]);
  for (const start of starts) {
    const rest = `${text.slice(start)} `;
    if (start >= text.length || (unfinished && names.some((name) => name.startsWith(rest.trim())))) return true;
    for (const name of names) if (name && rest.startsWith(`${name} `)) starts.add(start + name.length + 1);
  }
  return false;
}

function label({ name, admin1, country, country_code, feature_code }: Town): string {
  // A capital's region, such as "State of Berlin", says nothing new.
  const region = /^PPL[AC]$/.test(feature_code ?? "") && admin1?.includes(name) ? undefined : admin1;
  return [...new Set([name, region, country ?? country_code])].filter(Boolean).join(", ");
}

function toPlace(town: Town): Place {
  const { latitude, longitude, timezone, country_code } = town;
  return { label: label(town), latitude, longitude, timeZone: timezone, countryCode: country_code };
}
