import { createHash } from "node:crypto";

const DISCORD_EPOCH = 1_420_070_400_000;

/** How far this machine's clock may be from Discord's. */
export const CLOCK_SKEW_MS = 5000;

/** When Discord made an id, in epoch milliseconds. */
export function timeOf(id: string): number {
  return Number(BigInt(id) >> 22n) + DISCORD_EPOCH;
}

/** An id that comes before all those made at or after a time. */
export function idBefore(time: number): string {
  return String((BigInt(Math.max(1, Math.floor(time) - DISCORD_EPOCH)) << 22n) - 1n);
}

export function isAfter(id: string, other: string): boolean {
  return id.length === other.length ? id > other : id.length > other.length;
}

/** The same for the same parts in any process, and within Discord's 25 characters. */
export function nonceOf(...parts: (string | number)[]): string {
  return createHash("sha256").update(parts.join(" ")).digest("base64url").slice(0, 25);
}
