import { expect, test } from "vitest";
import { discordEnvSchema, discordSettings, identityOf } from "../../src/discord/settings.ts";

const read = (env) => discordSettings(discordEnvSchema.parse({ DISCORD_TOKEN: "a.b.c", ...env }))!;

test("there are no settings without a token", () => {
  expect(read({ DISCORD_TOKEN: undefined })).toBeUndefined();
});

test.each(["", "/", "/v10", "/v10/"])("the API's address may end in %j", (ending) => {
  expect(read({ DISCORD_API_URL: `http://127.0.0.1:1/api${ending}` }).apiUrl).toBe("http://127.0.0.1:1/api");
});

test("shards are a list with ranges, and name the process", () => {
  const identity = identityOf(read({ SHARD_IDS: "3, 0-1,1", SHARD_COUNT: "4" }));
  const servers = [4n, 5n, 6n, 7n].map((number) => String(number << 22n));
  expect(identity.name).toBe("0,1,3/4");
  expect([...servers, undefined].map((server) => identity.owns(server))).toEqual([true, true, false, true, true]);
});

test.each([
  [{ SHARD_IDS: "0" }, /needs SHARD_COUNT/],
  [{ SHARD_IDS: "2", SHARD_COUNT: "2" }, /below SHARD_COUNT/],
  [{ SHARD_IDS: "first", SHARD_COUNT: "2" }, /such as 0,1/],
  [{ SHARD_COUNT: "0" }, /from 1/],
  [{ DISCORD_TOKEN: "my token" }, /the token alone/],
  [{ DISCORD_API_URL: "discord.com" }, /http or https/],
])("%j is refused", (env, message) => {
  expect(() => read(env)).toThrow(message);
});
