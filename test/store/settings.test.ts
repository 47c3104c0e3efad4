import { resolve } from "node:path";
import { expect, test } from "vitest";
import { openStore, storeEnvSchema, storeSettings } from "../../src/store/index.ts";
import { parseLocation } from "../../src/store/location.ts";
import { KEY } from "./helpers.ts";

test("the default is SQLite in ./data, without a key", () => {
  expect(storeSettings(storeEnvSchema.parse({}))).toEqual({ url: "sqlite://./data/errand.sqlite" });
  expect(storeSettings(storeEnvSchema.parse({ STORE_ENCRYPTION_KEY: ` ${KEY} ` })).encryptionKey).toBe(KEY);
});

test.each([
  ["sqlite://./data/errand.sqlite", `SQLite at ${resolve("data/errand.sqlite")}`],
  ["sqlite:errand.db", `SQLite at ${resolve("errand.db")}`],
  ["sqlite:/srv/errand.db", "SQLite at /srv/errand.db"],
  ["sqlite:///srv/errand.db", "SQLite at /srv/errand.db"],
  ["sqlite::memory:", "SQLite at :memory:"],
  ["rediss://user:hunter2@cache.example:6380/1", "Redis at cache.example:6380/1"],
  ["postgresql://user:hunter2@db.example/errand?password=hunter2", "PostgreSQL at db.example/errand"],
])("%s is %s", (url, label) => {
  expect(parseLocation(url).label).toBe(label);
});

test.each([
  "sqlite:",
  "./data/errand.sqlite",
  "localhost:6379",
  "redis://",
  "mysql://user:hunter2@db.example/errand",
  "postgres://user:12/hunter2@db.example/errand",
  "redis://user:12#hunter2@cache.example",
  "redis://user:12?hunter2@cache.example",
])("%s is refused with the mend, and not repeated", async (url) => {
  const messages = [
    storeEnvSchema.safeParse({ STORE_URL: url }).error,
    await openStore({ url }).catch((error) => error),
  ];
  for (const { message } of messages) {
    expect(message).toContain("redis://host:6379");
    expect(message).not.toContain("hunter2");
  }
});

test("a malformed key is refused with the mend", async () => {
  expect(storeEnvSchema.safeParse({ STORE_ENCRYPTION_KEY: "abc" }).error.message).toContain("openssl rand -hex 32");
  await expect(openStore({ url: "sqlite::memory:", encryptionKey: "" })).rejects.toThrow(/64 hex digits/);
});
