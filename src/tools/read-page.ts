import type { Response } from "undici";
import { z } from "zod";
import { tool } from "../agent/tool.ts";
import { type DocumentFile, documentKind, MAX_DOCUMENT_BYTES, readDocument } from "./documents/index.ts";
import type { Network } from "./public-fetch.ts";

const DOWNLOAD_MS = 12_000;
/** About 1,500 tokens, which leaves a small model room to answer. */
const PART_CHARS = 6000;
const MOST_PARTS = 30;

export const readPage = tool({
  name: "read_page",
  description: "Text of a public web page or PDF.",
  parameters: z.object({ url: z.string(), part: z.int().optional() }),
  execute: ({ url, part }, { signal }) => pageText(url, { part: part || 1, signal }),
});

/** One part of a page's readable text, ending with a note when there is more. */
export async function pageText(
  link: string,
  { part = 1, signal, network }: { part?: number; signal?: AbortSignal; network?: Network } = {},
): Promise<string> {
  if (part < 1 || part > MOST_PARTS) throw new Error(`part must be from 1 to ${MOST_PARTS}.`);
  const url = parseLink(link);
  const { fetchPublic } = await import("./public-fetch.ts");

  const late = new AbortController();
  const timer = setTimeout(
    () => late.abort(new Error(`The site took over ${DOWNLOAD_MS / 1000} seconds.`)),
    DOWNLOAD_MS,
  );
  const stop = signal ? AbortSignal.any([signal, late.signal]) : late.signal;
  const file = await fetchPublic(url, stop, download, network).finally(() => clearTimeout(timer));

  const { text, truncated } = await readDocument(file, signal, part * PART_CHARS);
  const shown = text.slice((part - 1) * PART_CHARS).toWellFormed();
  if (!shown) throw new Error(`The text ends in part ${Math.ceil(text.length / PART_CHARS)}.`);
  if (!truncated) return shown;
  const hasNext = part < MOST_PARTS && shown.length === PART_CHARS;
  return `${shown}\n[${hasNext ? `Continues in part ${part + 1}` : "The rest is too long to read"}.]`;
}

/** Discord users wrap links in <> to hide the preview, and often leave the scheme out. */
function parseLink(link: string): URL {
  const text = link.trim().replace(/^<(.*)>$/, "$1");
  const url = URL.parse(/^[a-z][a-z\d+.-]*:(?!\d)/i.test(text) ? text : `https://${text}`);
  if (!url) throw new Error("That is not a link.");
  return url;
}

async function download(response: Response, url: URL): Promise<DocumentFile> {
  if (!response.ok) throw new Error(`The site answered with HTTP ${response.status}.`);
  const name = url.pathname.split("/").at(-1)?.slice(-80) || "the page";
  const mediaType = response.headers.get("content-type") ?? (documentKind(name) ? undefined : "text/html");
  if (!documentKind(name, mediaType)) throw new Error("That link is not to a web page, text or a PDF.");

  const tooLarge = new Error(`The page is over ${MAX_DOCUMENT_BYTES / 2 ** 20} MB.`);
  if (Number(response.headers.get("content-length")) > MAX_DOCUMENT_BYTES) throw tooLarge;
  const chunks: Uint8Array[] = [];
  let size = 0;
  // These chunks are already decompressed.
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > MAX_DOCUMENT_BYTES) throw tooLarge;
    chunks.push(chunk);
  }
  return { name, mediaType, bytes: Buffer.concat(chunks) };
}
