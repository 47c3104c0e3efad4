import { preciseNow } from "../agent/clock.ts";
import type { Log } from "../agent/log.ts";
import { messageOf } from "../agent/text.ts";
import type { Trace } from "../agent/trace.ts";
import type { Collector } from "./collector.ts";
import { telemetrySettings } from "./settings.ts";

/** No method throws or rejects: a collector's trouble is logged, and costs only its spans. */
export interface Telemetry {
  /** Sends a finished run, as an OpenTelemetry trace of its own. */
  export(trace: Trace): void;
  /** Begins one OpenTelemetry trace for several runs. */
  workflow(name: string): Workflow;
  /** Sends what waits for its batch. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

export interface Workflow {
  export(trace: Trace): void;
  end(failed: boolean): void;
}

/** Gives nothing, and loads nothing, unless `env` names an OTLP endpoint. Throws when a variable is wrong. */
export function createTelemetry(env: Record<string, string | undefined>, log: Log): Telemetry | undefined {
  const settings = telemetrySettings(env);
  if (!settings) return undefined;
  const loading = import("./collector.ts").then(({ Collector }) => new Collector(settings, log));

  /** Work is done in the order given, so a flush covers all that came before it. */
  async function withCollector<Result>(work: (collector: Collector) => Result): Promise<Awaited<Result> | undefined> {
    try {
      return await work(await loading);
    } catch (error) {
      log.debug({ reason: messageOf(error) }, "Spans were dropped");
      return undefined;
    }
  }
  loading.catch((err: unknown) => log.error({ err }, "OpenTelemetry could not start"));

  return {
    export: (trace) => void withCollector((collector) => collector.addRun(trace)),
    workflow(name) {
      const startedAt = preciseNow();
      let root: ReturnType<Collector["startWorkflow"]> | undefined;
      void withCollector((collector) => (root = collector.startWorkflow(name, startedAt)));
      return {
        export: (trace) => void withCollector((collector) => collector.addRun(trace, root)),
        end(failed) {
          const endedAt = preciseNow();
          void withCollector((collector) => root && collector.end(root, endedAt, failed));
        },
      };
    },
    flush: () => withCollector((collector) => collector.flush()),
    close: () => withCollector((collector) => collector.close()),
  };
}
