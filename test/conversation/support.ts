import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { Agent } from "../../src/agent/agent.ts";
import { SILENT } from "../../src/agent/log.ts";
import type { ModelReply, ModelRequest } from "../../src/agent/model.ts";
import { redactor } from "../../src/agent/secrets.ts";
import type { Tool } from "../../src/agent/tool.ts";
import { Conversation } from "../../src/conversation/conversation.ts";
import { conversationEnvSchema, type Identity, policyOf, rulesSchema } from "../../src/conversation/options.ts";
import type { Question, Quote, Reply, Surface } from "../../src/conversation/surface.ts";
import type { Asker, Place, Visit } from "../../src/conversation/visit.ts";
import { openStore, TABLES } from "../../src/store/index.ts";
import { type Store, StoreError, type TableName } from "../../src/store/table.ts";
import { z } from "zod";

export const SECRET = "sk-secret-0123456789";

type Scripted =
  | string
  | {
      opaque?: string;
      text?: string;
      call?: [name: string, input?: object];
      tokens?: number;
      finish?: ModelReply["finish"];
    };
type Script = (request: ModelRequest) => Scripted | Promise<Scripted>;

export function visitOf(id = "a", place: Partial<Place> = {}, asker: Partial<Asker> = {}): Visit {
  return {
    asker: {
      id,
      name: `Member ${id}`,
      roles: [],
      owner: false,
      admin: false,
      manager: false,
      moderator: false,
      ...asker,
    },
    place: { kind: "channel", channel: "general", server: "home", ...place },
    hosted: true,
    seesHistory: true,
  };
}

export const textOf = (request: ModelRequest | undefined) => request?.messages.map(({ text }) => text).join("\n") ?? "";
export const lastOf = (request: ModelRequest) => request.messages.at(-1)!;
export const isSummary = (request: ModelRequest) => lastOf(request).text.startsWith("[Not from a user] Summarise");
export const untilAborted = ({ signal }: { signal: AbortSignal }) =>
  new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 15_000, interval: 5 });

export const quoteBy = (author: string, text: string, at = Date.now()) => ({
  route: [
    {
      label: "replied to",
      text,
      pointedAt: true,
      source: { id: `message ${author}`, at, author: { id: author, name: author } },
    },
  ],
});

