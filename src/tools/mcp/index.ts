import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../agent/log.ts";
import { redactor } from "../../agent/secrets.ts";
import type { Tool } from "../../agent/tool.ts";
import type { McpConfig } from "./config.ts";
import { McpServer, type McpStatus } from "./server.ts";

export { type McpConfig, readMcpConfig } from "./config.ts";
export type { McpStatus } from "./server.ts";

const READY_MS = 15_000;

export interface Mcp {
  /** The same array of the same objects until a list changes. A server that is down keeps its last known tools. */
  tools(): Tool[];
  status(): McpStatus[];
  /** Resolves when every server's first attempt has ended, or after 15 seconds. */
  ready(): Promise<void>;
  close(): Promise<void>;
}

/** Starts connecting and returns at once. Servers that fail are tried again until `close`. */
export function connectMcp(config: McpConfig, log: Log): Mcp {
  const redact = redactor(config.secrets);
  let tools: Tool[] = [];
  const onChange = (): void => {
    tools = servers.flatMap((server) => server.tools);
  };
  const servers = config.servers.map((entry) => new McpServer(entry, { log, redact, onChange }));
  const ready = Promise.race([
    Promise.all(servers.map((server) => server.connect())),
    sleep(READY_MS, undefined, { ref: false }),
  ]);
  return {
    tools: () => tools,
    status: () => servers.map((server) => server.status()),
    ready: () => ready.then(() => {}),
    async close() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}
