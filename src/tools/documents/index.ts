import { offload } from "../offload.ts";
import { type DocumentKind, documentKind } from "./kind.ts";
import type { Source } from "./source.ts";

export { documentKind } from "./kind.ts";

export const MAX_DOCUMENT_BYTES = 10 * 2 ** 20;
export const MAX_DOCUMENT_CHARS = 20_000;

export interface DocumentFile {
  name: string;
  /** May carry a charset. */
  mediaType?: string | null;
  bytes: Uint8Array;
}

export interface DocumentText {
  text: string;
  /** The file goes on past the text. */
  truncated: boolean;
}

/** The text of a text, code, HTML or PDF file. An error names the file and the cause, and is fit to show a person. */
export async function readDocument(
  { name, mediaType, bytes }: DocumentFile,
  signal?: AbortSignal,
  maxChars = MAX_DOCUMENT_CHARS,
): Promise<DocumentText> {
  try {
    const kind = documentKind(name, mediaType);
    if (!kind) throw new Error("Only text, code, HTML and PDF files can be read.");
    if (bytes.length > MAX_DOCUMENT_BYTES) throw new Error(`It is over ${MAX_DOCUMENT_BYTES / 2 ** 20} MB.`);
    const charset = /charset="?([\w-]+)/i.exec(mediaType ?? "")?.[1];
    const { text, truncated } = await extract(kind, { bytes, charset, maxChars }, signal);
    if (!text.trim()) throw new Error("It is empty.");
    return { text: text.slice(0, maxChars).toWellFormed(), truncated: truncated || text.length > maxChars };
  } catch (cause) {
    signal?.throwIfAborted();
    throw new Error(`Could not read ${name}. ${(cause as Error).message}`, { cause });
  }
}

async function extract(kind: DocumentKind, source: Source, signal?: AbortSignal): Promise<DocumentText> {
  if (kind === "pdf") return offload("pdf", source, signal);
  if (kind === "html") return { text: await offload("html", source, signal), truncated: false };

  const { decode } = await import("./text.ts");
  // No character takes more than four bytes, so the rest of a large file need not be decoded.
  const start = source.bytes.subarray(0, 4 * (source.maxChars + 2));
  const text = decode(start, source.charset);
  if (text.includes("\0")) throw new Error("It holds binary data. If it is text, save it as UTF-8.");
  return { text, truncated: start.length < source.bytes.length };
}
