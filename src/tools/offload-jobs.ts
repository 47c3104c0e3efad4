// What `offload` can run in a worker thread. Each job loads only the libraries that it needs.
import type { Expression } from "./calculator/parse.ts";
import type { Source } from "./documents/source.ts";

export async function numbers(expression: Expression): Promise<string> {
  return (await import("./calculator/evaluate.ts")).workOut(expression);
}

export async function units(expression: Expression): Promise<string> {
  return (await import("./calculator/units.ts")).workOutUnits(expression);
}

export async function html(source: Source): Promise<string> {
  return (await import("./documents/html.ts")).htmlText(source);
}

export async function pdf(source: Source): Promise<{ text: string; truncated: boolean }> {
  return (await import("./documents/pdf.ts")).pdfText(source);
}
