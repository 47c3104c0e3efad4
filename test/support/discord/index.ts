/**
 * A strict stand-in for Discord on loopback: REST, gateway and attachment links. It follows Discord's documentation
 * and has not been compared with the live service.
 *
 *     const discord = await startDiscord({ messageContent: true }); // see `Settings`
 *     const { bot, server, channel, owner, moderator, member } = discord;
 *     spawn(..., { env: discord.env }); // DISCORD_TOKEN and DISCORD_API_URL
 *     await discord.ready(); // and `await discord.registered()` before the first slash command
 *
 * Members act. Users, roles and channels print as mentions.
 *
 *     const question = member.say(channel, `${bot} hello`, { replyTo, ping, forward, files, embeds, at });
 *     question.edit("..."); question.delete(); member.say(member.dm, "hi");
 *     const ask = member.command(channel, "ask", { prompt: "hi", file: { name: "a.txt", data: "..." } });
 *     member.click(message, "Stop"); // also autocomplete, menu, select, submit, post, installApp
 *
 * Tests look and wait. A timeout lists the latest requests and refusals.
 *
 *     const reply = await discord.replyTo(question, { where: /sunny/ }); // `where` skips a progress message
 *     const answer = await ask.answer(); // also acknowledged(), choices(), modal(), messages, expire()
 *     reply.content, .text, .files, .embeds, .buttons, .pinged, .visibleTo, .earlier; question.replies
 *     channel.messages, .botMessages, .seenBy(member), .typing
 *     await discord.until(() => channel.botMessages.length === 2);
 *     expect(discord.refused).toEqual([]); // also discord.requests, discord.gateway.identifies
 *
 * The world grows and changes, with the events that Discord would send.
 *
 *     discord.addServer({ owner: discord.addUser("Stranger") }); discord.addUser("Feed", { webhook: true });
 *     server.addMember("Member B", { roles: [server.addRole("Helpers", ["ManageMessages"])] });
 *     server.addChannel("forum", { type: "forum" }); channel.overwrite(bot, { deny: ["AttachFiles"] });
 *     const thread = channel.addThread("Plans", { from: question }); thread.update({ archived: true });
 *     thread.delete(); server.removeBot(); server.startOutage(); discord.cdn.expireLinks();
 *
 * Things go wrong.
 *
 *     discord.fail("POST /channels/:channel/messages", { kind: "lost-reply" }); // see `Fault`
 *     discord.failWhen((request) => random() < 0.1 && { kind: "error", after: true });
 *     discord.onRequest(async (request, phase) => { if (phase === "after") await killBot(); });
 *     discord.gateway.drop(); discord.gateway.close(4004); question.deliverAgain(); discord.endNonceWindow();
 *
 * As on Discord, `@everyone` pings only with Mention Everyone. The owner and the moderator have it; to prove that the
 * bot holds back by itself, grant it: `channel.overwrite(bot, { allow: ["MentionEveryone"] })`.
 */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { Api, type Fault, type FaultRule, type Hook, ROUTE_NAMES } from "./rest/api.ts";
import type { Truthy, WaitOptions } from "./waiting.ts";
import { type AnswerOptions, findAnswer } from "./world/interaction.ts";
import type { Message } from "./world/message.ts";
import { Server, type ServerOptions } from "./world/server.ts";
import { User } from "./world/user.ts";
import { type RecordedRequest, type Settings, World } from "./world/world.ts";

export type { Channel } from "./world/channel.ts";
export type { Interaction } from "./world/interaction.ts";
export type { Discord, Fault, Message, RecordedRequest, Server, Settings, User };

export async function startDiscord(settings: Partial<Settings> = {}): Promise<Discord> {
  const discord = new Discord(settings);
  await discord.listen();
  return discord;
}

class Discord extends World {
  readonly server = new Server(this);
  readonly channel = this.server.channel;
  readonly member = this.server.addMember("Member A");
  /** Can manage messages, threads and the server, but is no administrator. */
  readonly moderator = this.server.addMember("Moderator", {
    roles: [this.server.addRole("Moderators", ["ManageMessages", "ManageThreads", "ManageGuild", "MentionEveryone"])],
  });

