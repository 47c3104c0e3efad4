import type { Services } from "../../conversation/services.ts";
import { skipUnreadable, type Table } from "../../store/table.ts";
import { type Turn, turnSchema } from "./turn.ts";

const MAX_TURNS = 100;

/**
 * The chat as the page shows it, which the model's history cannot give: that has no charts, and is summarised.
 * A turn is stored when it has a reply. Until then the saved question is its record, and brings it back after a crash.
 */
export class Transcript {
  readonly #table: Table<Turn>;
  readonly #prefix: string;
  readonly #turns = new Map<string, Turn>();
  readonly #listeners = new Set<() => void>();
  #loading: Promise<void> | undefined;

  constructor({ store, policy }: Services, channel: string) {
    this.#table = store.table({ name: "playground", schema: turnSchema, ttlMs: policy.historyMs });
    this.#prefix = `${channel} `;
  }

  /** Reads the stored turns, once. Await it before anything else. */
  load(): Promise<void> {
    return (this.#loading ??= this.#read().catch((error: unknown) => {
      this.#loading = undefined;
      throw error;
    }));
  }

  get(id: string): Turn | undefined {
    return this.#turns.get(id);
  }

  /** Oldest first. A turn that has changed is a new object. */
  turns(): Turn[] {
    return [...this.#turns.values()].sort((a, b) => a.askedAt - b.askedAt);
  }

  /** Gives the function that ends the calls. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  show(turn: Turn): void {
    this.#turns.set(turn.id, turn);
    this.#announce();
  }

  /** Shows a turn, and stores it. */
  async keep(turn: Turn): Promise<void> {
    this.show(turn);
    await this.#table.set(this.#prefix + turn.id, turn);
    const oldest = this.turns().slice(0, -MAX_TURNS);
    await this.remove(oldest.filter(({ reply, report }) => report ?? (reply && (reply.openUntil ?? 0) < Date.now())));
  }

  async remove(turns: readonly Turn[]): Promise<void> {
    for (const { id } of turns) this.#turns.delete(id);
    this.#announce();
    await Promise.all(turns.map(({ id }) => this.#table.delete(this.#prefix + id)));
  }

  async #read(): Promise<void> {
    for await (const [key, turn] of this.#table.entries(skipUnreadable))
      if (key.startsWith(this.#prefix)) this.#turns.set(turn.id, turn);
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }
}
