const DISCORD_EPOCH = 1_420_070_400_000;
let sequence = 0;

/** Epoch milliseconds with a fraction, fine enough for a benchmark. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}

export function snowflake(at: number | Date = Date.now()): string {
  sequence = (sequence + 1) % 2 ** 22;
  return String((BigInt(Math.floor(Number(at)) - DISCORD_EPOCH) << 22n) | BigInt(sequence));
}

export function createdAt(id: string): string {
  return new Date(Number(BigInt(id) >> 22n) + DISCORD_EPOCH).toISOString();
}

export function isBefore(a: string, b: string): boolean {
  return a.length === b.length ? a < b : a.length < b.length;
}

export function shardOf(serverId: string, shardCount: number): number {
  return Number((BigInt(serverId) >> 22n) % BigInt(shardCount));
}
