import type { Policy } from "../options.ts";
import type { Visit } from "../visit.ts";
import { type Account, type Accounts, addTo, type Day, dayOf, sumTallies, type Tally, tokensOf } from "./accounts.ts";
import { type Allowance, allowances } from "./limits.ts";

const MEMBERS_LISTED = 25;

/** An allowance with this process's account of it, and those of the others as last read. */
export interface Book extends Allowance {
  own: Account;
  others: Account[];
}

/** The member's first, and the total last. */
export type Books = readonly [Book, ...Book[]];

/** With this process's accounts alone. */
export async function openBooks(accounts: Accounts, policy: Policy, visit: Visit): Promise<Books> {
  const books: Book[] = [];
  for (const { name, whose, tokens } of allowances(policy, visit))
    books.push({ name, whose, tokens, own: await accounts.own(name), others: [] });
  return books as [Book, ...Book[]];
}

export async function readOthers(accounts: Accounts, books: readonly Book[]): Promise<void> {
  await Promise.all(books.map(async (book) => (book.others = await accounts.ofPeers(book.name))));
}

export function today({ own, others }: Book, date: string): Tally {
  return sumTallies([own, ...others].map(({ days }) => days[date]));
}

export function room(book: Book, date: string): number {
  if (book.tokens === Infinity) return Infinity;
  const tally = today(book, date);
  return book.tokens - tokensOf(tally) - tally.held;
}

export function post(books: readonly Book[], { asker, place }: Visit, date: string, change: Partial<Tally>): void {
  const days = books.map(({ own }) => dayOf(own, date));
  for (const day of days) addTo(day, change);
  const [member, server] = days;
  if (place.server === undefined || !member || !server) return;
  const here = ((member.servers ??= {})[place.server] ??= sumTallies([]));
  addTo(here, change);
  rank(server, asker.id, tokensOf(here));
}

/** A member's own account has their exact figure, so one who drops off the server's list comes back whole. */
function rank(server: Day, member: string, tokens: number): void {
  const heaviest = (server.heaviest ??= []);
  const listed = heaviest.find(([id]) => id === member);
  if (listed) listed[1] = tokens;
  else if (heaviest.length < MEMBERS_LISTED) heaviest.push([member, tokens]);
  else {
    const lightest = heaviest.reduce((a, b) => (b[1] < a[1] ? b : a));
    if (lightest[1] < tokens) heaviest[heaviest.indexOf(lightest)] = [member, tokens];
  }
}