export function storeUrl() {
  const dir = mkdtempSync(join(tmpdir(), "errand-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return `sqlite:${dir}/errand.sqlite`;
}

interface Options {
  env?: Record<string, string>;
  rules?: object;
  tools?: Tool[];
  agents?: Agent<unknown>[];
  script?: Script;
  url?: string;
  identity?: Identity;
}

type Hindrance = (table: TableName, operation: string) => boolean | Promise<boolean>;

/** A store whose operations can be made slow, or made to fail by returning true. Those on one key keep their order. */
function hindered(store: Store, hinder: () => Hindrance | undefined): Store {
  return {
    check: () => store.check(),
    close: () => store.close(),
    table(spec) {
      const table = store.table(spec);
      const last = new Map<unknown, Promise<unknown>>();
      const wrap = (operation: "get" | "getMany" | "set" | "setMany" | "delete" | "update") => {
        const run = table[operation].bind(table) as (...args: unknown[]) => Promise<never>;
        return (key: unknown, value?: unknown) => {
          const hindrance = hinder();
          if (!hindrance && !last.has(key)) return run(key, value);
          const copy = operation === "set" ? structuredClone(value) : value;
          const result = Promise.resolve(last.get(key)).then(async () => {
            if (await hindrance?.(spec.name, operation)) throw new StoreError("The store is down.");
            return run(key, copy);
          });
          last.set(
            key,
            result.catch(() => {}),
          );
          return result;
        };
      };
      return {
        get: wrap("get"),
        getMany: wrap("getMany"),
        set: wrap("set"),
        setMany: wrap("setMany"),
        delete: wrap("delete"),
        update: wrap("update"),
        entries: (skip, since) => table.entries(skip, since),
      };
    },
  };
}

let serial = 0;

/** A conversation on a real store, with a scripted model and a surface that collects what it is given. */
export async function setUp(options: Options = {}) {
  const store = await openStore({ url: options.url ?? "sqlite::memory:" });
  const requests: ModelRequest[] = [];
  const delivered: (Reply & { id: string; maybeSent: boolean })[] = [];
  const retracted: string[] = [];
  const surface: Surface = {
    name: "test",
    owns: ({ server }) => options.identity?.owns(server) ?? true,
    gather: async ({ route }) => ({ quotes: (route as Quote[] | null) ?? [], notices: [] }),
    async deliver({ question, maybeSent }, reply) {
      delivered.push({ ...reply, id: question.id, maybeSent });
      return [`answer to ${question.id}`];
    },
    retract: async ({ question }) => void retracted.push(question.id),
  };

  async function respond(request: ModelRequest): Promise<ModelReply> {
    requests.push(request);
    const given = await bench.script(request);
    const {
      opaque: data,
      text = "",
      call,
      tokens = 10,
      finish = "stop",
    } = typeof given === "string" ? { text: given } : given;
    const calls = call && [{ id: `call${++serial}`, name: call[0], arguments: JSON.stringify(call[1] ?? {}) }];
    const usage = { input: tokens, cached: 0, output: 0 };
    const opaque = data === undefined ? undefined : { origin: "scripted", data };
    return { message: { role: "assistant", text, calls, opaque }, finish, usage, model: "scripted" };
  }

  const faults: { hinder?: Hindrance } = {};
  const conversation = await Conversation.open({
    store: hindered(store, () => faults.hinder),
    policy: policyOf(conversationEnvSchema.parse(options.env ?? {}), rulesSchema.parse(options.rules ?? {})),
    identity: options.identity ?? { name: "all", owns: () => true },
    agents: (memory) => [
      new Agent({ name: "assistant", tools: [...memory, ...(options.tools ?? [])] }),
      ...(options.agents ?? []),
    ],
    model: () => ({ name: "scripted", respond }),
    log: SILENT,
    redact: redactor([SECRET]),
  });

  const bench = {
    conversation,
    services: conversation.services,
    store,
    surface,
    requests,
    delivered,
    retracted,
    faults,
    script: options.script ?? ((() => "OK.") as Script),
    send: (text: string, visit = visitOf(), more: Partial<Question> = {}) => {
      const question = {
        id: `q${++serial}`,
        askedAt: Date.now(),
        visit: structuredClone(visit),
        text,
        route: null,
        ...more,
      };
      return { id: question.id, admission: conversation.ask({ surface: "test", workflow: "Test", ...question }) };
    },
    /** Waits for the first reply, and throws the refusal if there is one. */
    ask: async (text: string, visit = visitOf(), more: Partial<Question> = {}) => {
      const { id, admission } = bench.send(text, visit, more);
      const result = await admission;
      if (result.status === "refused") throw result.refusal;
      if (result.status === "accepted") await result.done;
      return delivered.find((reply) => reply.id === id)!;
    },
    replyTo: (id: string, round = 0) =>
      eventually(() => {
        const reply = delivered.find((one) => one.id === id && one.round === round);
        if (!reply) throw new Error(`No reply to ${id} in round ${round}.`);
        return reply;
      }),
    /** Every stored record, as text. */
    dump: async () => {
      const records = [];
      for (const name of TABLES)
        records.push(await Array.fromAsync(store.table({ name, schema: z.unknown() }).entries()));
      return JSON.stringify(records);
    },
    /** Loses the store with no chance to save, as a killed process does. */
    crash: () => store.close(),
    close: async () => {
      await conversation.close(0);
      await store.close();
    },
  };
  onTestFinished(() => bench.close());
  await conversation.attach(surface);
  return bench;
}
