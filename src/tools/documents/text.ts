import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";

/** Decodes as a browser does: by the byte-order mark, else the given encoding, else as UTF-8. */
export function decode(bytes: Uint8Array, charset = "utf-8"): string {
  return legacyHookDecode(bytes, normalizeEncoding(charset) ?? "utf-8").replace(/\r\n?/g, "\n");
}
