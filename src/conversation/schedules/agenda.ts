import { MINUTE } from "../../agent/durations.ts";

/** A timer counts elapsed time, so it must look up now and then for a clock that was set or a machine that slept. */
const LONGEST_SLEEP_MS = MINUTE / 2;

/** Any number of things that wait for a time, on one timer. */
export class Agenda<Item> {
  readonly #waiting = new Map<string, { at: number; item: Item }>();
  #earliest = Infinity;
  #timer: NodeJS.Timeout | undefined;
  #onDue: ((item: Item) => void) | undefined;

  /** Each item is handed over once, the most overdue first. */
  start(onDue: (item: Item) => void): void {
    this.#onDue = onDue;
    this.#arm();
  }

  stop(): void {
    this.#onDue = undefined;
    clearTimeout(this.#timer);
  }

  set(id: string, at: number, item: Item): void {
    this.#waiting.set(id, { at, item });
    if (at >= this.#earliest) return;
    this.#earliest = at;
    this.#arm();
  }

  delete(id: string): void {
    this.#waiting.delete(id);
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (!this.#onDue || this.#earliest === Infinity) return;
    const sleepMs = Math.min(Math.max(0, this.#earliest - Date.now()), LONGEST_SLEEP_MS);
    this.#timer = setTimeout(() => this.#wake(), sleepMs).unref();
  }

  #wake(): void {
    const now = Date.now();
    const due: { at: number; item: Item }[] = [];
    if (this.#earliest <= now) {
      this.#earliest = Infinity;
      for (const [id, entry] of this.#waiting) {
        if (entry.at > now) this.#earliest = Math.min(this.#earliest, entry.at);
        else if (this.#waiting.delete(id)) due.push(entry);
      }
    }
    this.#arm();
    for (const { item } of due.sort((a, b) => a.at - b.at)) this.#onDue?.(item);
  }
}
