let clockOffset = performance.timeOrigin;

/** Epoch milliseconds with a fraction. The fine clock stands still while a machine sleeps, so it is reset when it strays. */
export function preciseNow(): number {
  const elapsed = performance.now();
  const wall = Date.now();
  if (Math.abs(clockOffset + elapsed - wall) > 5) clockOffset = wall - elapsed;
  return Math.round((clockOffset + elapsed) * 100) / 100;
}
