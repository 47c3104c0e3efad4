import { KEY_FORM, KEY_PATTERN } from "./settings.ts";
import { StoreError } from "./table.ts";

const PREFIX = "xchacha:";

/** Keyv's encryption adapter. Text that was stored before there was a key is read as it is. */
export interface Cipher {
  encrypt(text: string): string;
  decrypt(text: string): string;
}

export function isEncrypted(text: string): boolean {
  return text.startsWith(PREFIX);
}

const withoutKey: Cipher = {
  encrypt: (text) => text,
  decrypt(text) {
    if (!isEncrypted(text)) return text;
    throw new StoreError("it is encrypted, and STORE_ENCRYPTION_KEY is not set");
  },
};

export async function createCipher(hexKey: string | undefined): Promise<Cipher> {
  if (hexKey === undefined) return withoutKey;
  if (!KEY_PATTERN.test(hexKey)) throw new StoreError(`STORE_ENCRYPTION_KEY ${KEY_FORM}.`);
  const [{ xchacha20poly1305 }, { managedNonce }] = await Promise.all([
    import("@noble/ciphers/chacha.js"),
    import("@noble/ciphers/utils.js"),
  ]);
  // XChaCha's nonces are long enough to draw at random for ever. AES-GCM's are safe for only 2^32 writes.
  const cipher = managedNonce(xchacha20poly1305)(Buffer.from(hexKey, "hex"));
  const view = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  return {
    encrypt: (text) => PREFIX + view(cipher.encrypt(Buffer.from(text))).toString("base64"),
    decrypt(text) {
      if (!isEncrypted(text)) return text;
      try {
        return view(cipher.decrypt(Buffer.from(text.slice(PREFIX.length), "base64"))).toString();
      } catch {
        throw new StoreError("STORE_ENCRYPTION_KEY does not decrypt it");
      }
    },
  };
}
