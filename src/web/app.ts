import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Shortcut } from "../agent/shortcut.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { Refusal } from "../conversation/gate.ts";
import { StoreError } from "../store/table.ts";
import { asset } from "./assets.ts";
import type { Chat } from "./chat/chat.ts";
import { Commands } from "./chat/commands.ts";
import type { Transcript } from "./chat/transcript.ts";
import type { Guard } from "./guard.ts";
import type { ChatUpdate, Setup, Turn } from "./protocol.ts";
import { listRuns } from "./runs.ts";

const MAX_BODY_BYTES = 128 * 1024;
/** Changes within this time go out as one update. */
const FRAME_MS = 16;
/** The store takes any other key for a fault. */
const RUN_ID = /^\P{C}{1,256}$/u;
const STATUS_OF = { invalid: 400, access: 403, budget: 429, busy: 429, store: 503 } as const;

const SELF = ["'self'"];
const NONE = ["'none'"];
const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    connectSrc: SELF,
    imgSrc: [...SELF, "data:"],
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
  referrerPolicy: "no-referrer",
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

const messageSchema = z.object({
  text: z.string().trim().min(1, "Type something first."),
  agent: z.string().optional(),
});
const pressSchema = z.object({ round: z.int() });
const runsSchema = z.object({ before: z.coerce.number().optional(), workflow: z.string().optional() });

interface Parts {
  conversation: Conversation;
  chat: Chat;
  shortcuts: readonly Shortcut[];
  guard: Guard;
}

/** The page and its API. Host and Origin have been checked. */
export function createApp({ conversation, chat, shortcuts, guard }: Parts): ReturnType<typeof getRequestListener> {
  const { agents, traces, log, redact } = conversation.services;
  const commands = new Commands(conversation, chat, shortcuts);
  const app = new Hono<{ Bindings: HttpBindings }>();

  app.use(HEADERS, async (c, next) => {
    c.header("Cache-Control", "no-store");
    await next();
  });
  app.get("/", (c) => (guard.hasToken(c.env.incoming) ? serve(c, "index.html") : serve(c, "locked.html", 401)));
  // Scripts and styles are the same in every copy of Errand, so they need no token.
  app.get("/page/:name", (c) => serve(c, c.req.param("name")));

  app.use(async (c, next) =>
    guard.hasToken(c.env.incoming)
      ? next()
      : c.json({ error: "This needs the token of the newest link in the bot's log." }, 401),
  );
  // Node holds a body to its stated length. Hono's own `bodyLimit` works only with the global Request replaced.
  app.use(async (c, next) => {
    if (c.req.header("Transfer-Encoding")) return c.json({ error: "A body needs a Content-Length." }, 411);
    if (Number(c.req.header("Content-Length")) > MAX_BODY_BYTES)
      return c.json({ error: "That is too long to send." }, 413);
    return next();
  });

  app.get("/api/setup", (c) => {
    const listed = agents.map(({ name, description }) => ({ name, description }));
    return c.json({ agents: listed, commands: commands.list } satisfies Setup);
  });
  app.get("/api/traces", async (c) => c.json(await listRuns(traces, runsSchema.parse(c.req.query()))));
  app.get("/api/traces/:id", async (c) => {
    const id = c.req.param("id");
    const trace = RUN_ID.test(id) ? await traces.get(id) : undefined;
    return trace ? c.json(trace) : c.json({ error: "This run has no trace: it never began, or has expired." }, 404);
  });

  app.use("/api/chat/*", async (_c, next) => {
    await chat.open();
    await next();
  });
  app.get("/api/chat", (c) => streamSSE(c, (stream) => follow(chat.transcript, stream)));
  app.post("/api/chat", async (c) => {
    const { text, agent } = await bodyOf(c, messageSchema);
    return c.json({ id: (await commands.run(text)) ?? (await chat.ask(text, agent)) });
  });
  app.delete("/api/chat", async (c) => {
    await chat.startOver();
    return c.json({});
  });
  app.post("/api/chat/:id/:action{(?:stop|retry|approve|deny)}", async (c) => {
    const { id, action } = c.req.param();
    if (action === "stop") chat.stop(id);
    else {
      const { round } = await bodyOf(c, pressSchema);
      await (action === "retry" ? chat.retry(id, round) : chat.decide(id, round, action === "approve"));
    }
    return c.json({});
  });

  app.notFound((c) => c.json({ error: "There is no such page." }, 404));
  app.onError((err, c) => {
    if (err instanceof Refusal)
      return c.json({ error: redact(err.message), liftsAt: err.liftsAt }, STATUS_OF[err.reason]);
    if (err instanceof z.ZodError) return c.json({ error: z.prettifyError(err) }, 400);
    log.error({ err }, "A playground request failed.");
    if (err instanceof StoreError) return c.json({ error: err.message }, 503);
    return c.json({ error: "Something went wrong. The bot's log says what." }, 500);
  });
  // The rest of the bot keeps Node's own Request and Response.
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}

async function serve(c: Context, name: string, status: 200 | 401 = 200): Promise<Response> {
  const file = await asset(name);
  return file ? c.body(file.text, status, { "Content-Type": file.type }) : c.notFound();
}

async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const json: unknown = await c.req.json().catch(() => {
    throw new Refusal("invalid", "The request's body is not JSON.");
  });
  return schema.parse(json);
}

/** Sends the whole chat, then what changes. A slow reader gets fewer updates, so nothing piles up for it. */
async function follow(transcript: Transcript, stream: SSEStreamingApi): Promise<void> {
  const sent = new WeakSet<Turn>();
  let change = Promise.withResolvers<void>();
  const unsubscribe = transcript.onChange(() => change.resolve());
  stream.onAbort(() => change.resolve());
  while (!stream.aborted) {
    change = Promise.withResolvers();
    const turns = transcript.turns();
    const update: ChatUpdate = { ids: turns.map(({ id }) => id), changed: turns.filter((turn) => !sent.has(turn)) };
    for (const turn of update.changed) sent.add(turn);
    await stream.writeSSE({ data: JSON.stringify(update), retry: 1000 });
    await Promise.all([change.promise, stream.sleep(FRAME_MS)]);
  }
  unsubscribe();
}
