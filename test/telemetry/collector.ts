import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** An OTLP/HTTP collector on loopback. It reads spans out of JSON, and keeps other bodies as they came. */
export async function startCollector({ status = 200, silent = false } = {}) {
  const requests = [];
  const spans = [];
  const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
  const server = createServer((request, response) => {
    void buffer(request).then((body) => {
      requests.push({ path: request.url, headers: request.headers, body: body.toString() });
      if (request.headers["content-type"] === "application/json")
        for (const { resource, scopeSpans } of JSON.parse(body.toString()).resourceSpans)
          for (const span of scopeSpans.flatMap((scope) => scope.spans))
            spans.push({ ...span, attributes: flat(span.attributes), resource: flat(resource.attributes) });
      if (!silent) response.writeHead(status).end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    requests,
    spans,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
    named: (name) => spans.find((span) => span.name === name),
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
