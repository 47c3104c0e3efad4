import { ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace as tracing, type Tracer } from "@opentelemetry/api";
import { ExportResultCode, millisToHrTime, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, type SpanExporter, TracerProvider } from "@opentelemetry/sdk-trace";
import type { Log } from "../agent/log.ts";
import type { Trace } from "../agent/trace.ts";
import { describeRun, describeStep, describeWorkflow, type Description } from "./conventions.ts";
import type { TelemetrySettings } from "./settings.ts";

const EXPORTERS = { "http/protobuf": ProtobufExporter, "http/json": JsonExporter };

/** Replays finished runs as spans. Its provider is not the global one, which may be the host program's. */
export class Collector {
  readonly #provider: TracerProvider;
  readonly #exporter: SpanExporter;
  readonly #tracer: Tracer;
  readonly #capturesText: boolean;

  constructor(settings: TelemetrySettings, log: Log) {
    const attributes = parseKeyPairsIntoRecord(settings.resourceAttributes);
    attributes["service.name"] = settings.serviceName ?? attributes["service.name"] ?? "errand";
    this.#exporter = exporterFor(settings, log);
    this.#provider = new TracerProvider({
      resource: defaultResource().merge(resourceFromAttributes(attributes)),
      spanProcessors: [new BatchSpanProcessor({ exporter: this.#exporter })],
    });
    this.#tracer = this.#provider.getTracer("errand-bot");
    this.#capturesText = settings.capturesText;
  }

  startWorkflow(name: string, startedAt: number): Span {
    return this.#start(describeWorkflow(name), startedAt);
  }

  addRun(trace: Trace, workflow?: Span): void {
    const root = this.#start(describeRun(trace, workflow !== undefined), trace.startedAt, workflow);
    const spans: Span[] = [];
    for (const step of trace.spans) {
      const span = this.#start(describeStep(step), step.startedAt, spans[step.parent ?? -1] ?? root);
      spans.push(span);
      this.end(span, step.endedAt ?? trace.endedAt, step.failed);
    }
    this.end(root, trace.endedAt, trace.status === "failed");
  }

  /** A failure carries no message, which could quote a member. */
  end(span: Span, endedAt: number, failed = false): void {
    if (failed) span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute("error.type", "_OTHER");
    span.end(millisToHrTime(endedAt));
  }

  async flush(): Promise<void> {
    await this.#provider.forceFlush();
    await this.#exporter.forceFlush?.();
  }

  close(): Promise<void> {
    return this.#provider.shutdown();
  }

  #start({ name, isRemote, attributes, text }: Description, startedAt: number, parent?: Span): Span {
    const options = {
      kind: isRemote ? SpanKind.CLIENT : SpanKind.INTERNAL,
      startTime: millisToHrTime(startedAt),
      attributes: { ...attributes, ...(this.#capturesText ? text : {}) },
    };
    return this.#tracer.startSpan(name, options, parent ? tracing.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT);
  }
}

/** Warns once for each outage. */
function exporterFor({ url, protocol, headers, timeoutMs }: TelemetrySettings, log: Log): SpanExporter {
  const exporter = new EXPORTERS[protocol]({
    url,
    headers: Object.fromEntries(headers.flatMap((list) => Object.entries(parseKeyPairsIntoRecord(list)))),
    timeoutMillis: timeoutMs,
  });
  let isDown = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, ({ code, error }) => {
        const failed = code === ExportResultCode.FAILED;
        if (failed && !isDown)
          log.warn({ reason: error?.message }, "The OpenTelemetry collector takes no spans. They are dropped.");
        isDown = failed;
        done({ code: ExportResultCode.SUCCESS });
      }),
    forceFlush: () => exporter.forceFlush(),
    shutdown: () => exporter.shutdown(),
  };
}
