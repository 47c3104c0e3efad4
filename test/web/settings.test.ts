import { expect, test } from "vitest";
import { webEnvSchema } from "../../src/web/settings.ts";

test("listens on loopback, port 3000, by default", () => {
  expect(webEnvSchema.parse({})).toEqual({ WEB_PORT: 3000, WEB_HOST: "127.0.0.1" });
});

test.each([
  ["0", 0],
  [" 8080 ", 8080],
  ["OFF", "off"],
])("takes WEB_PORT=%j", (WEB_PORT, port) => {
  expect(webEnvSchema.parse({ WEB_PORT }).WEB_PORT).toBe(port);
});

test.each(["-1", "65536", "3000.5", "0x50", "false", ":3000"])("refuses WEB_PORT=%j", (WEB_PORT) => {
  expect(webEnvSchema.safeParse({ WEB_PORT }).error?.message).toContain("a port from 0 to 65535");
});

test.each([
  ["0.0.0.0", "0.0.0.0"],
  ["[::1]", "::1"],
  ["LocalHost", "localhost"],
])("takes WEB_HOST=%j", (WEB_HOST, host) => {
  expect(webEnvSchema.parse({ WEB_HOST }).WEB_HOST).toBe(host);
});

test.each(["http://localhost", "localhost:3000"])("refuses WEB_HOST=%j", (WEB_HOST) => {
  expect(webEnvSchema.safeParse({ WEB_HOST }).error?.message).toContain("no http:// and no port");
});
