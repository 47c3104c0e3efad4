import { messageOf } from "../../agent/text.ts";
import type { Quote } from "../../conversation/surface.ts";
import type { AttachedFile } from "../route.ts";

const LIMITS = {
  picture: { count: 4, megabytes: 8 },
  file: { count: 4, megabytes: 10 },
};
const PICTURE_TYPE = /^image\/(png|jpeg|webp|gif)\b/;
const PICTURE_ENDING = /\.(png|jpe?g|webp|gif)$/i;
const DOWNLOAD_MS = 30_000;

/** Turns text, code and PDF files into text. */
export interface Documents {
  /** Undefined for a file that cannot be read. */
  kind: (name: string, mediaType?: string | null) => string | undefined;
  /** An error's message is fit to show the member. */
  read: (
    file: { name: string; mediaType?: string | null; bytes: Uint8Array },
    signal?: AbortSignal,
  ) => Promise<{ text: string; truncated: boolean }>;
}

export interface Reading {
  quote?: Quote;
  notice?: string;
}

/** Reads one question's files, under caps that the first ones asked for use up. */
export class FileReader {
  readonly #documents: Documents;
  readonly #signal: AbortSignal;
  readonly #taken = { picture: 0, file: 0 };

  constructor(documents: Documents, signal: AbortSignal) {
    this.#documents = documents;
    this.#signal = signal;
  }

  /** `renew` gives a fresh link, since a question can outlast the one that it came with. */
  async read(file: AttachedFile, renew: () => Promise<string | undefined>): Promise<Reading> {
    const { name, mediaType, size } = file;
    const pictureType = pictureTypeOf(file);
    if (!pictureType && !this.#documents.kind(name, mediaType))
      return { notice: `I cannot read ${name}: I read only pictures, text, code and PDF files.` };
    const kind = pictureType ? "picture" : "file";
    const { count, megabytes } = LIMITS[kind];
    if (size > megabytes * 2 ** 20) return { notice: `I did not read ${name}: it is over ${megabytes} MB.` };
    if (++this.#taken[kind] > count) return { notice: `I did not read ${name}: I read at most ${count} ${kind}s.` };

    const bytes = (await this.#download(file.url)) ?? (await this.#download(await renew()));
    if (!bytes) return { notice: `I could not download ${name}.` };
    const label = `${kind} ${name}`;
    if (pictureType)
      return { quote: { label, text: "", pictures: [{ mediaType: pictureType, base64: bytes.toString("base64") }] } };
    try {
      const { text, truncated } = await this.#documents.read({ name, mediaType, bytes }, this.#signal);
      return { quote: { label, text }, notice: truncated ? `I read only the start of ${name}.` : undefined };
    } catch (error) {
      this.#signal.throwIfAborted();
      return { notice: messageOf(error) };
    }
  }

  /** The address is Discord's own for an attachment, and never one that a member wrote. */
  async #download(url: string | undefined): Promise<Buffer | undefined> {
    if (url === undefined) return undefined;
    try {
      const response = await fetch(url, { signal: AbortSignal.any([this.#signal, AbortSignal.timeout(DOWNLOAD_MS)]) });
      const bytes = Buffer.from(await response.arrayBuffer());
      return response.ok ? bytes : undefined;
    } catch {
      this.#signal.throwIfAborted();
      return undefined;
    }
  }
}

function pictureTypeOf({ name, mediaType }: AttachedFile): string | undefined {
  const format = (mediaType ? PICTURE_TYPE.exec(mediaType) : PICTURE_ENDING.exec(name))?.[1]?.toLowerCase();
  return format && `image/${format === "jpg" ? "jpeg" : format}`;
}
