export type Release = () => void;

interface Waiter {
  member: string;
  start: () => void;
}

const LONGEST_STREAK = 3;

/**
 * Hands out a fixed number of slots, first come first served, except that no member can crowd the others out: one
 * member holds at most a quarter of the slots, those who hold fewest go first, and after three turns in a row a
 * member yields to anyone who waits. One member's own turns always keep their order.
 */
export class FairQueue {
  readonly #slots: number;
  readonly #waiting = new Set<Waiter>();
  readonly #held = new Map<string, number>();
  #busy = 0;
  #streak = { member: "", turns: 0 };

  constructor(slots: number) {
    this.#slots = slots;
  }

  get size(): number {
    return this.#busy + this.#waiting.size;
  }

  /** Takes its place in the queue at once. An abort gives the place up, and rejects. */
  acquire(member: string, signal: AbortSignal): Promise<Release> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): void => {
        this.#waiting.delete(waiter);
        reject(signal.reason as Error);
      };
      const waiter: Waiter = {
        member,
        start: () => {
          signal.removeEventListener("abort", leave);
          resolve(() => this.#release(member));
        },
      };
      this.#waiting.add(waiter);
      this.#startNext();
      if (this.#waiting.has(waiter)) signal.addEventListener("abort", leave, { once: true });
    });
  }

  #release(member: string): void {
    const held = (this.#held.get(member) ?? 0) - 1;
    if (held > 0) this.#held.set(member, held);
    else this.#held.delete(member);
    this.#busy -= 1;
    this.#startNext();
  }

  #startNext(): void {
    const next = this.#busy < this.#slots ? this.#pick() : undefined;
    if (!next) return;
    const { member } = next;
    this.#waiting.delete(next);
    this.#busy += 1;
    this.#held.set(member, (this.#held.get(member) ?? 0) + 1);
    this.#streak = { member, turns: this.#streak.member === member ? this.#streak.turns + 1 : 1 };
    next.start();
  }

  #pick(): Waiter | undefined {
    const share = Math.ceil(this.#slots / 4);
    let best: { waiter: Waiter; rank: number } | undefined;
    for (const waiter of this.#waiting) {
      const held = this.#held.get(waiter.member) ?? 0;
      if (held >= share) continue;
      const mustYield = waiter.member === this.#streak.member && this.#streak.turns >= LONGEST_STREAK;
      const rank = held + (mustYield ? 0.5 : 0);
      if (rank === 0) return waiter;
      if (!best || rank < best.rank) best = { waiter, rank };
    }
    return best?.waiter;
  }
}
