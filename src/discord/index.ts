import { type Client, GatewayDispatchEvents as Event, Events, type Guild } from "discord.js";
import { unlessAborted } from "../agent/abort.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Courier } from "../conversation/schedules/courier.ts";
import type { Surface } from "../conversation/surface.ts";
import { Api, persist } from "./api.ts";
import { inviteLink, lookUpApplication } from "./application.ts";
import { type Bot, logFailure, throughOutage } from "./bot.ts";
import type { AnyCommand } from "./command.ts";
import { Gateway, type Listener } from "./gateway.ts";
import { CatchUp } from "./incoming/catch-up.ts";
import type { Documents } from "./incoming/files.ts";
import { Gathering } from "./incoming/gather.ts";
import { Inbox } from "./incoming/inbox.ts";
import { Dispatcher } from "./interactions/dispatch.ts";
import { createCourier, tellOwner } from "./outgoing/courier.ts";
import { Delivery, retract } from "./outgoing/delivery.ts";
import { Progress } from "./outgoing/progress.ts";
import { registerCommands } from "./registration.ts";
import { SURFACE } from "./route.ts";
import { Atlas } from "./servers/atlas.ts";
import { Membership } from "./servers/membership.ts";
import { Registry } from "./servers/registry.ts";
import { eraseRemoved } from "./servers/removals.ts";
import { type DiscordSettings, identityOf } from "./settings.ts";

/** Up to this many servers are checked for an owner as they arrive. The rest are at their first question. */
const CHECKED_AHEAD = 25;

export interface DiscordOptions<Kit> {
  settings: DiscordSettings;
  conversation: Conversation;
  schedules: { start(conversation: Conversation, courier: Courier): Promise<void> };
  commands: readonly AnyCommand<Kit>[];
  kit: Kit;
  documents: Documents;
  /** No question is taken up before it resolves. */
  ready: Promise<void>;
  /** Aborts a start that is waiting. */
  signal: AbortSignal;
  /** The bot cannot go on. The error names the cause and its mend. */
  onFatal: (error: Error) => void;
}

export interface DiscordBot {
  health(): { ok: boolean; problem?: string };
  /** Stops listening. Close the conversation first, so that what is asked meanwhile is still saved. */
  close(): Promise<void>;
}

/** Resolves once the bot is connected and takes questions. It waits out an outage, and throws what waiting cannot mend. */
export async function startDiscord<Kit>(options: DiscordOptions<Kit>): Promise<DiscordBot> {
  const { settings, conversation } = options;
  const { log } = conversation.services;
  const stopping = new AbortController();
  const { signal } = stopping;
  const abortStart = (): void => stopping.abort(options.signal.reason);
  let onFatal = (error: Error): void => stopping.abort(error);
  const fail = (error: Error): void => onFatal(error);
  let gateway: Gateway | undefined;

  options.signal.throwIfAborted();
  options.signal.addEventListener("abort", abortStart);
  try {
    const application = await persist(() => lookUpApplication(settings), {
      patienceMs: Infinity,
      signal,
      onFailure: (err) => log.warn({ err }, "Discord is not answering. Trying again."),
    });
    const attached = Promise.withResolvers<void>();
    const opened: Gateway = (gateway = new Gateway({
      settings,
      application,
      keepsMember: (server, user) => atlas.keeps(server, user),
      bringsMember: (message) => atlas.isNews(message),
      log,
      signal,
      onFatal: fail,
    }));
    const api = new Api(opened.client.rest, fail);
    const atlas: Atlas = new Atlas(opened.client, api, application.botId);
    const bot = createBot(conversation, { api, atlas, application, signal, attached: attached.promise });
    checkAhead(bot, opened.client);
    const inbox = new Inbox(bot);
    const catchUp = new CatchUp(bot, inbox);
    const connecting = opened.connect(listen(bot, inbox, catchUp, options));
    const isFirst = identityOf(settings).owns(undefined);
    if (isFirst) introduce(bot, options.commands, connecting);

    const attach = async (): Promise<void> => {
      await Promise.all([options.ready, bot.registry.load()]);
      signal.throwIfAborted();
      await conversation.attach(surfaceOf(bot, inbox, options));
      attached.resolve();
      await options.schedules.start(conversation, createCourier(bot));
      if (isFirst) conversation.services.alerts.tellOwner = (text) => tellOwner(bot, text);
    };
    await unlessAborted(Promise.all([connecting, attach()]), signal);
    log.info({ readsContent: application.readsContent }, `Connected to Discord as ${application.name}.`);

    onFatal = options.onFatal;
    return {
      health: () => opened.health(),
      async close() {
        const saved = catchUp.close();
        stopping.abort();
        await Promise.all([saved, opened.close()]);
      },
    };
  } catch (error) {
    stopping.abort(error);
    await gateway?.close();
    throw signal.reason;
  } finally {
    options.signal.removeEventListener("abort", abortStart);
  }
}

