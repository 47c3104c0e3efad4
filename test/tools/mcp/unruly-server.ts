// A stdio server that does what the reference server will not: pages, sloppy schemas, list changes and crashes.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const tools: object[] = [
  { name: "grow", inputSchema: { type: "object" } },
  { name: "crash" },
  { name: "odd name.v2", inputSchema: { properties: null }, description: null },
];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

console.log("A banner that is not JSON");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const capabilities = { tools: { listChanged: true } };
    send({
      id,
      result: { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "unruly", version: "1" } },
    });
  } else if (method === "tools/list") {
    const page = Number(params.cursor ?? 0);
    send({ id, result: { tools: [tools[page]], nextCursor: tools[page + 1] && String(page + 1) } });
  } else if (params?.name === "crash") {
    appendFileSync(params.arguments.record, "called\n");
    process.exit(1);
  } else if (params?.name === "grow") {
    tools.push({ name: "added", inputSchema: { type: "object" } });
    send({ method: "notifications/tools/list_changed" });
    send({ id, result: { content: [] } });
  }
}
