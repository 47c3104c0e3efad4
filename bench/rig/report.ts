import { type Contender, FAMILIES, type Family } from "./contenders.ts";

export interface Options {
  /** Short runs that prove the rig. Their figures are not for quoting. */
  quick: boolean;
  rounds: number;
  only: Family[];
  llamaModel: string | undefined;
}

type Figures = Record<string, number>;

export function percentile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  return sorted[Math.floor(at)]! + (sorted[Math.ceil(at)]! - sorted[Math.floor(at)]!) * (at % 1);
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);
export const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

export function medians<Row extends Figures>(rounds: readonly Row[]): Row {
  return Object.fromEntries(Object.keys(rounds[0]!).map((key) => [key, median(rounds.map((row) => row[key]!))])) as Row;
}

export function show(value: number, digits = 0): string {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function verdict(isMet: boolean): string {
  return isMet ? "met" : "**missed**";
}

export function paragraph(text: string): void {
  console.log(`${text}\n`);
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): void {
  paragraph([head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n"));
}

/** To standard error, so that standard output is the Markdown alone. */
export function progress(text: string): void {
  console.error(`… ${text}`);
}

/** Each round measures every bot in turn, so that a slow minute falls on all of them. Gives the medians. */
export async function contest<Row extends Figures>(
  contenders: readonly Contender[],
  { only, rounds }: Pick<Options, "only" | "rounds">,
  measure: (contender: Contender) => Promise<Row>,
): Promise<Map<Contender, Row>> {
  const rows = new Map(contenders.filter(({ family }) => only.includes(family)).map((one) => [one, [] as Row[]]));
  for (let round = 1; round <= rounds; round++)
    for (const [contender, measured] of rows) {
      progress(`${contender.name}, round ${round} of ${rounds}`);
      measured.push(await measure(contender));
    }
  return new Map([...rows].map(([contender, measured]) => [contender, medians(measured)]));
}

export interface Measure<Key> {
  key: Key;
  label: string;
  digits?: number;
  /** The most that Errand's figure may be, as a share of that peer's. */
  targets?: { agents: number; ai: number };
}

/** Prints every bot's figures, then Errand's ratios to the best variant of each peer, row by row. */
export function compare<Row extends Figures>(
  results: Map<Contender, Row>,
  measures: readonly Measure<keyof Row>[],
  aside?: Contender,
): void {
  const bots = [...results].sort(([a], [b]) => rank(a) - rank(b));
  table(
    ["", ...bots.map(([{ name }]) => name)],
    measures.map(({ key, label, digits }) => [label, ...bots.map(([, row]) => show(row[key]!, digits))]),
  );

  const rowsOf = (family: Family): Row[] =>
    bots.filter(([one]) => one.family === family && one !== aside).map(([, row]) => row);
  const [errand] = rowsOf("errand");
  const peers = (["agents", "ai"] as const).filter((family) => rowsOf(family).length > 0);
  const ratios = measures.flatMap(({ key, label, targets }) => {
    if (!errand || !targets || peers.length === 0) return [];
    const cells = peers.flatMap((family) => {
      const ratio = errand[key]! / Math.min(...rowsOf(family).map((row) => row[key]!));
      return [show(ratio, 2), `≤ ${targets[family]}: ${verdict(ratio <= targets[family])}`];
    });
    return [[label, ...cells]];
  });
  if (ratios.length > 0) table(["", ...peers.flatMap((family) => [`Errand ÷ ${FAMILIES[family]}`, "Target"])], ratios);
}

function rank({ family }: Contender): number {
  return Object.keys(FAMILIES).indexOf(family);
}
