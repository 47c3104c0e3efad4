import { z } from "zod";

const PORT_FORM = 'must be a port from 0 to 65535, or "off"';

export const webEnvSchema = z.object({
  WEB_PORT: z
    .string()
    .trim()
    .toLowerCase()
    .refine((text) => text === "off" || (/^\d+$/.test(text) && Number(text) <= 65_535), PORT_FORM)
    .transform((text): number | "off" => (text === "off" ? text : Number(text)))
    .default(3000)
    .describe("The port of the playground and /healthz. 0 takes a free port, and off serves nothing."),
  WEB_HOST: z
    .string()
    .trim()
    .toLowerCase()
    .transform((text) => text.replace(/^\[(.*)]$/, "$1"))
    .pipe(z.union([z.ipv6(), z.hostname()], "must be an address such as 127.0.0.1, with no http:// and no port"))
    .default("127.0.0.1")
    .describe("The address that the playground listens on. Use 0.0.0.0 only inside a container."),
});
