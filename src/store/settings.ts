import { z } from "zod";
import { parseLocation, URL_FORMS } from "./location.ts";

export interface StoreSettings {
  url: string;
  /** 64 hex digits. */
  encryptionKey?: string | undefined;
}

export const KEY_PATTERN = /^[0-9a-f]{64}$/i;
export const KEY_FORM = "must be 64 hex digits; make one with `openssl rand -hex 32`";

export const storeEnvSchema = z.object({
  STORE_URL: z
    .string()
    .trim()
    .refine((url) => parseLocation(url) !== undefined, `is not a store's URL; ${URL_FORMS}`)
    .default("sqlite://./data/errand.sqlite")
    .describe("Where data is kept: sqlite:path, redis://host:6379 or postgres://user:password@host/database."),
  STORE_ENCRYPTION_KEY: z
    .string()
    .trim()
    .regex(KEY_PATTERN, KEY_FORM)
    .optional()
    .describe("64 hex digits that encrypt every stored value. Keep a copy: the data cannot be read without it."),
});

export function storeSettings(env: z.output<typeof storeEnvSchema>): StoreSettings {
  return { url: env.STORE_URL, encryptionKey: env.STORE_ENCRYPTION_KEY };
}
