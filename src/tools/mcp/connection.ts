import { devNull } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolResult,
  Client,
  ProtocolError,
  type SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { z } from "zod";
import type { McpServerConfig } from "./config.ts";
import { CALL_MS, type RemoteTool, remoteToolSchema } from "./tool.ts";

/** Long enough for npx to fetch a server on its first start. */
const START_MS = 120_000;
const LIST_MS = 30_000;
const MOST_PAGES = 100;
const KEPT_OUTPUT_CHARS = 8000;
/** Many servers load the .env of the folder that they start in, and in the bot's folder that holds the bot's secrets. */
const NO_DOTENV = { DOTENV_CONFIG_PATH: devNull, PYTHON_DOTENV_DISABLED: "1" };

/** The client's own `listTools` drops the whole list for one tool whose schema is off. */
const pageSchema = z.object({ tools: z.array(remoteToolSchema), nextCursor: z.string().nullish() });

interface Events {
  onClose: () => void;
  /** The tool list may have changed, or the server may be gone. */
  onDoubt: () => void;
}

/** One session with a server, on the official client. It is not opened a second time. */
export class Connection {
  readonly #config: McpServerConfig;
  readonly #events: Events;
  readonly #closed = new AbortController();
  #client: Client | undefined;
  #transport: Transport | undefined;
  #isOpen = false;
  #startOutput = "";

  constructor(config: McpServerConfig, events: Events) {
    this.#config = config;
    this.#events = events;
  }

  async open(): Promise<void> {
    // Asking a child process for its protocol version starts it twice, so that is done only when it refuses the old one.
    const isHttp = this.#config.type === "http";
    const client = await this.#handshake(isHttp ? "auto" : "legacy").catch(async (error: unknown) => {
      if (isHttp || !(error instanceof ProtocolError)) throw error;
      await this.#transport?.close();
      return this.#handshake("auto");
    });
    this.#isOpen = true;
    client.onclose = this.#events.onClose;
    // HTTP has no "closed": a broken stream is the only sign that a server has gone.
    if (this.#config.type !== "stdio") client.onerror = this.#events.onDoubt;
  }

  async #handshake(mode: "auto" | "legacy"): Promise<Client> {
    this.#closed.signal.throwIfAborted();
    const tools = { autoRefresh: false, onChanged: this.#events.onDoubt };
    this.#client = new Client(
      { name: "errand", version: "1" },
      { versionNegotiation: { mode }, listChanged: { tools }, logger: {} },
    );
    this.#transport = this.#newTransport();
    await this.#client.connect(this.#transport, { timeout: START_MS, signal: this.#closed.signal });
    return this.#client;
  }

  #newTransport(): Transport {
    const config = this.#config;
    if (config.type !== "stdio") {
      const options = { requestInit: { headers: config.headers } };
      return new (config.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(
        new URL(config.url),
        options,
      );
    }
    // To this env the transport adds only HOME, PATH and a few like them.
    const { command, args, env, cwd } = config;
    const transport = new StdioClientTransport({
      command,
      args,
      env: { ...(resolve(cwd ?? "") === process.cwd() && NO_DOTENV), ...env },
      cwd,
      stderr: "pipe",
    });
    transport.stderr?.on("data", (chunk: Buffer) => {
      // Later output may quote members' text, so it is only drained.
      if (!this.#isOpen) this.#startOutput = (this.#startOutput + chunk.toString()).slice(-KEPT_OUTPUT_CHARS);
    });
    return transport;
  }

  async listTools(): Promise<RemoteTool[]> {
    const client = this.#client;
    if (!client?.getServerCapabilities()?.tools) return [];
    const tools: RemoteTool[] = [];
    let cursor: string | null | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const request = { method: "tools/list", params: cursor ? { cursor } : {} };
      const page = await client.request(request, pageSchema, { timeout: LIST_MS });
      tools.push(...page.tools);
      if (!(cursor = page.nextCursor)) return tools;
    }
    throw new Error(`Its tool list goes on past ${MOST_PAGES} pages.`);
  }

  /** Sends the call once, whatever happens. */
  async call(
    { name, inputSchema }: RemoteTool,
    input: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<CallToolResult> {
    try {
      const toolDefinition = { name, inputSchema: { ...inputSchema, type: "object" as const } };
      return await this.#client!.callTool({ name, arguments: input }, { signal, timeout: CALL_MS, toolDefinition });
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof ProtocolError) throw cause;
      const server = `The ${this.#config.name} server`;
      const status = httpStatus(cause);
      if (status && status >= 400 && status < 500)
        throw new Error(`${server} refused the call (HTTP ${status}).`, { cause });
      throw new Error(`${server} did not answer the call, so its outcome is unknown. Do not repeat it unasked.`, {
        cause,
      });
    }
  }

  /** Why the connection failed. `problem` holds nothing that the server wrote. */
  explain(error: unknown): { problem: string; detail: string } {
    const { message = "", cause } = (error ?? {}) as Partial<Error>;
    const detail = [message, (cause as Error | undefined)?.message, this.#isOpen ? "" : this.#startOutput.trim()];
    return { problem: this.#problem(error), detail: detail.filter(Boolean).join("\n") };
  }

  #problem(error: unknown): string {
    const status = httpStatus(error);
    const code = (error as SdkError | NodeJS.ErrnoException | undefined)?.code;
    if (status === 401 || status === 403) return 'It refused the credentials. Check its "headers" in mcp.json.';
    if (status) return `It answered with HTTP ${status}.`;
    if (code === "ENOENT") return 'Its "command" or "cwd" was not found. Arguments belong in "args".';
    if (code === SdkErrorCode.RequestTimeout) return "It did not answer in time.";
    if (error instanceof ProtocolError || code === SdkErrorCode.InvalidResult)
      return "It gave an answer that could not be used.";
    if (this.#config.type !== "stdio") return "It could not be reached.";
    return this.#isOpen ? "It stopped working." : "It failed to start.";
  }

  async close(): Promise<void> {
    this.#closed.abort();
    const transport = this.#transport;
    if (this.#isOpen && transport instanceof StreamableHTTPClientTransport)
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(1000, undefined, { ref: false })]);
    await this.#client?.close();
    await transport?.close();
  }
}

function httpStatus(error: unknown): number | undefined {
  if (error instanceof UnauthorizedError) return 401;
  return error instanceof SdkHttpError ? error.status : undefined;
}