  readonly #api = new Api(this);
  readonly #http = createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
    // A fault in the stand-in or in a test's hook must fail the run, so it is left unhandled.
    void this.#api.serve(incoming, outgoing);
  });

  get apiUrl(): string {
    return `${this.origin}/api`;
  }

  get env(): { DISCORD_TOKEN: string; DISCORD_API_URL: string } {
    return { DISCORD_TOKEN: this.token, DISCORD_API_URL: this.apiUrl };
  }

  addServer(options?: ServerOptions): Server {
    return new Server(this, options);
  }

  /** Someone who is in no server yet. A webhook needs no membership to speak. */
  addUser(name: string, kind?: { bot?: boolean; webhook?: boolean }): User {
    return new User(this, name, kind);
  }

  /** Waits until a live client is connected for every shard, or for those listed. */
  ready(options?: WaitOptions & { shards?: number[] }): Promise<void> {
    return this.gateway.ready(options);
  }

  /** Waits until the bot has registered slash commands. */
  async registered(options?: WaitOptions): Promise<void> {
    const exist = () => [...this.commands, ...this.server.commands].some(({ type }) => type === 1);
    await this.waiting.until("commands to be registered", exist, options);
  }

  /** The bot's first message that replies to this one, or is in a thread that the bot opened on it. */
  replyTo(message: Message, options: AnswerOptions = {}): Promise<Message> {
    const what = `a reply to ${JSON.stringify(message.content.slice(0, 80))}`;
    return this.waiting.until(what, () => findAnswer(message.replies, options), { ...options, subject: message });
  }

  /** Resolves with the predicate's first truthy value. */
  until<T>(predicate: () => T, options?: WaitOptions): Promise<Truthy<T>> {
    return this.waiting.until(String(predicate), predicate, options);
  }

  /** Calls back as any message is created, edited or deleted. Like the next three, it returns its own undo. */
  onMessage(listener: (message: Message, change: "create" | "edit" | "delete") => void): () => void {
    return subscribe(this.messageListeners, listener);
  }

  onRequest(hook: Hook): () => void {
    return subscribe(this.#api.hooks, hook);
  }

  failWhen(rule: FaultRule): () => void {
    return subscribe(this.#api.faultRules, rule);
  }

  /** Fails the next requests to a route, given by its name or by a pattern for `METHOD /actual/path`. */
  fail(route: string | RegExp, fault: Fault, times = 1): () => void {
    if (typeof route === "string" && !ROUTE_NAMES.includes(route)) {
      throw new Error(`No route is named "${route}". There are:\n${ROUTE_NAMES.join("\n")}`);
    }
    const matches = (request: RecordedRequest) =>
      typeof route === "string" ? request.route === route : `${request.method} ${request.path}`.search(route) >= 0;
    return this.failWhen((request) => matches(request) && times-- > 0 && fault);
  }

  /** Forgets every nonce so far, as Discord does after a few minutes. */
  endNonceWindow(): void {
    this.nonces.clear();
  }

  /** Gives the application an Activity's entry point, which a bulk update must carry over. */
  addEntryPointCommand(): void {
    const { id } = this.bot;
    this.commands.push({
      id,
      application_id: id,
      version: id,
      type: 4,
      name: "launch",
      description: "Launch an activity",
      handler: 2,
      default_member_permissions: null,
      contexts: [0, 1, 2],
      integration_types: [0, 1],
      dm_permission: true,
      nsfw: false,
    });
  }

  async listen(): Promise<void> {
    new WebSocketServer({ server: this.#http }).on("connection", (socket, { url }) => {
      this.gateway.accept(socket, new URL(url!, this.origin));
    });
    await once(this.#http.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
    this.origin = `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#http.close(resolve));
    this.gateway.drop({ resumable: false });
    this.#http.closeAllConnections();
    await closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function subscribe<T>(listeners: Set<T>, listener: T): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
