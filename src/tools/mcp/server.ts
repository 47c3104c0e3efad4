import type { CallToolResult } from "@modelcontextprotocol/client";
import type { Log } from "../../agent/log.ts";
import type { Redact } from "../../agent/secrets.ts";
import type { Tool } from "../../agent/tool.ts";
import type { McpServerConfig } from "./config.ts";
import type { Connection } from "./connection.ts";
import { type RemoteTool, toTool } from "./tool.ts";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5 * 60_000;
const CHECK_EVERY_MS = 60_000;

export interface McpStatus {
  name: string;
  ok: boolean;
  /** A sentence that anyone may read. */
  problem?: string;
  /** The server's own account, for its owner. */
  detail?: string;
  /** How many tools it offers. */
  tools: number;
}

interface Surroundings {
  log: Log;
  redact: Redact;
  onChange: () => void;
}

/** One configured server across all its connections: keeps its tool list current, and reconnects with back-off. */
export class McpServer {
  tools: Tool[] = [];
  readonly #config: McpServerConfig;
  readonly #around: Surroundings;
  /** By definition, so that a tool that has not changed stays the same object. */
  #known = new Map<string, Tool>();
  #connection: Connection | undefined;
  #failure: Pick<McpStatus, "problem" | "detail"> | undefined = { problem: "It is still starting." };
  #retryMs = FIRST_RETRY_MS;
  #timer: NodeJS.Timeout | undefined;
  #calls = 0;
  #checking = false;
  #stale = false;
  #closed = false;
  #closing: Promise<unknown> | undefined;

  constructor(config: McpServerConfig, around: Surroundings) {
    this.#config = config;
    this.#around = around;
  }

  status(): McpStatus {
    return { name: this.#config.name, ok: !this.#failure, ...this.#failure, tools: this.tools.length };
  }

  /** One attempt. A failure is reported and schedules the next. */
  async connect(): Promise<void> {
    const { Connection } = await import("./connection.ts");
    if (this.#closed) return;
    const connection: Connection = new Connection(this.#config, {
      onClose: () => this.#lose(connection, undefined),
      onDoubt: () => void this.#check(connection),
    });
    this.#connection = connection;
    this.#stale = false;
    try {
      await connection.open();
      this.#adopt(await connection.listTools());
    } catch (error) {
      return this.#lose(connection, error);
    }
    if (this.#connection !== connection) return;
    this.#failure = undefined;
    const { name: server, tools: wanted = [] } = this.#config;
    this.#around.log.info({ server, tools: this.tools.length }, "MCP server connected");
    if (wanted.length > this.tools.length)
      this.#around.log.warn({ server, wanted }, 'Some names under "tools" in mcp.json are not tools of this server');
    this.#timer = setInterval(() => {
      // Only a connection that has lasted earns a quick retry, so a server that keeps crashing is backed off too.
      this.#retryMs = FIRST_RETRY_MS;
      // A server that is busy with a call may not answer.
      if (this.#calls === 0) void this.#check(connection);
    }, CHECK_EVERY_MS).unref();
    if (this.#stale) void this.#check(connection);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#drop({ problem: "It was shut down." });
    await this.#closing;
  }

  /** Lists the tools again, which also shows whether the server is still there. */
  async #check(connection: Connection): Promise<void> {
    if (this.#connection !== connection) return;
    this.#stale = true;
    if (this.#checking || this.#failure) return;
    this.#checking = true;
    try {
      while (this.#stale && this.#connection === connection) {
        this.#stale = false;
        this.#adopt(await connection.listTools());
      }
    } catch (error) {
      this.#lose(connection, error);
    } finally {
      this.#checking = false;
    }
  }

  #adopt(listed: RemoteTool[]): void {
    const { name: server, tools: wanted } = this.#config;
    const unique = new Map(
      listed.filter(({ name }) => wanted?.includes(name) ?? true).map((tool) => [tool.name, tool]),
    );
    // A fixed order keeps the model server's prompt cache warm.
    const sorted = [...unique.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#known = new Map(
      sorted.map((remote) => {
        const definition = JSON.stringify(remote);
        return [
          definition,
          this.#known.get(definition) ??
            toTool(server, remote, (input, signal) => this.#call(definition, remote, input, signal)),
        ];
      }),
    );
    const tools = [...this.#known.values()];
    if (tools.length === this.tools.length && tools.every((tool, i) => tool === this.tools[i])) return;
    this.tools = tools;
    this.#around.onChange();
  }

  async #call(
    definition: string,
    tool: RemoteTool,
    input: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<CallToolResult> {
    if (this.#failure || !this.#connection)
      throw new Error(`The ${this.#config.name} server is not connected just now. Nothing was sent to it.`);
    // A run may hold a tool that was read-only when it began, and is no longer.
    if (!this.#known.has(definition))
      throw new Error("The server has changed or withdrawn this tool. Nothing was sent.");
    this.#calls++;
    try {
      return await this.#connection.call(tool, input, signal);
    } finally {
      this.#calls--;
    }
  }

  #lose(connection: Connection, error: unknown): void {
    if (this.#connection !== connection) return;
    const { problem, detail } = connection.explain(error);
    const failure = { problem, detail: this.#around.redact(detail).slice(-500) || undefined };
    this.#drop(failure);
    this.#around.log.warn({ server: this.#config.name, ...failure, retryMs: this.#retryMs }, "MCP server unavailable");
    this.#timer = setTimeout(() => void this.connect(), this.#retryMs).unref();
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  #drop(failure: Pick<McpStatus, "problem" | "detail">): void {
    const connection = this.#connection;
    this.#connection = undefined;
    this.#failure = failure;
    clearTimeout(this.#timer);
    this.#closing = Promise.allSettled([this.#closing, connection?.close()]).then(() => {});
  }
}
