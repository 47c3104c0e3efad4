import { expect, test } from "vitest";
import { Guard } from "../../src/web/guard.ts";

test.each([
  ["127.0.0.1", "127.0.0.1:3000", true],
  ["127.0.0.1", "LOCALHOST:8080", true],
  ["127.0.0.1", "[::1]:3000", true],
  ["127.0.0.1", "192.0.2.1:3000", false],
  ["127.0.0.1", "localhost.example:3000", false],
  ["127.0.0.1", "127.0.0.1.example", false],
  ["127.0.0.1", undefined, false],
  ["0.0.0.0", "192.0.2.1:3000", true],
  ["::", "[2001:db8::1]:3000", true],
  ["0.0.0.0", "site.example:3000", false],
  ["bot.example", "bot.example:3000", true],
])("bound to %s, Host %s passes: %s", (bound, host, passes) => {
  expect(new Guard(bound).objection({ headers: { host } }) === undefined).toBe(passes);
});

test("the link names an address that a browser can open, and each start has its own token", () => {
  expect(new Guard("0.0.0.0").link(80)).toMatch(/^http:\/\/127\.0\.0\.1:80\/\?token=[\w-]{32}$/);
  expect(new Guard("::1").link(80)).toMatch(/^http:\/\/\[::1]:80\//);
  expect(new Guard("::1").link(80)).not.toBe(new Guard("::1").link(80));
});
