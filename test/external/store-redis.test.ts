import { afterAll, expect, test } from "vitest";
import { openStore } from "../../src/store/index.ts";
import { storeSuite } from "../store/suite.ts";
import { startRedis } from "./support/redis.ts";

const redis = await startRedis();
afterAll(() => redis.stop());

const TEXTS = `
  local keys = redis.call('KEYS', ARGV[1])
  table.sort(keys)
  return #keys > 0 and cjson.encode(redis.call('MGET', unpack(keys))) or '[]'`;

storeSuite({
  freshUrl: redis.freshUrl,
  texts: async (url, table) => JSON.parse(await redis.command(url, "EVAL", TEXTS, "0", `errand:${table}::*`)),
  plant: (url, table, key, text) => redis.command(url, "SET", `errand:${table}::${key}`, text),
  expiry: async (url, table, key) => Number(await redis.command(url, "PEXPIRETIME", `errand:${table}::${key}`)),
  faults: {
    async down() {
      await redis.halt();
      return { mend: redis.restart, message: /Redis at 127\.0\.0\.1.*(ECONNRE|EPIPE|closed)/, reads: "fail" };
    },
    async hung() {
      await redis.pause();
      return { mend: redis.resume, message: /no answer within 5 seconds/, reads: "fail", mayLand: true };
    },
    async full(url) {
      const limit = (bytes) => redis.command(url, "CONFIG", "SET", "maxmemory", bytes);
      await limit("1");
      return { mend: () => limit("0"), message: /maxmemory/ };
    },
  },
});

test("a wrong password is named, and not shown", async () => {
  const { message } = await openStore({ url: redis.url.replace(redis.password, "hunter2") }).catch((error) => error);
  expect(message).toMatch(/Could not open the store .*WRONGPASS/);
  expect(message).not.toContain("hunter2");
});
