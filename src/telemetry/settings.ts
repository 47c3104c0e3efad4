import { z } from "zod";

const address = z.url({
  protocol: /^https?$/,
  error: "must be an http or https address, such as http://localhost:4318",
});
const protocol = z.enum(["http/protobuf", "http/json"], {
  error: 'must be "http/protobuf" or "http/json", with the HTTP port of the collector (4318)',
});
const MILLISECONDS = "must be a number of milliseconds";
const milliseconds = z.coerce.number({ error: MILLISECONDS }).positive(MILLISECONDS);

const schema = z.object({
  OTEL_EXPORTER_OTLP_ENDPOINT: address.optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: address.optional(),
  OTEL_EXPORTER_OTLP_PROTOCOL: z.string().optional(),
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: z.string().optional(),
  OTEL_EXPORTER_OTLP_HEADERS: z.string().optional(),
  OTEL_EXPORTER_OTLP_TRACES_HEADERS: z.string().optional(),
  OTEL_EXPORTER_OTLP_TIMEOUT: milliseconds.optional(),
  OTEL_EXPORTER_OTLP_TRACES_TIMEOUT: milliseconds.optional(),
  OTEL_SERVICE_NAME: z.string().optional(),
  OTEL_RESOURCE_ATTRIBUTES: z.string().optional(),
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: z.string().optional(),
});

/** Shorter than the standard's ten seconds, since a dead collector holds up the exit for this long. */
const TIMEOUT_MS = 3000;

export interface TelemetrySettings {
  url: string;
  protocol: z.infer<typeof protocol>;
  /** Lists of `key=value`. A later list overrides an earlier one. */
  headers: (string | undefined)[];
  resourceAttributes: string | undefined;
  serviceName: string | undefined;
  timeoutMs: number;
  /** Off unless asked for, since a member's erasure cannot reach a collector. */
  capturesText: boolean;
}

/** Reads OpenTelemetry's standard variables. Gives nothing without an endpoint, and throws when one is wrong. */
export function telemetrySettings(given: Record<string, string | undefined>): TelemetrySettings | undefined {
  const set = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, value?.trim() || undefined]));
  if (!set.OTEL_EXPORTER_OTLP_ENDPOINT && !set.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) return undefined;
  if (isTrue(set.OTEL_SDK_DISABLED) || set.OTEL_TRACES_EXPORTER === "none") return undefined;

  const env = checked(schema, set);
  const protocolName = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL
    ? "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"
    : "OTEL_EXPORTER_OTLP_PROTOCOL";
  return {
    url: env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? `${env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "")}/v1/traces`,
    protocol: checked(z.object({ [protocolName]: protocol.optional() }), env)[protocolName] ?? "http/protobuf",
    headers: [env.OTEL_EXPORTER_OTLP_HEADERS, env.OTEL_EXPORTER_OTLP_TRACES_HEADERS],
    resourceAttributes: env.OTEL_RESOURCE_ATTRIBUTES,
    serviceName: env.OTEL_SERVICE_NAME,
    timeoutMs: env.OTEL_EXPORTER_OTLP_TRACES_TIMEOUT ?? env.OTEL_EXPORTER_OTLP_TIMEOUT ?? TIMEOUT_MS,
    capturesText: isTrue(env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT),
  };
}

function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === "true";
}

function checked<Values>(shape: z.ZodType<Values>, env: object): Values {
  const { data, error } = shape.safeParse(env);
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join()} ${message}`).join("\n"));
  return data;
}
