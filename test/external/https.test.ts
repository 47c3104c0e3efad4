import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server } from "node:https";
import { type AddressInfo, connect } from "node:net";
import tls from "node:tls";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { SILENT } from "../../src/agent/log.ts";
import { modelFailure } from "../../src/cli/doctor/model.ts";
import { createModels } from "../../src/model/index.ts";
import { pageText } from "../../src/tools/read-page.ts";
import { failureOf, MODES, question, standIn } from "../model/support.ts";

/** A key and its certificate in one text. */
function selfSigned(): string {
  const options = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test -keyout -";
  const names = "subjectAltName=IP:127.0.0.1,DNS:site.test";
  return execFileSync("openssl", ["req", "-x509", ...options.split(" "), "-addext", names], {
    stdio: "pipe",
  }).toString();
}

const [trusted, untrusted] = [selfSigned(), selfSigned()];
const roots = tls.getCACertificates();
tls.setDefaultCACertificates([trusted.slice(trusted.indexOf("-----BEGIN CERTIFICATE"))]);
afterAll(() => tls.setDefaultCACertificates(roots));

async function listen(server: Server | tls.Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** The stand-in behind a proxy that ends TLS. */
async function behindTls(pem: string) {
  const server = await standIn({ models: ["gpt-6-luna"], script: () => ({ text: "Hello." }) });
  const seen = { connections: 0 };
  const proxy = tls.createServer({ key: pem, cert: pem }, (outer) => {
    const inner = connect(Number(new URL(server.url).port), "127.0.0.1");
    outer.on("error", () => inner.destroy());
    inner.on("error", () => outer.destroy());
    outer.pipe(inner).pipe(outer);
  });
  proxy.on("connection", () => seen.connections++);
  return { server, seen, baseUrl: `https://127.0.0.1:${await listen(proxy)}/v1` };
}

it.each(MODES)("answers over HTTPS, on one connection: %o", async (mode) => {
  const { baseUrl, seen } = await behindTls(trusted);
  const model = createModels({ baseUrl, model: "gpt-6-luna", ...mode }, SILENT).get();
  for (let turn = 0; turn < 5; turn++) expect((await model.respond(question())).message.text).toBe("Hello.");
  // A stream's reader stops at its last event, so the next call may start before the connection is free.
  expect(seen.connections).toBeLessThanOrEqual(mode.stream ? 3 : 1);
});

it("sends nothing to a server that it does not trust, tries once, and names the mend", async () => {
  const { baseUrl, seen, server } = await behindTls(untrusted);
  const failure = await failureOf(createModels({ baseUrl, model: "any" }, SILENT).get().respond(question()));
  expect(failure.detail).toMatch(/self.signed.*NODE_EXTRA_CA_CERTS/);
  expect(modelFailure(failure).mend).not.toContain("Start the server");
  expect(seen.connections).toBe(1);
  expect(server.requests).toEqual([]);
});

it("reads a page over HTTPS only when its certificate holds", async () => {
  const network = {
    lookup: (_name, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]),
    allows: () => true,
  };
  const read = async (pem: string, host: string) => {
    const site = createServer({ key: pem, cert: pem }, (_, reply) =>
      reply.setHeader("content-type", "text/plain").end("Hi"),
    );
    return pageText(`${host}:${await listen(site)}`, { network });
  };
  expect(await read(trusted, "site.test")).toBe("Hi");
  await expect(read(trusted, "other.test")).rejects.toThrow("ALTNAME");
  await expect(read(untrusted, "site.test")).rejects.toThrow("SELF_SIGNED");
});
