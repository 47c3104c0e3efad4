import { z } from "zod";

/** Refuses a misnamed argument, for which a default would silently stand in. Saying so in the schema would only cost tokens. */
export function onlyArguments<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape).meta({ additionalProperties: undefined });
}
