import { once } from "node:events";
import { createServer } from "node:http";
import { REST, Routes } from "discord.js";
import { expect, onTestFinished, test } from "vitest";
import { Api, restOptions } from "../../src/discord/api.ts";
import { startDiscord } from "../support/discord/index.ts";

const apiAt = (apiUrl: string, token: string) => new Api(new REST(restOptions({ apiUrl })).setToken(token));

async function setUp() {
  const discord = await startDiscord();
  onTestFinished(() => discord.close());
  return { discord, api: apiAt(discord.apiUrl, discord.token) };
}

test.each([false, true])("one call waits out a 429, global: %s", async (global) => {
  const { discord, api } = await setUp();
  discord.failWhen(() => discord.requests.length === 1 && { kind: "rate-limit", seconds: 0.3, global });
  await api.call("POST", Routes.channelMessages(discord.channel.id), { body: { content: "Hi" } });
  const [limited, taken] = discord.requests;
  expect(discord.requests.map(({ status }) => status)).toEqual([429, 200]);
  expect(taken!.at - limited!.at).toBeGreaterThan(290);
});

test("so does a call with an interaction's token", async () => {
  const { discord, api } = await setUp();
  discord.failWhen(() =>
    discord.requests.length === 1 ? { kind: "rate-limit" } : { kind: "error", status: 404, code: 10_015 },
  );
  await expect(api.hook("PATCH", Routes.webhookMessage("1", "token"), { body: {} })).rejects.toMatchObject({
    code: 10_015,
  });
  expect(discord.requests.map(({ status }) => status)).toEqual([429, 404]);
});

test("an empty reply, a refusal and a failure each come through as such", async () => {
  const { discord, api } = await setUp();
  await api.call("POST", Routes.channelTyping(discord.channel.id));
  await expect(api.get(Routes.channel("1"))).rejects.toMatchObject({ status: 404, code: 10_003 });
  discord.failWhen(() => ({ kind: "error" }));
  await expect(api.get(Routes.channel("1"))).rejects.toThrow("Discord answered 502: Bad Gateway");
});

test("a connection that the server has closed costs a read nothing, and a send is not repeated blindly", async () => {
  const used = new WeakSet();
  const methods = [];
  const server = createServer(({ socket, method }, response) => {
    methods.push(method);
    if (used.has(socket)) return void socket.end();
    used.add(socket);
    response.writeHead(200, { "content-type": "application/json" }).end("[]");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const api = apiAt(`http://127.0.0.1:${server.address().port}`, "token");
  for (let reads = 0; reads < 2; reads++) expect(await api.get(Routes.userGuilds())).toEqual([]);
  await expect(api.call("POST", Routes.userChannels(), { body: {} })).rejects.toThrow("could not be reached");
  expect(methods).toEqual(["GET", "GET", "GET", "POST"]);
});
