import { once } from "node:events";
import { Client, type ClientOptions, Partials } from "discord.js";
import type { Discord } from "./index.ts";

/** Logs a bare discord.js client in, for the stand-in's own tests. */
export async function connect(discord: Discord, options: Partial<ClientOptions> = {}): Promise<Client<true>> {
  const client = new Client({
    intents: ["Guilds", "GuildMessages", "DirectMessages"],
    partials: [Partials.Channel, Partials.Message],
    ...options,
    rest: { api: discord.apiUrl, globalRequestsPerSecond: 10_000, ...options.rest },
  });
  await Promise.all([once(client, "clientReady"), client.login(discord.token)]);
  return client as Client<true>;
}
