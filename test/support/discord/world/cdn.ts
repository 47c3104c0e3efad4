import { createHmac, randomBytes } from "node:crypto";
import { extname } from "node:path";
import { snowflake } from "./snowflake.ts";
import type { World } from "./world.ts";

export interface FileInput {
  name: string;
  data: Uint8Array | string;
  /** Taken from the name's extension by default; `null` for none, which Discord also sends. */
  contentType?: string | null;
  /** The alt text. */
  description?: string;
}

export interface StoredFile {
  id: string;
  name: string;
  data: Buffer;
  contentType: string | undefined;
  description: string | undefined;
}

const LINK_SECONDS = 24 * 60 * 60;
const TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".pdf": "application/pdf",
  ".zip": "application/zip",
  ".ogg": "audio/ogg",
  ".json": "application/json; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".md": "text/markdown; charset=utf-8",
  ".csv": "text/csv; charset=utf-8",
};

/** Holds attachments and serves them through signed links that expire. */
export class Cdn {
  readonly downloads: { name: string; status: number }[] = [];
  readonly #world: World;
  readonly #files = new Map<string, StoredFile>();
  #key = randomBytes(16);

  constructor(world: World) {
    this.#world = world;
  }

  store({ name, data, contentType = TYPES[extname(name).toLowerCase()], description }: FileInput): StoredFile {
    const file = { id: snowflake(), name, data: Buffer.from(data), contentType: contentType ?? undefined, description };
    this.#files.set(file.id, file);
    return file;
  }

  remove(files: StoredFile[]): void {
    for (const { id } of files) this.#files.delete(id);
  }

  /** Ends every link given out so far. Fetching a message again gives fresh ones. */
  expireLinks(): void {
    this.#key = randomBytes(16);
  }

  link(file: StoredFile, channelId: string): string {
    const issued = Math.floor(Date.now() / 1000);
    const ex = (issued + LINK_SECONDS).toString(16);
    const path = `/attachments/${channelId}/${file.id}/${encodeURIComponent(file.name)}`;
    return `${this.#world.origin}${path}?ex=${ex}&is=${issued.toString(16)}&hm=${this.#sign(file.id, ex)}&`;
  }

  download({ pathname, searchParams }: URL): StoredFile | undefined {
    const [id = "", name = ""] = pathname.split("/").slice(3);
    const ex = searchParams.get("ex") ?? "";
    const valid = searchParams.get("hm") === this.#sign(id, ex) && parseInt(ex, 16) * 1000 > Date.now();
    const file = valid ? this.#files.get(id) : undefined;
    this.downloads.push({ name: file?.name ?? name, status: file ? 200 : 404 });
    return file;
  }

  #sign(id: string, expiry: string): string {
    return createHmac("sha256", this.#key).update(`${id}/${expiry}`).digest("hex");
  }
}
