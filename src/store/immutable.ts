import { z } from "zod";

/**
 * For a part of a record that is never changed once made. It is checked at its first write or read, and is the same
 * object from then on, however often its record is written again.
 */
export function immutable<T extends object>(schema: z.ZodType<T>): z.ZodType<T> {
  const checked = new WeakSet<object>();
  const remember = (value: T): T => {
    checked.add(value);
    return value;
  };
  return z.union([z.custom<T>((value) => checked.has(value as object)), schema.transform(remember)]);
}
