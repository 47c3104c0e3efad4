import { extractText, getDocumentProxy } from "unpdf";
import { MAX_PDF_PAGES, type Source } from "./source.ts";

export async function pdfText({ bytes, maxChars }: Source): Promise<{ text: string; truncated: boolean }> {
  let text = "";
  let truncated: boolean;
  try {
    const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
    try {
      let page = 1;
      for (; page <= Math.min(pdf.numPages, MAX_PDF_PAGES) && text.length <= maxChars; page++) {
        const found = (await extractText(pdf, { pages: [page], mergePages: true })).text.trim();
        if (found) text += `${text && "\n\n"}${found}`;
      }
      truncated = page <= pdf.numPages;
    } finally {
      await pdf.loadingTask.destroy();
    }
  } catch (error) {
    const locked = (error as Error).name === "PasswordException";
    throw new Error(locked ? "It is locked with a password." : "It is damaged, or not a PDF.");
  }
  if (!text) throw new Error("It has no text, so it is probably a scan. Send its pages as pictures.");
  return { text: text.slice(0, maxChars + 1), truncated };
}