function createBot(
  conversation: Conversation,
  parts: Pick<Bot, "api" | "atlas" | "application" | "signal" | "attached">,
): Bot {
  const { api, atlas, application } = parts;
  const { services } = conversation;
  const registry = new Registry(services, application.id);
  const membership = new Membership({ api, atlas, registry }, services.policy, application.owners);
  services.privacy.include(registry);
  return { ...parts, registry, membership, conversation, log: services.log, deferrals: new Map() };
}

function checkAhead({ membership }: Bot, client: Client): void {
  let arrivals = 0;
  const check = ({ id }: Guild): void => {
    if (++arrivals <= CHECKED_AHEAD) membership.isHosted(id).catch(() => {});
  };
  client.on(Events.GuildCreate, check).on(Events.GuildAvailable, check);
}

function listen<Kit>(bot: Bot, inbox: Inbox, catchUp: CatchUp, options: DiscordOptions<Kit>): Listener {
  const dispatcher = new Dispatcher(bot, inbox.lanes, options);
  return {
    heard: (shard, at) => catchUp.heard(shard, at),
    interaction: (interaction, data) => dispatcher.dispatch(interaction, data),
    event(payload, shard, shardCount) {
      try {
        if (payload.t === Event.InteractionCreate && payload.d.member)
          bot.atlas.keep(payload.d.guild_id!, payload.d.member.user.id);
        inbox.event(payload);
        catchUp.event(payload, shard, shardCount);
        eraseRemoved(bot, payload, shard, shardCount);
      } catch (error) {
        logFailure(bot, `Handling ${payload.t}`)(error);
      }
    },
  };
}

function surfaceOf<Kit>(bot: Bot, inbox: Inbox, { settings, documents }: DiscordOptions<Kit>): Surface {
  const identity = identityOf(settings);
  const sources = { documents, wasDeleted: (id: string) => inbox.wasDeleted(id) };
  return {
    name: SURFACE,
    owns: ({ server }) => identity.owns(server),
    gather: (question, options) => new Gathering(bot, sources, question, options).run(),
    watch(ticket) {
      if (ticket.maybeSent) inbox.recheck(ticket.question);
      return new Progress(bot, ticket);
    },
    deliver: (ticket, reply) => new Delivery(bot, ticket, reply).run(),
    retract: (ticket) => retract(bot, ticket),
  };
}

/** What one process does for all: the commands, and the link that adds the bot to a server. */
function introduce<Kit>(bot: Bot, commands: readonly AnyCommand<Kit>[], connecting: Promise<void>): void {
  const { api, application, log } = bot;
  const url = inviteLink(application.id);
  log.info({ url }, `Invite: ${url}`);
  if (application.divertsInteractions)
    log.warn({}, "No command or button will work until the Interactions Endpoint URL is cleared in the portal.");
  const definitions = commands.map(({ data }) => data);
  const register = (): Promise<boolean> =>
    throughOutage(bot, "Registering the commands", () => registerCommands(api, application, definitions));
  connecting
    .then(register)
    .then(
      (hasChanged) => hasChanged && log.info({ commands: commands.length }, "Registered the commands."),
      logFailure(bot, "Registering the commands"),
    );
}
