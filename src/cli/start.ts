import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { Log } from "../agent/log.ts";
import { ModelError } from "../agent/model.ts";
import { messageOf } from "../agent/text.ts";
import { type DiscordSettings, discordSettings, identityOf } from "../discord/settings.ts";
import { SettingsError } from "../env.ts";
import { claimShards } from "../store/index.ts";
import { documentKind, readDocument } from "../tools/documents/index.ts";
import { createShortcuts } from "../tools/shortcuts.ts";
import { startWeb } from "../web/index.ts";
import { type Core, openCore } from "./core.ts";
import { createLog } from "./log.ts";
import { readSettings, type Settings } from "./settings.ts";

interface Check {
  ok: boolean;
  problem?: string;
}

interface Bot {
  health(): Check;
  close(): Promise<void>;
}

/** Supervisors commonly kill ten seconds after SIGTERM. */
const SHUTDOWN_MS = 9500;
const MODEL_CHECK_MS = 3000;

export async function main(args: string[]): Promise<number> {
  parseArgs({ args });
  const settings = await readSettings();
  const log = await createLog(settings.env.LOG_LEVEL ?? "info", settings.redact, process.stdout);
  // Node's own report would print the error whole and unredacted.
  process.on("unhandledRejection", (err) => log.error({ err }, "A promise was rejected, and nothing handled it."));
  process.on("uncaughtException", (err) => {
    log.error({ err }, "Errand crashed.");
    process.exit(1);
  });
  try {
    await serve(settings, log);
    return 0;
  } catch (error) {
    throw new Error(settings.redact(messageOf(error)));
  }
}

/** Resolves after an orderly stop, and rejects with the cause of any other end. */
async function serve(settings: Settings, log: Log): Promise<void> {
  const { env } = settings;
  const discord = discordSettings(env);
  if (!discord && env.WEB_PORT === "off")
    throw new SettingsError(
      "There is nothing to start. Set DISCORD_TOKEN, or give WEB_PORT a port for the playground.",
    );

  const ending = new AbortController();
  const ended = new Promise((resolve) => ending.signal.addEventListener("abort", resolve));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => ending.abort(signal));

  const release = await claimShards(env.STORE_URL, discord?.shardIds ?? "all", discord?.shardCount);
  const core = await openCore(settings, discord ? identityOf(discord) : { name: "playground", owns: () => false }, log);
  let bot: Bot | undefined;
  let web: Awaited<ReturnType<typeof startWeb>>;
  try {
    await checkModel(core, discord !== undefined, log);
    if (env.WEB_PORT !== "off")
      web = await startWeb({
        port: env.WEB_PORT,
        host: env.WEB_HOST,
        conversation: core.conversation,
        ready: core.mcp.ready(),
        shortcuts: Object.values(createShortcuts(core.weather)),
        health: () => health(core, discord && (bot?.health() ?? { ok: false, problem: "Not connected yet." })),
      });
    if (web) log.info({ url: web.url }, `Playground: ${web.url}`);

    if (discord) bot = await startBot(discord, core, ending);
    else if (web)
      log.info({}, "DISCORD_TOKEN is not set, so only the playground runs. `errand setup` connects Discord.");
    else
      throw new SettingsError("The playground cannot listen, and DISCORD_TOKEN is not set. Choose another WEB_PORT.");
    await core.models.preload();
    (await import("./engine.ts")).tuneEngine();
    log.info({}, "Errand is ready.");
    await ended;
  } catch (error) {
    ending.abort(error);
  }

  const stop = async (): Promise<void> => {
    await Promise.all([core.schedules.close(), core.conversation.close()]);
    await Promise.allSettled([bot?.close(), web?.close()]);
    await core.close();
  };
  await Promise.race([stop(), sleep(SHUTDOWN_MS)]);
  release();
  if (typeof ending.signal.reason !== "string") throw ending.signal.reason;
  log.info({}, "Errand has stopped.");
}

async function startBot(settings: DiscordSettings, core: Core, ending: AbortController): Promise<Bot> {
  const [{ startDiscord }, { commands }] = await Promise.all([
    import("../discord/index.ts"),
    import("../../commands/index.ts"),
  ]);
  const { conversation, schedules, weather, models, mcp } = core;
  return startDiscord({
    settings,
    conversation,
    schedules,
    commands,
    kit: {
      weather,
      schedules,
      shortcuts: createShortcuts(weather),
      modelHealth: () => models.health(),
      mcpStatus: () => mcp.status(),
    },
    documents: { read: readDocument, kind: documentKind },
    ready: mcp.ready(),
    signal: ending.signal,
    onFatal: (error) => ending.abort(error),
  });
}

/** A wrong setting stops the bot. A server that is merely down or slow does not, since it may be starting too. */
async function checkModel({ models }: Core, isNeeded: boolean, log: Log): Promise<void> {
  const check = models.defaultName().then(
    (model) => log.info({ model }, `Model: ${model}`),
    (error: unknown) => {
      if (isNeeded && !(error instanceof ModelError)) throw error;
      log.warn({ detail: error instanceof ModelError ? error.detail : undefined }, messageOf(error));
    },
  );
  await Promise.race([check, sleep(MODEL_CHECK_MS, undefined, { ref: false })]);
}

/** The model is reported and does not count: restarting the bot would not mend it. */
async function health(
  { store, models }: Core,
  discord: Check | undefined,
): Promise<Check & { checks: Record<string, Check> }> {
  const stored = await store.check().then(
    (): Check => ({ ok: true }),
    (error: unknown): Check => ({ ok: false, problem: messageOf(error) }),
  );
  return {
    ok: stored.ok && discord?.ok !== false,
    checks: { ...(discord && { discord }), store: stored, model: models.health() },
  };
}
