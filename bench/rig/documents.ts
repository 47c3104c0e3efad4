import { makePdf } from "../../test/tools/pdf.ts";
import { prose } from "./questions.ts";

/** Every document starts with these words, which show that it was read. */
export const OPENING = "The harbour report";

export interface Document {
  name: string;
  data: Buffer;
}

function passages(count: number, characters: number): string[] {
  return Array.from({ length: count }, (_, n) => (n === 0 ? OPENING : prose(characters, n)));
}

export function pdf(pages: number): Document {
  return { name: "report.pdf", data: makePdf(passages(pages, 80)) };
}

export function html(paragraphs: number): Document {
  const body = passages(paragraphs, 400).map((text, n) => `<div><p>${text} <a href="/${n}">More</a></p></div>`);
  return {
    name: "report.html",
    data: Buffer.from(`<!doctype html><title>Report</title><main>${body.join("")}</main>`),
  };
}

export function plainText(lines: number): Document {
  return { name: "report.txt", data: Buffer.from(passages(lines, 100).join("\n")) };
}
