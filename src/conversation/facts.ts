import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { RunContext } from "../agent/context.ts";
import { preciseNow } from "../agent/clock.ts";
import { skipUnreadable, type Store, type Table } from "../store/table.ts";
import type { Erasure, Holder } from "./privacy.ts";

const MAX_FACTS = 20;

export const preferencesSchema = z.object({
  home: z.string().optional(),
  units: z.enum(["metric", "imperial"]).optional(),
  timeZone: z.string().optional(),
});

const factSchema = preferencesSchema.extend({ id: z.string(), text: z.string(), at: z.number() });

const sheetSchema = z.object({
  member: z.string(),
  server: z.string().optional(),
  /** Set outside servers, where facts belong to the one channel. */
  channel: z.string().optional(),
  facts: z.array(factSchema),
});

export type Fact = z.infer<typeof factSchema>;
type Preferences = z.infer<typeof preferencesSchema>;

/** Whose facts, and where. */
export type FactScope = Pick<RunContext, "asker" | "serverId" | "channelId">;

const PREFERENCES = preferencesSchema.keyof().options;

/** What members asked the bot to remember. A fact belongs to one member in one server, or to their DMs. */
export class Facts implements Holder {
  readonly name = "facts";
  readonly #table: Table<z.infer<typeof sheetSchema>>;

  constructor(store: Store) {
    this.#table = store.table({ name: "facts", schema: sheetSchema, cacheBytes: 500_000 });
  }

  async list(scope: FactScope): Promise<Fact[]> {
    return (await this.#table.get(keyOf(scope)))?.facts ?? [];
  }

  /** A new home, units or time zone takes the place of the old. Throws when the member's sheet is full. */
  async add(scope: FactScope, text: string, preferences: Preferences): Promise<void> {
    const given = PREFERENCES.filter((name) => preferences[name] !== undefined);
    await this.#change(scope, (facts) => {
      const kept = facts.filter((fact) => fact.text !== text).flatMap((fact) => without(fact, given));
      if (kept.length >= MAX_FACTS)
        throw new Error(`At most ${MAX_FACTS} facts are kept. One must be forgotten first.`);
      return [...kept, { id: randomBytes(3).toString("hex"), text, at: preciseNow(), ...preferences }];
    });
  }

  /** Gives the number removed. */
  async remove(scope: FactScope, matches: (fact: Fact) => boolean): Promise<number> {
    let removed = 0;
    await this.#change(scope, (facts) => {
      removed = facts.filter(matches).length;
      return facts.filter((fact) => !matches(fact));
    });
    return removed;
  }

  async export(member: string): Promise<unknown[]> {
    const sheets: unknown[] = [];
    for await (const [, sheet] of this.#table.entries(skipUnreadable)) if (sheet.member === member) sheets.push(sheet);
    return sheets;
  }

  async erase(covers: Erasure): Promise<void> {
    for await (const [key, { member, server, channel, facts }] of this.#table.entries(skipUnreadable)) {
      const isCovered = ({ at }: Fact): boolean => covers({ member, server, channel, at });
      if (!facts.some(isCovered)) continue;
      await this.#table.update(key, (sheet) => {
        const kept = sheet?.facts.filter((fact) => !isCovered(fact)) ?? [];
        return sheet && kept.length > 0 ? { ...sheet, facts: kept } : undefined;
      });
    }
  }

  /** A fact told in a thread belongs to its server. */
  async eraseThreads(): Promise<void> {}

  async #change(scope: FactScope, change: (facts: readonly Fact[]) => Fact[]): Promise<void> {
    await this.#table.update(keyOf(scope), (sheet) => {
      const facts = change(sheet?.facts ?? []);
      const where = scope.serverId === undefined ? { channel: scope.channelId } : { server: scope.serverId };
      return facts.length > 0 ? { member: scope.asker?.id ?? "", ...where, facts } : undefined;
    });
  }
}

function keyOf({ asker, serverId, channelId }: FactScope): string {
  return `${serverId ?? channelId}:${asker?.id}`;
}

/** A fact less the preferences that a newer one sets. Its wording would now be wrong, so it is made from what is left. */
function without(fact: Fact, replaced: readonly (keyof Preferences)[]): Fact[] {
  if (!replaced.some((name) => fact[name] !== undefined)) return [fact];
  const left = Object.entries(preferencesOf([fact])).filter(([name]) => !replaced.some((gone) => gone === name));
  const text = left.map(([name, value]) => `${name}: ${value}`).join(", ");
  return left.length > 0 ? [{ id: fact.id, at: fact.at, text, ...Object.fromEntries(left) }] : [];
}

export function preferencesOf(facts: readonly Fact[]): Preferences {
  const set = facts.flatMap((fact) => PREFERENCES.filter((name) => fact[name]).map((name) => [name, fact[name]]));
  return Object.fromEntries(set) as Preferences;
}
