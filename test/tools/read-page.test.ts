import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { isPublicAddress } from "../../src/tools/public-fetch.ts";
import { pageText, readPage } from "../../src/tools/read-page.ts";
import { call } from "./call.ts";
import { makePdf } from "./pdf.ts";

describe("the judgement of an address, which sends nothing", () => {
  it.each(["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8"])("allows %s", (address) => {
    expect(isPublicAddress(address)).toBe(true);
  });

  it.each(
    `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 168.63.129.16 100.64.0.1 192.0.0.192 198.18.0.1
    224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::a00:1
    64:ff9b::a00:1 2002:a00:1:: 2001::1 localhost 2130706433`.split(/\s+/),
  )("refuses %s", (address) => {
    expect(isPublicAddress(address)).toBe(false);
  });
});

describe("on a loopback server", () => {
  const TEXT = { "content-type": "text/plain" };
  let port;
  let requests: string[];
  const server = createServer((request, response) => {
    const url = new URL(request.url!, "http://site.test");
    requests.push(url.pathname);
    const routes = {
      "/page": () => response.writeHead(200, { "content-type": "text/html" }).end("<nav>Menu</nav><p>Hello"),
      "/paper": () => response.writeHead(200, { "content-type": "application/pdf" }).end(makePdf(["Findings"])),
      "/long": () => response.writeHead(200, TEXT).end(`${"a".repeat(6000)}end`),
      "/packed": () =>
        response
          .writeHead(200, { ...TEXT, "content-encoding": "gzip" })
          .end(gzipSync("a".repeat(Number(url.search.slice(1))))),
      "/huge": () => response.writeHead(200, { ...TEXT, "content-length": 2e7 }).write("a"),
      "/photo": () => response.writeHead(200, { "content-type": "image/png" }).end(),
      "/stalls": () => response.writeHead(200, TEXT).write("a"),
      "/breaks": () => response.writeHead(200, TEXT).write("a", () => response.destroy()),
      "/loop": () => response.writeHead(302, { location: "/loop" }).end(),
      "/go": () => response.writeHead(302, { location: url.search.slice(1) }).end(),
    };
    (routes[url.pathname] ?? (() => response.writeHead(404).end()))();
  });
  const lookup = (_name, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]);
  const read = (path, options = {}) =>
    pageText(`http://site.test:${port}${path}`, { network: { lookup, allows: () => true }, ...options });

  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    port = (server.address() as { port: number }).port;
  });
  beforeEach(() => void (requests = []));
  afterAll(() => server.close().closeAllConnections());

  it.each([
    ["/page", "Hello"],
    ["/paper", "Findings"],
    ["/packed?3", "aaa"],
    ["/go?/page", "Hello"],
  ])("reads %s", async (path, text) => {
    expect(await read(path)).toBe(text);
  });

  it("gives a long text in parts", async () => {
    expect(await read("/long")).toBe(`${"a".repeat(6000)}\n[Continues in part 2.]`);
    expect(await read("/long", { part: 2 })).toBe("end");
    await expect(read("/long", { part: 3 })).rejects.toThrow("ends in part 2");
  });

  it.each([
    ["/missing", "HTTP 404"],
    ["/photo", "not to a web page"],
    ["/huge", "over 10 MB"],
    ["/packed?20000000", "over 10 MB"],
    ["/loop", "more than 5"],
    ["/go?data:text/plain,a", "Only http"],
    ["/breaks", "could not be read"],
  ])("refuses %s", async (path, cause) => {
    await expect(read(path)).rejects.toThrow(cause);
  });

  it("stops in the middle of a download", async () => {
    const stop = new AbortController();
    server.once("request", () => setTimeout(() => stop.abort(new Error("Stopped")), 20));
    await expect(read("/stalls", { signal: stop.signal })).rejects.toThrow("Stopped");
  });

  it.each(["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])(
    "by default refuses this server as %s",
    async (host) => {
      await expect(call(readPage, { url: `<http://${host}:${port}/page>` })).rejects.toThrow("private address");
      expect(requests).toEqual([]);
    },
  );

  it("refuses a name that resolves to it", async () => {
    await expect(read("/page", { network: { lookup, allows: isPublicAddress } })).rejects.toThrow("private address");
    expect(requests).toEqual([]);
  });

  it.each(["other.test", "127.0.0.1"])("judges a redirect to %s afresh", async (host) => {
    let judged = 0;
    const network = { lookup, allows: () => judged++ === 0 };
    await expect(read(`/go?http://${host}:${port}/page`, { network })).rejects.toThrow("private address");
    expect(requests).toEqual(["/go"]);
  });
});
