/** What a reader of one format is given. */
export interface Source {
  bytes: Uint8Array;
  /** The encoding that the file's media type names. */
  charset: string | undefined;
  /** The reader may stop once it has more than this. */
  maxChars: number;
}

export const MAX_PDF_PAGES = 200;
