import { z } from "zod";
import { invalidForm } from "../refusal.ts";

/** Discord counts code points. */
export function length(text: string | null | undefined): number {
  return text ? Array.from(text).length : 0;
}

export function text(min: number, max: number) {
  return z.string().refine((value) => length(value) >= min && length(value) <= max, {
    error: min > 0 ? `Must be between ${min} and ${max} in length.` : `Must be ${max} or fewer in length.`,
  });
}

/** Discord takes null for a field that is left out. */
export function optional<T extends z.ZodType>(schema: T) {
  return schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

export const id = z.string().regex(/^\d{1,20}$/, "Value is not snowflake.");

export function distinct(values: unknown[]): boolean {
  return new Set(values).size === values.length;
}

export function parseForm<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw invalidForm(path, message);
}
