import { mkdtempSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { z } from "zod";
import { Agent } from "../../src/agent/agent.ts";
import { SILENT } from "../../src/agent/log.ts";
import { redactor } from "../../src/agent/secrets.ts";
import { tool } from "../../src/agent/tool.ts";
import { Conversation } from "../../src/conversation/conversation.ts";
import { conversationEnvSchema, policyOf, rulesSchema } from "../../src/conversation/options.ts";
import { createModels } from "../../src/model/index.ts";
import { openStore } from "../../src/store/index.ts";
import { createShortcuts } from "../../src/tools/shortcuts.ts";
import { createWeather } from "../../src/tools/weather/index.ts";
import { startWeb } from "../../src/web/index.ts";
import { STAND_IN_MODEL, startModel } from "../support/model.ts";
import { startOpenMeteo } from "../support/open-meteo.ts";

export const SECRET = "sk-a-secret-of-the-bot";

/** The web server on a real conversation and store, in this process. It is closed when the test ends. */
export async function startPlayground({ env = {}, ...webOptions } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "errand-web-"));
  const [model, meteo] = await Promise.all([startModel(), startOpenMeteo()]);
  const warnings = [];
  const booked = [];
  const log = { ...SILENT, warn: (_fields, message) => warnings.push(message) };
  const book = tool({
    name: "book",
    description: "Book a table.",
    parameters: z.object({ seats: z.number() }),
    needsApproval: true,
    execute: ({ seats }) => `Booking ${booked.push(seats)}`,
  });
  const echo = tool({ name: "echo", description: "Echo.", execute: () => "echoed" });
  const spanish = new Agent({ name: "spanish", instructions: "In Spanish." });
  const assistant = new Agent({ name: "assistant", tools: [book, echo], handoffs: [spanish] });
  const models = createModels({ baseUrl: model.url, model: STAND_IN_MODEL }, log);
  const shortcuts = Object.values(createShortcuts(createWeather({ openMeteoUrl: meteo.url, geocodingUrl: meteo.url })));

  let store;
  const playground = { model, warnings, booked, conversation: undefined, web: undefined, link: undefined };
  async function start() {
    store = await openStore({ url: `sqlite://${join(dir, "errand.sqlite")}` });
    const conversation = await Conversation.open({
      store,
      log,
      policy: policyOf(conversationEnvSchema.parse(env), rulesSchema.parse({})),
      identity: { name: "all", owns: () => true },
      agents: () => [assistant, spanish],
      model: (name) => models.get(name),
      redact: redactor([SECRET]),
    });
    const health = async () => ({ ok: true, checks: {} });
    const web = await startWeb({ port: 0, host: "127.0.0.1", conversation, shortcuts, health, ...webOptions });
    Object.assign(playground, { conversation, web, link: web && new URL(web.url) });
  }
  async function stop() {
    await playground.conversation.close(0);
    await playground.web?.close();
    await store.close();
  }
  await start();
  onTestFinished(async () => {
    await stop();
    await Promise.all([model.close(), meteo.close()]);
    rmSync(dir, { recursive: true });
  });

  /** With node:http, since fetch will not set Host. */
  function open(method, path, { body = "", token = playground.link.searchParams.get("token"), headers = {} } = {}) {
    const all = { ...(token && { authorization: `Bearer ${token}` }), ...headers };
    return new Promise((resolve, reject) =>
      request({ host: "127.0.0.1", port: playground.link.port, method, path, headers: all, agent: false }, resolve)
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body),
    );
  }

  async function send(method, path, options = {}) {
    const response = await open(method, path, options);
    const body = await text(response);
    const isJson = response.headers["content-type"]?.includes("json");
    return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(body) : body };
  }

  /** Follows the chat as a page does. */
  async function follow() {
    const known = new Map();
    const chat = {
      turns: undefined,
      updates: [],
      until: (found) => vi.waitUntil(() => chat.turns && found(chat.turns), { timeout: 20_000, interval: 10 }),
      /** The turn, once it has a reply of that kind. */
      replied: (id, kind = "answer") => chat.until((turns) => turns.find((t) => t.id === id && t.reply?.kind === kind)),
    };
    const lines = createInterface(await open("GET", "/api/chat")).on("error", () => {});
    lines.on("line", (line) => {
      if (!line.startsWith("data: ")) return;
      const update = JSON.parse(line.slice(6));
      for (const turn of update.changed) known.set(turn.id, turn);
      chat.updates.push(update);
      chat.turns = update.ids.map((id) => known.get(id));
    });
    await chat.until(() => true);
    return chat;
  }

  return Object.assign(playground, {
    send,
    follow,
    say: async (text, agent?: string) => (await send("POST", "/api/chat", { body: { text, agent } })).body.id,
    press: (id, action, round = 0) => send("POST", `/api/chat/${id}/${action}`, { body: { round } }),
    restart: () => stop().then(start),
  });
}
