import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { RunContext } from "../agent/context.ts";
import { type Tool, tool } from "../agent/tool.ts";
import { onlyArguments } from "./arguments.ts";
import { namedPlace } from "./weather/places.ts";

export interface Zone {
  /** What to call it: the place that was found, or the zone's name. */
  label: string;
  /** An IANA name, or an offset such as "+05:30". Intl and Temporal take both. */
  timeZone: string;
}

export type Locate = (place: string, signal?: AbortSignal) => Promise<Zone>;

const UTC: Zone = { label: "UTC", timeZone: "UTC" };
const OFFSET = /^(?:utc|gmt)?\s*([+−-])\s*(\d{1,2})(?::?(\d\d))?$/i;

/**
 * People say "EST" all year for New York's clock. Intl would take it for Panama, and "BST" for Bangladesh.
 * The label names the zone that was taken, since several of these have other meanings too.
 */
const ABBREVIATIONS: [RegExp, string][] = [
  [/^(e[sd]?t|eastern)$/i, "America/New_York"],
  [/^(c[sd]?t|central)$/i, "America/Chicago"],
  [/^(m[sd]?t|mountain)$/i, "America/Denver"],
  [/^(p[sd]?t|pacific)$/i, "America/Los_Angeles"],
  [/^ak[sd]t$/i, "America/Anchorage"],
  [/^hst$/i, "Pacific/Honolulu"],
  [/^brt$/i, "America/Sao_Paulo"],
  [/^sast$/i, "Africa/Johannesburg"],
  [/^wat$/i, "Africa/Lagos"],
  [/^pkt$/i, "Asia/Karachi"],
  [/^hkt$/i, "Asia/Hong_Kong"],
  [/^pht$/i, "Asia/Manila"],
  [/^awst$/i, "Australia/Perth"],
  [/^(bst|uk)$/i, "Europe/London"],
  [/^ces?t$/i, "Europe/Paris"],
  [/^ees?t$/i, "Europe/Athens"],
  [/^msk$/i, "Europe/Moscow"],
  [/^ist$/i, "Asia/Kolkata"],
  [/^wib$/i, "Asia/Jakarta"],
  [/^sgt$/i, "Asia/Singapore"],
  [/^jst$/i, "Asia/Tokyo"],
  [/^kst$/i, "Asia/Seoul"],
  [/^ae[sd]?t$/i, "Australia/Sydney"],
  [/^nz[sd]?t$/i, "Pacific/Auckland"],
  [/^(utc|gmt|z|zulu)$/i, "UTC"],
];

/** Making a formatter takes far longer than using one. */
const formatters = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod: (timeZone) =>
    new Intl.DateTimeFormat("en-US", {
      timeZone,
      weekday: "long",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
      timeZoneName: "longOffset",
    }),
});

const canonicalNames = new LRUCache<string, string>({
  max: 600,
  memoMethod: (name) => formatters.memo(name).resolvedOptions().timeZone,
});

/** Finds the zone meant by an IANA name, an offset, a common abbreviation or a place. */
export async function resolveZone(where: string, locate: Locate, signal?: AbortSignal): Promise<Zone> {
  const text = where.trim().replace(/( (standard|daylight))? time$/i, "");
  const [, sign, hours, minutes = "00"] = OFFSET.exec(text) ?? [];
  if (hours) {
    if (Number(hours) > 14 || Number(minutes) > 59) throw new Error(`No clock on Earth has the offset ${text}.`);
    const timeZone = `${sign === "+" ? "+" : "-"}${hours.padStart(2, "0")}:${minutes}`;
    return { label: `UTC${timeZone}`, timeZone };
  }

  const named = ABBREVIATIONS.find(([pattern]) => pattern.test(text))?.[1] ?? ianaName(text);
  if (named) return { label: named, timeZone: named };
  // Models make up zones such as "Asia/Mumbai", whose last part is still a place.
  return locate(text.replace(/^[a-z]+\/(.+\/)?/i, "").replaceAll("_", " "), signal);
}

function ianaName(text: string): string | undefined {
  if (!text.includes("/")) return undefined;
  const name = text.replaceAll(" ", "_");
  try {
    const timeZone = canonicalNames.memo(name);
    // Intl mends the case, but also swaps Kyiv and Kolkata for their old spellings.
    return timeZone.toLowerCase() === name.toLowerCase() ? timeZone : name;
  } catch {
    return undefined;
  }
}

/** Such as "Saturday 2027-01-02 14:27 in Asia/Jakarta (UTC+07:00)". With no `where`, the asker's zone or home, else UTC. */
export async function currentTime(
  where: string | undefined,
  context: RunContext,
  locate: Locate,
  signal?: AbortSignal,
): Promise<string> {
  const asked = namedPlace(where) ?? context.timeZone ?? context.home;
  const { label, timeZone } = asked ? await resolveZone(asked, locate, signal) : UTC;
  const parts = formatters.memo(timeZone).formatToParts(Date.now());
  const part = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  const clock = `${part.weekday} ${part.year}-${part.month}-${part.day} ${part.hour}:${part.minute}`;
  if (label.startsWith("UTC")) return `${clock} ${label}`;
  return `${clock} in ${label} (UTC${part.timeZoneName?.slice("GMT".length) || "+00:00"})`;
}

export function timeTool(locate: Locate): Tool {
  return tool({
    name: "get_current_time",
    description: "Date and time in a time zone or place (default: the asker's).",
    parameters: onlyArguments({ timezone: z.string().optional() }),
    execute: ({ timezone }, { context, signal }) => currentTime(timezone, context, locate, signal),
  });
}
