import { crc32 } from "node:zlib";
import { z } from "zod";
import type { Credit } from "../../agent/tool.ts";
import { DAY, HOUR } from "../../agent/durations.ts";

/** The forecast looks two days ahead, and a free weather service allows some thousands of calls a day. */
const CHECK_MS = 3 * HOUR;
const FURTHEST_MOVE_MS = 6 * HOUR;

const spanSchema = z.object({ startsAt: z.number(), endsAt: z.number() });

export const watchSchema = z.object({
  place: z.object({
    label: z.string(),
    timeZone: z.string(),
    latitude: z.number(),
    longitude: z.number(),
    countryCode: z.string().optional(),
  }),
  condition: z.enum(["frost", "rain", "snow", "heat", "wind", "storm", "severe"]),
  threshold: z.number().optional(),
  units: z.enum(["metric", "imperial"]).optional(),
  /** That of the threshold, such as "°F". */
  unit: z.string().optional(),
  /** The events that it has spoken of. */
  told: z.array(spanSchema),
});

export type Watch = z.infer<typeof watchSchema>;
type Span = z.infer<typeof spanSchema>;
type Spell = Span & { description: string };

export type WatchQuery = Pick<Watch, "condition" | "threshold" | "units"> & { place: string | Watch["place"] };

/** The runs of hours that meet a condition and are under way or near. Throws when the forecast is unknown. */
export type FindSpells = (
  query: WatchQuery,
) => Promise<{ place: Watch["place"]; spells: Spell[]; credits: Credit[]; unit?: string }>;

/** Each place has its own minute. Its watches then share one forecast, and different places are spread out. */
export function nextCheck({ place }: Watch, after: number): number {
  const offset = crc32(place.label) % CHECK_MS;
  return (Math.floor((after - offset) / CHECK_MS) + 1) * CHECK_MS + offset;
}

/** Picks out the spells that are news. One that grew, shrank, moved a little, or went and came back, is not. */
export function sift(earlier: readonly Span[], spells: readonly Spell[], now: number): { news: Spell[]; told: Span[] } {
  const known = earlier.filter(({ endsAt }) => endsAt > now - DAY);
  const vanished = known.filter((span) => span.endsAt > now && !spells.some((spell) => gap(span, spell) <= 0));
  const isKnown = (spell: Span): boolean =>
    known.some((span) => gap(span, spell) <= (vanished.includes(span) ? FURTHEST_MOVE_MS : 0));

  const told: Span[] = [];
  for (const { startsAt, endsAt } of [...known, ...spells].sort((a, b) => a.startsAt - b.startsAt)) {
    const last = told.at(-1);
    if (last && startsAt <= last.endsAt) last.endsAt = Math.max(last.endsAt, endsAt);
    else told.push({ startsAt, endsAt });
  }
  return { news: spells.filter((spell) => !isKnown(spell)), told };
}

function gap(a: Span, b: Span): number {
  return Math.max(a.startsAt, b.startsAt) - Math.min(a.endsAt, b.endsAt);
}
